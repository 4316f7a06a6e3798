"""How `fmt` and `calibrate` write a user's `.line` file."""

import codecs
import shutil
import tempfile
from pathlib import Path

from passline.dsl.diagnostics import LineError


def save_source(path: Path, text: str) -> None:
    """With the line ends and the byte order mark that it had, and whole or not at all."""
    try:
        target = path.resolve()
        with target.open("r+b") as file:  # so that a file which may not be written is not replaced either
            before = file.read()
        with tempfile.TemporaryDirectory(prefix=".fmt-", dir=target.parent) as scratch:
            unfinished = Path(scratch, target.name)
            encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
            unfinished.write_text(text, encoding=encoding, newline="\r\n" if b"\r\n" in before else "\n")
            shutil.copymode(target, unfinished)
            unfinished.replace(target)
    except OSError as error:
        raise LineError(f"{path} can't be written: {error.strerror}") from None
