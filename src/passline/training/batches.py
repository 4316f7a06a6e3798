"""A labelled set's pictures, varied and put in batches. It can be handed to other processes, to feed a GPU."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from passline.perception.detection.decoding import letterboxed
from passline.perception.video.folders import read_picture
from passline.perception.video.reading import Picture, VideoError
from passline.training import augmenting
from passline.training.labelled import Example

Batch = tuple[Tensor, dict[str, Tensor]]
"""Pictures, and their boxes as Ultralytics' loss takes them."""


def loaded(example: Example, size_px: tuple[int, int]) -> tuple[Picture, augmenting.Boxes]:
    """The picture in that size, and its boxes in pixels."""
    picture = read_picture(example.picture)
    padded, scale, left, top = letterboxed(picture, size_px)
    width, height = picture.shape[1] * scale, picture.shape[0] * scale
    boxes = example.boxes * (1, width, height, width, height) + (0, left, top, left, top)
    return padded, boxes.astype(np.float32)


@dataclass(frozen=True)
class Epoch(Dataset[Batch | Exception]):
    """`order` has a row of examples a step. Each step has its own seed, so the number of workers changes nothing."""

    examples: Sequence[Example]
    order: NDArray[np.int64]
    seed: int
    size_px: tuple[int, int]
    has_strips: bool
    margin_px: float

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, step: int) -> Batch | Exception:
        """A bad file's error is returned, since one raised in a worker would come with a traceback for a message."""
        random, pictures, boxes = np.random.default_rng([self.seed, step]), [], []
        vary = augmenting.mirrored if self.has_strips else augmenting.moved
        for index in self.order[step]:
            try:
                picture, its_boxes = vary(*loaded(self.examples[index], self.size_px), random)
            except (VideoError, OSError) as error:
                return error
            pictures.append(augmenting.recoloured(picture, random))
            boxes.append(its_boxes)
        rows = np.concatenate(boxes)
        low, high = rows[:, 1:3], rows[:, 3:]
        targets = {
            "batch_idx": np.repeat(np.arange(len(boxes)), [len(each) for each in boxes]),
            "cls": rows[:, 0],
            "bboxes": np.hstack([(low + high) / 2, high - low + (0, 2 * self.margin_px)]) / np.tile(self.size_px, 2),
        }
        return torch.from_numpy(np.stack(pictures)), {key: torch.tensor(it).float() for key, it in targets.items()}

    def batches(self, workers: int) -> Iterable[Batch]:
        pinned = workers > 0 and torch.cuda.is_available()
        for batch in DataLoader(self, None, num_workers=workers, pin_memory=pinned, worker_init_fn=_on_one_thread):
            if isinstance(batch, Exception):
                raise batch
            yield batch


def _on_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
