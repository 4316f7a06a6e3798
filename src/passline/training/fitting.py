"""The training loop of both networks."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from passline.training import TrainingError
from passline.training.optimiser import Optimiser
from passline.training.saving import CHECKPOINT, WEIGHTS, save

_WARM_UP = 0.03  # of all steps
_LAST_RATE = 0.01  # of the highest
_RATE = 8e-3
_LONGEST_GRADIENT = 10.0

Forward = Callable[[np.ndarray | Tensor], Any]
"""Runs the network on a batch of pictures."""


class Lesson(Protocol):
    network: nn.Module
    batch: int
    size_px: tuple[int, int]
    steps: int
    """In an epoch."""
    recipe: dict[str, Any]
    """Plain values from which the same network can be built again."""

    def losses(self, random: np.random.Generator, forward: Forward) -> Iterator[Tensor]: ...

    def scores(self, forward: Forward) -> dict[str, float]: ...


@dataclass(frozen=True)
class Progress:
    epoch: int
    step: int
    loss: float
    """The mean of this epoch so far."""
    scores: dict[str, float]
    """On the validation set, at the end of an epoch."""


class _Runner(nn.Module):
    """From pictures as OpenCV has them to the network's output."""

    def __init__(self, network: nn.Module, kind: str) -> None:
        super().__init__()
        self.network, self._kind = network, kind
        if kind == "cuda":
            self._halves = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            self._halves = bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def forward(self, pictures: Tensor) -> Any:
        with torch.autocast(self._kind, torch.bfloat16, self._halves and self.network.training, cache_enabled=False):
            return self.network(pictures.flip(3).permute(0, 3, 1, 2) / 255)


def _record(runner: _Runner, batch: Tensor) -> None:
    """A GPU is done with a small network's layer sooner than Python can call the next, so the calls are replayed."""
    torch.cuda.set_device(batch.device)  # a recording takes only the calls to the current card
    torch.autograd.graph.set_warn_on_accumulate_grad_stream_mismatch(False)  # torch records on a stream of its own
    untouched = copy.deepcopy(runner.state_dict())
    torch.cuda.make_graphed_callables(runner.train(), (batch,), allow_unused_input=True)
    runner.load_state_dict(untouched)


def _rate(done: float) -> float:
    return _RATE * min(done / _WARM_UP, 1 - (1 - _LAST_RATE) * done)


def fit(lesson: Lesson, out: Path, epochs: int, seed: int, device: str, resumed: Any = None) -> Iterator[Progress]:
    """Keeps a checkpoint after each epoch, from which it goes on as if it had never stopped."""
    network = lesson.network.to(device).to(memory_format=torch.channels_last)
    for layer in network.modules():  # on a small set, their running means would trail the weights by many epochs
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = max(layer.momentum or 0.0, min(0.5, 1 / lesson.steps))
    optimiser, first_epoch = Optimiser(network), 0
    if resumed:
        try:
            network.load_state_dict(resumed["state"])
        except RuntimeError:
            advice = "start afresh in another folder, with --weights"
            raise TrainingError(f"the data has other classes or pieces than {out} began with: {advice}") from None
        for part, state in zip(optimiser.parts, resumed["optimiser"], strict=True):
            part.load_state_dict(state)
        first_epoch = resumed["epoch"]
    runner = _Runner(network, torch.device(device).type)
    if torch.device(device).type == "cuda":
        _record(runner, torch.zeros(lesson.batch, *lesson.size_px[::-1], 3, dtype=torch.uint8, device=device))

    def forward(pictures: np.ndarray | Tensor) -> Any:
        return runner(torch.as_tensor(pictures).to(device, non_blocking=True))

    parameters = list(network.parameters())
    for epoch in range(first_epoch, epochs):
        runner.train()
        total = 0.0
        for step, loss in enumerate(lesson.losses(np.random.default_rng([seed, epoch]), forward), 1):
            for parameter in parameters:
                parameter.grad = None
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(parameters, _LONGEST_GRADIENT, foreach=True)
            optimiser.step(_rate((epoch + step / lesson.steps) / epochs))
            total += loss.item()
            yield Progress(epoch + 1, step, total / step, {})
        if not math.isfinite(total):
            raise TrainingError(f"the loss is no longer a number in epoch {epoch + 1}; the last checkpoint is kept")
        runner.eval()
        with torch.no_grad():
            scores = lesson.scores(forward)
        state = {"epoch": epoch + 1, "optimiser": [part.state_dict() for part in optimiser.parts]}
        save(out / CHECKPOINT, lesson.recipe, network.state_dict(), **state)
        yield Progress(epoch + 1, lesson.steps, total / lesson.steps, scores)
    final = network.cpu().state_dict()
    halved = {name: each.half() if each.is_floating_point() else each for name, each in final.items()}
    save(out / WEIGHTS, lesson.recipe, halved)
