"""Finding a recording's files, and reading them as one stream in time order."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path

from passline.dsl.diagnostics import suggest
from passline.dsl.model import Camera, Plant
from passline.perception.cameras.watch import Box
from passline.perception.signals import Batch, FileFormat, MissingTags, RecordingError, Tag
from passline.perception.signals.boxes import BoxReader
from passline.perception.signals.reader import SignalReader

Frame = tuple[float, str, list[Box]]

_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet")


class Recording:
    """A folder stands for the signal files in it, and for cameras/NAME.csv."""

    def __init__(self, paths: Sequence[Path], plant: Plant) -> None:
        file_format = FileFormat(**asdict(plant.files))
        signal_files: list[Path] = []
        self.cameras: list[tuple[str, BoxReader]] = []
        for path in dict.fromkeys(paths):
            if not path.exists():
                raise RecordingError(f"there is no file or folder {path}")
            signal_files += _data_files(path) if path.is_dir() else [path]
            for file in _data_files(path / "cameras") if path.is_dir() else ():
                self.cameras.append((_camera_of(file, plant), BoxReader(file, file_format)))
        tags = [Tag(signal.tag, signal.kind, signal.where) for signal in plant.signals.values()]
        if not signal_files:
            raise RecordingError(f"{paths[0]} has no signal files; their names end in {', '.join(_SUFFIXES)} or .gz")
        self.signals = SignalReader(signal_files, tags, file_format)
        self.missing_tags: MissingTags | None = None

    def batches(self) -> Iterator[Batch]:
        try:
            yield from self.signals
        except MissingTags as error:
            self.missing_tags = error

    def frames(self) -> Iterator[Frame]:
        return heapq.merge(*(_named(name, reader) for name, reader in self.cameras), key=itemgetter(0))

    def late_rows(self) -> Iterator[tuple[int, str | None]]:
        """How many each reader left out, and where the first was."""
        for reader in (self.signals, *(reader for _, reader in self.cameras)):
            if reader.late_rows:
                yield reader.late_rows, reader.first_late


def _named(camera: str, reader: BoxReader) -> Iterator[Frame]:
    return ((stamp, camera, boxes) for stamp, boxes in reader)


def _data_files(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [f for f in files if f.name.lower().removesuffix(".gz").endswith(_SUFFIXES) and not f.name.startswith(".")]


def _camera_of(file: Path, plant: Plant) -> str:
    stem, names = file.name.partition(".")[0], [camera.name for camera in plant.each(Camera)]
    for name in sorted(names, key=lambda name: name != stem):
        if name.lower() == stem.lower():
            return name
    hint = suggest(stem, names) or "declare it, or give only the signal file"
    raise RecordingError(f"{file}: the line has no camera called {stem}; {hint}")
