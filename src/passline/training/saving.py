"""The files that a training keeps."""

import pickle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from passline.training import TrainingError

FORMAT = 1
CHECKPOINT, WEIGHTS = "checkpoint.pt", "weights.pt"


def save(path: Path, recipe: dict[str, Any], state: dict[str, Tensor], **more: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".unfinished")
    torch.save({"format": FORMAT, "recipe": recipe, "state": state, **more}, unfinished)
    unfinished.replace(path)


def load(path: Path, network: str) -> dict[str, Any]:
    """Plain values and tensors only, so that opening a file runs no code."""
    try:
        saved: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        if saved["format"] <= FORMAT and saved["recipe"]["network"] == network:
            return saved
    except OSError as error:
        raise TrainingError(f"{path} can't be read: {error.strerror}") from None
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, TypeError, IndexError):
        pass
    raise TrainingError(f"{path} is not a file that this version of `passline train {network}` wrote")
