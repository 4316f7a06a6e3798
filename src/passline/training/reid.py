"""A small re-identification network, taught with cross-entropy and triplet loss  (eq. 15)."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from passline.perception.detection.looks import CROP_PX
from passline.perception.video.folders import read_picture
from passline.perception.video.naming import pictures_in
from passline.perception.video.reading import Picture
from passline.training import TrainingError, fitting, saving

_NUMBERS = 32
_SHOTS = 4  # of each piece in a batch
_RUN = 4  # neighbours by name share a batch, since pieces that pass together are those to be told apart
_MARGIN, _TRIPLET_WEIGHT, _SHARPNESS = 0.3, 1.0, 16.0
_VALIDATION_SHARE, _MOST_VALIDATED = 0.1, 500
_VALIDATION_SHOTS = 8
_FEWEST_PIECES = 4


class ReidNetwork(nn.Module):
    """Pools across the piece but not along it, so that where a mark lies counts. `centres` serve only the loss."""

    def __init__(self, pieces: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, stride in ((3, 16, 1), (16, 32, 2), (32, 48, 2), (48, 48, 2)):
            layers += [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
        self.features = nn.Sequential(*layers)
        # Without the last normalisation, the triplet loss is content to give every crop the same vector.
        self.vector = nn.Sequential(nn.Linear(48 * CROP_PX[0] // 8, _NUMBERS), nn.BatchNorm1d(_NUMBERS, affine=False))
        self.centres = nn.Parameter(0.1 * torch.randn(pieces, _NUMBERS))

    def forward(self, crops: Tensor) -> Tensor:
        return functional.normalize(self.vector(self.features(crops).mean(2).flatten(1)).float())


class ReidLesson:
    """`data` has a folder of crops for each piece. The last tenth, by name, are kept for validation."""

    size_px = CROP_PX

    def __init__(self, data: Path, batch: int, weights: Path | None) -> None:
        folders = sorted(data.iterdir()) if data.is_dir() else []
        pieces = [crops for folder in folders if folder.is_dir() and len(crops := _crops(folder)) > 1]
        if len(pieces) < _FEWEST_PIECES:
            raise TrainingError(f"{data} needs a folder for each of {_FEWEST_PIECES} pieces or more, with two pictures")
        kept = min(max(2, int(len(pieces) * _VALIDATION_SHARE)), _MOST_VALIDATED)
        self._train, self._validation = pieces[:-kept], [_thinned(crops) for crops in pieces[-kept:]]
        self._pieces_a_batch = min(max(2, batch // _SHOTS), len(self._train))
        self.batch = self._pieces_a_batch * _SHOTS
        self.steps = len(self._train) // self._pieces_a_batch
        self.network: nn.Module = ReidNetwork(len(self._train))
        self.recipe: dict[str, Any] = {"network": "reid"}
        self.notes = {"task": "reid"}
        if weights:
            state = saving.load(weights, "reid")["state"]
            self.network.load_state_dict({name: state[name] for name in state if name != "centres"}, strict=False)

    def losses(self, random: np.random.Generator, forward: fitting.Forward) -> Iterator[Tensor]:
        runs = np.array_split(np.arange(len(self._train)), -(-len(self._train) // _RUN))
        order = np.concatenate([runs[index] for index in random.permutation(len(runs))])
        for chosen in order[: self.steps * self._pieces_a_batch].reshape(self.steps, -1):
            vectors = forward(np.concatenate([random.choice(self._train[piece], _SHOTS) for piece in chosen]))
            pieces = torch.from_numpy(chosen).to(vectors.device).repeat_interleave(_SHOTS)
            centres = functional.normalize(self.network.get_parameter("centres"))
            entropy = functional.cross_entropy(_SHARPNESS * vectors @ centres.T, pieces)
            distances, same = 1 - vectors @ vectors.T, pieces[:, None] == pieces
            hardest = distances.masked_fill(~same, 0).amax(1) - distances.masked_fill(same, 2).amin(1)
            yield entropy + _TRIPLET_WEIGHT * functional.relu(hardest + _MARGIN).mean()

    def pictures(self) -> Iterator[Picture]:
        return (crop for crops in self._validation for crop in crops)

    def scores(self, forward: fitting.Forward) -> dict[str, float]:
        return self.scores_of(forward(np.stack(list(self.pictures()))).cpu().numpy())

    def scores_of(self, outputs: Iterable[NDArray[np.float32]]) -> dict[str, float]:
        """Each crop of an unseen piece is looked up among all the others."""
        vectors = np.stack(list(outputs))
        pieces = np.repeat(np.arange(len(self._validation)), [len(crops) for crops in self._validation])
        likeness = vectors @ vectors.T
        np.fill_diagonal(likeness, -np.inf)
        right = pieces[np.argsort(-likeness)[:, :-1]] == pieces[:, None]
        precision = np.cumsum(right, 1) / np.arange(1, right.shape[1] + 1)
        return {"mAP": float(((precision * right).sum(1) / right.sum(1)).mean()), "rank 1": float(right[:, 0].mean())}


def _thinned(crops: Picture) -> Picture:
    return crops[:: -(-len(crops) // _VALIDATION_SHOTS)]


def _crops(folder: Path) -> Picture:
    paths = pictures_in(folder)
    return np.array([cv2.resize(read_picture(path), CROP_PX, interpolation=cv2.INTER_AREA) for path in paths], np.uint8)
