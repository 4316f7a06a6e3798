"""Teaches YOLOv8-SE a labelled set."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from ultralytics.nn.tasks import torch_safe_load

from passline.evaluation.detection import DetectionScore
from passline.perception.detection.decoding import objects, pieces_on_strip
from passline.perception.video.folders import read_picture
from passline.perception.video.reading import Picture
from passline.training import TrainingError, fitting, saving
from passline.training.batches import Epoch, loaded
from passline.training.detector_network import add_squeeze_excitation, detection_loss, take_off_margin, yolov8
from passline.training.labelled import LabelledSet

_LEAST_CONFIDENCE = 0.01
_STRIDE = 32
_MARGIN_PX = 14.0  # with which the thinnest piece on a strip covers a row of the coarsest anchors
_SIZES = {16: "n", 32: "s", 48: "m", 64: "l", 80: "x"}  # by the channels of the first convolution


class DetectorLesson:
    """With `plain`, the network and its loss are YOLOv8's own. Weights bring their own size and kind of network."""

    def __init__(
        self,
        labelled: LabelledSet,
        size: str,
        plain: bool,
        picture_px: int,
        batch: int,
        weights: Path | None,
        workers: int = 0,
    ) -> None:
        self._set, self.batch, self._workers = labelled, min(batch, len(labelled.train)), workers
        self.steps = len(labelled.train) // self.batch
        self.size_px = (picture_px, picture_px)
        if labelled.has_strips:
            height, width = read_picture(labelled.train[0].picture).shape[:2]
            self.size_px = width, height
        if self.size_px[0] % _STRIDE or self.size_px[1] % _STRIDE or max(self.size_px) < 2 * _STRIDE:
            raise TrainingError(f"each side of the pictures must be a multiple of {_STRIDE} px, not {self.size_px}")
        known, stock = _starting_weights(weights) if weights else ({}, {})
        size, plain = known.get("size", size), known.get("plain", plain)
        self.network = yolov8(size, len(labelled.names))
        self._take(stock)
        if not plain:
            add_squeeze_excitation(self.network)
        self._take(known.get("state", {}))
        margin_px = known.get("margin_px", _MARGIN_PX if labelled.has_strips else 0.0)
        if margin_px:
            take_off_margin(self.network, margin_px)
        self._plain, self._margin_px = plain, margin_px
        self.recipe: dict[str, Any] = {"network": "detector", "names": labelled.names}
        self.recipe |= {"size": size, "plain": plain, "margin_px": margin_px}
        self.notes = {"task": "detect", "names": repr(dict(enumerate(labelled.names)))}
        self.notes["view"] = "strip" if labelled.has_strips else "frame"

    def _take(self, state: dict[str, Tensor]) -> None:
        """The last layers fit only if there are as many classes."""
        own = self.network.state_dict()
        fitting_ones = {name: each for name, each in state.items() if name in own and own[name].shape == each.shape}
        if state and len(fitting_ones) < len(own) / 2:
            raise TrainingError("the weights are not those of a YOLOv8 detector")
        self.network.load_state_dict(fitting_ones, strict=False)

    def losses(self, random: np.random.Generator, forward: fitting.Forward) -> Iterator[Tensor]:
        criterion = detection_loss(self.network, focal=not self._plain)
        order = random.permutation(len(self._set.train))[: self.steps * self.batch].reshape(self.steps, self.batch)
        seed = int(random.integers(2**63))
        epoch = Epoch(self._set.train, order, seed, self.size_px, self._set.has_strips, self._margin_px)
        for pictures, targets in epoch.batches(self._workers):
            output = forward(pictures)
            exact = {name: output[name].float() for name in ("boxes", "scores")}
            exact["feats"] = [features.float() for features in output["feats"]]
            yield criterion(exact, targets)[0].sum() / self.batch

    def pictures(self) -> Iterator[Picture]:
        return (loaded(example, self.size_px)[0] for example in self._set.validation)

    def scores(self, forward: fitting.Forward) -> dict[str, float]:
        pictures = self.pictures()
        batches = iter(lambda: list(islice(pictures, self.batch)), [])
        return self.scores_of(output for batch in batches for output in forward(np.stack(batch))[0].cpu().numpy())

    def scores_of(self, outputs: Iterable[NDArray[np.float32]]) -> dict[str, float]:
        """On strips only the pieces count, since `end` boxes are a means to place them."""
        has_strips, width_px = self._set.has_strips, self.size_px[0]
        scores = [DetectionScore() for _ in range(1 if has_strips else len(self._set.names))]
        for example, output in zip(self._set.validation, outputs, strict=True):
            truths = loaded(example, self.size_px)[1]
            for kind, score in enumerate(scores):
                if has_strips:
                    found = pieces_on_strip(output, width_px, _LEAST_CONFIDENCE)
                else:
                    found = objects(output, kind, _LEAST_CONFIDENCE)
                score.add(found, truths[truths[:, 0] == kind, 1:].tolist(), width_px)
        every_end = DetectionScore(ends=[end for score in scores for end in score.ends])
        precision = fmean(score.average_precision for score in scores if score.truths)
        return {"mAP@0.5": precision, "end error": every_end.end_error()}


def _starting_weights(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """One of our files, with its recipe, or else one of Ultralytics', which has no SE blocks."""
    if not path.is_file():
        raise TrainingError(f"there is no file {path}")
    try:
        saved = saving.load(path, "detector")
        return {"margin_px": 0.0, **saved["recipe"], "state": saved["state"]}, {}
    except TrainingError:
        pass
    try:
        with tempfile.TemporaryDirectory() as scratch:  # under some names, Ultralytics would look for it online
            checkpoint, _ = torch_safe_load(str(shutil.copy(path, Path(scratch) / "weights.pt")), safe_only=True)
        network = checkpoint.get("ema") or checkpoint["model"]
        state = network.float().state_dict()
        return {"size": _SIZES[len(state["model.0.conv.weight"])]}, state
    except Exception:
        raise TrainingError(f"{path} is a detector's weights from neither Passline nor Ultralytics") from None
