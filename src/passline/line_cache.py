"""Checked lines kept on disk, as Python keeps bytecode: checking the standard rules is most of a short run."""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from passline.kb import RULE_SETS

T = TypeVar("T")

_PACKAGE = Path(__file__).parent
_MAKERS = ("dsl", "kb", *(f"kb/{name}" for name in RULE_SETS), "engine/functions", "perception/cameras", ".")
_KEPT = 32


def user_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return (Path(base) if base else Path("~/.cache").expanduser()) / "passline"


def cached(folder: Path, inputs: object, build: Callable[[], T]) -> T:
    """`inputs` must have a repr that tells it from any other. A cache that can't be used only costs time."""
    files = sorted(
        (entry.path, entry.stat()) for name in _MAKERS for entry in os.scandir(_PACKAGE / name) if entry.is_file()
    )
    stamps = [(path, stat.st_size, stat.st_mtime_ns) for path, stat in files]
    path = folder / sha256(repr((inputs, stamps, sys.version)).encode(errors="replace")).hexdigest()
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        if os.name != "posix" or path.stat().st_uid == os.getuid():  # a pickle is code, so only one's own
            found: T = pickle.loads(path.read_bytes())
            return found
    made = build()
    with suppress(OSError, RecursionError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(pickle.dumps(made))
        unfinished.replace(path)
        for old in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-_KEPT]:
            old.unlink()
    return made
