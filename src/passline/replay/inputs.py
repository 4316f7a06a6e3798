"""Finding a recording's files, and reading them as one stream in time order."""

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from passline.dsl.diagnostics import suggest
from passline.dsl.model import Camera, Plant
from passline.perception.signals import Batch, FileFormat, MissingTags, RecordingError, Tag
from passline.perception.signals.boxes import BoxReader
from passline.perception.signals.reader import SignalReader
from passline.perception.video.naming import VIDEO_SUFFIXES, pictures_in

if TYPE_CHECKING:
    from passline.perception.cameras.watch import Box

Frame = tuple[float, str, list["Box"]]

_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet")


class Recording:
    """A folder stands for the signal files in it, and for each camera's boxes, video or pictures in its cameras/.

    `videos` are only found here. `signals` is None for a recording of cameras alone.
    """

    def __init__(self, paths: Sequence[Path], plant: Plant) -> None:
        self._plant, self._format = plant, FileFormat(**asdict(plant.files))
        self._filmed = [camera.name for camera in plant.each(Camera) if not camera.picture_of]  # each has its own video
        self._signal_files: list[Path] = []
        self.cameras: list[tuple[str, BoxReader]] = []
        self.videos: list[tuple[str, Path]] = []
        for path in dict.fromkeys(paths):
            self._add(path)
        tags = [Tag(signal.tag, signal.kind, signal.where) for signal in plant.signals.values()]
        if not self._signal_files and not self.videos and (tags or not self.cameras):
            raise RecordingError(f"{paths[0]} has no signal files; their names end in {', '.join(_SUFFIXES)} or .gz")
        self.signals = SignalReader(self._signal_files, tags, self._format) if self._signal_files else None
        self.missing_tags: MissingTags | None = None

    def _add(self, path: Path) -> None:
        camera, equals, video = str(path).partition("=")
        if equals and not path.exists():
            self.videos.append((self._camera_called(camera, path), Path(video)))
        elif path.suffix.lower() in VIDEO_SUFFIXES or len(pictures_in(path)) > 5 * len(data_files(path)):
            self.videos.append((self._camera_of_video(path), path))
        elif not path.exists():
            raise RecordingError(f"there is no file or folder {path}")
        elif path.is_dir():
            self._add_folder(path)
        else:
            self._signal_files.append(path)

    def _add_folder(self, folder: Path) -> None:
        self._signal_files += data_files(folder)
        for file in data_files(folder / "cameras"):
            self.cameras.append((self._camera_called(file.name.partition(".")[0], file), BoxReader(file, self._format)))
        for file in sorted(folder.glob("[!.]*")):  # other videos may lie there too
            if file.suffix.lower() in VIDEO_SUFFIXES and (camera := self._camera_in_name(file)):
                self.videos.append((camera, file))
        for entry in sorted(folder.glob("cameras/[!.]*")):
            if entry.suffix.lower() in VIDEO_SUFFIXES or pictures_in(entry):
                self.videos.append((self._camera_of_video(entry), entry))

    def _camera_called(self, stem: str, file: Path) -> str:
        names = [camera.name for camera in self._plant.each(Camera)]
        for name in sorted(names, key=lambda name: name != stem):
            if name.lower() == stem.lower():
                return name
        hint = suggest(stem, names) or "declare it, or give only the signal file"
        raise RecordingError(f"{file}: the line has no camera called {stem}; {hint}")

    def _camera_in_name(self, path: Path) -> str | None:
        fitting = [name for name in self._filmed if re.match(rf"(?i){re.escape(name)}([\W_]|$)", path.name)]
        return max(fitting, key=lambda name: (len(name), path.name.startswith(name)), default=None)

    def _camera_of_video(self, path: Path) -> str:
        """Its name starts with the camera's, unless the line has only one."""
        names = self._filmed
        if name := names[0] if len(names) == 1 else self._camera_in_name(path):
            return name
        if not names:
            raise RecordingError(f"{path} is a camera's, and the line has none: declare one")
        raise RecordingError(f"say whose video {path} is, as in {names[0]}={path}; the cameras are {', '.join(names)}")

    def batches(self) -> Iterator[Batch]:
        try:
            yield from self.signals or ()
        except MissingTags as error:
            self.missing_tags = error

    def frames(self) -> Iterator[Frame]:
        return heapq.merge(*(_named(name, reader) for name, reader in self.cameras), key=itemgetter(0))

    def late_rows(self) -> Iterator[tuple[int, str | None]]:
        """How many each reader left out, and where the first was."""
        for reader in (self.signals, *(reader for _, reader in self.cameras)):
            if reader and reader.late_rows:
                yield reader.late_rows, reader.first_late


def _named(camera: str, reader: BoxReader) -> Iterator[Frame]:
    return ((stamp, camera, boxes) for stamp, boxes in reader)


def data_files(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [f for f in files if f.name.lower().removesuffix(".gz").endswith(_SUFFIXES) and not f.name.startswith(".")]
