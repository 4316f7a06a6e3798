"""Feeds a recording to the engine and writes what it concludes."""

import math
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from passline.engine.views import Piece, picture, view_of
from passline.events import Event, Publisher
from passline.line import Line
from passline.perception.signals import RecordingError
from passline.replay import sheets, skims, tables
from passline.replay.inputs import Frame, Recording
from passline.replay.playback import Playback, viewing
from passline.replay.writing import StoreWriter
from passline.session import Session

if TYPE_CHECKING:
    from passline.replay.screening import Screening

RESULT_FILES = (sheets.POSITIONS, sheets.ALARMS, sheets.PIECES, tables.RUN_FILE)
# To write many at once is quicker than to take turns with the rules.
_ROWS_AT_ONCE = 2000  # firings and frames
_PICTURES_AT_ONCE = 200


@dataclass
class Summary:
    start: float = math.inf
    end: float = -math.inf
    firings: int = 0
    on_line: int = 0
    fates: Counter[str] = field(default_factory=Counter)
    alarms: Counter[str] = field(default_factory=Counter)
    skims: Counter[str] | None = None  # on a line with a caster
    late_rows: list[tuple[int, str | None]] = field(default_factory=list)
    missing_tags: str = ""
    camera_faults: list[str] = field(default_factory=list)


def replay(
    line: Line,
    paths: Sequence[Path],
    out: Path,
    every_s: float = 1.0,
    force: bool = False,
    progress: Callable[[float], None] = lambda share: None,
    screening: Callable[[], "Screening"] = viewing,
) -> Summary:
    """Writes the result beside `out`'s files and moves it in when it is whole, so that a failed run harms nothing.

    `screening` is called only if the recording has videos, which need the `vision` extra.
    """
    if not force and (found := [name for name in RESULT_FILES if (out / name).exists()]):
        raise FileExistsError(f"{out} already has a result ({', '.join(found)})")
    recording = Recording(paths, line.plant)
    videos = screening() if recording.videos else None
    for place in (out / name for name in (videos.files(recording) if videos else ())):
        if any(place.resolve() == path.resolve() for _, path in recording.videos):
            raise RecordingError(f"{place} is one of the videos, and would be written over: choose another folder")
        if place.exists() and not force:
            raise FileExistsError(f"{place} is there already")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as scratch:
        with ExitStack() as stack:
            summary = _Replay(line, recording, videos, Path(scratch), every_s, stack).run(progress)
        for file in sorted(Path(scratch).iterdir()):
            file.replace(out / file.name)
    return summary


class _Replay(Playback):
    def __init__(
        self,
        line: Line,
        recording: Recording,
        videos: "Screening | None",
        folder: Path,
        every_s: float,
        stack: ExitStack,
    ) -> None:
        super().__init__(Session(line), recording, videos, every_s)
        self._sheets = sheets.Sheets(folder, dict(self._world.exported), stack)
        self._store = stack.enter_context(closing(StoreWriter(folder, line, self._engine.sites)))
        self._publisher, self._summary = Publisher(), Summary()
        self._skims = skims.SkimSheet(folder, stack) if self._world.chains else None
        if videos:
            videos.open(recording, self._session, folder, stack)
        self._pictures: list[tuple[float, list[Piece]]] = []
        self._frames_seen: list[Frame] = []
        self._alarms: deque[Event] = deque()  # from the oldest that still stands, so that rows keep the order of time
        self._standing: dict[tuple[object, str], Event] = {}
        self._cleared: dict[int, float] = {}

    def run(self, progress: Callable[[float], None]) -> Summary:
        self._progress = progress
        for batch in self.play():
            if batch:
                self._store.samples(zip(batch.times, batch.signals, batch.values, strict=True))
        return self._finish()

    def _saw(self, frames: Sequence[Frame]) -> None:
        self._frames_seen += frames

    def _look(self, time: float) -> None:
        self._pictures.append((time, list(picture(self._world))))
        rows = len(self._world.trace.fresh) + len(self._frames_seen)
        if rows > _ROWS_AT_ONCE or len(self._pictures) > _PICTURES_AT_ONCE or self._engine.faults:
            self._flush()
        if self._videos:
            self._progress(self._videos.progress)

    def _flush(self) -> None:
        firings = self.take_firings()
        if self._recording.signals and not self._videos:
            self._progress(self._recording.signals.progress)
        for time, pieces in self._pictures:
            self._sheets.positions(time, pieces)
            self._store.positions(time, pieces)
        self._pictures.clear()
        self._store.firings(firings)
        self._store.frames(self._frames_seen)
        self._frames_seen.clear()
        self._summary.firings += len(firings)
        for event in self._publisher.events(firings):
            if event.kind in ("alarm", "cleared"):
                self._note_alarm(event)
            elif self._skims:
                self._skims.note(event)
        for piece in self._world.left:
            self._sheets.piece(piece)
            self._summary.fates[piece.fate or "unknown"] += 1
        self._world.left.clear()

    def _note_alarm(self, event: Event) -> None:
        key = (event.key or event.subject, event.detail["alarm"])
        if event.kind == "alarm":
            self._alarms.append(event)
            self._standing[key] = event
            self._summary.alarms[key[1]] += 1
        else:
            self._cleared[self._standing.pop(key).sequence] = event.time
        while self._alarms and self._alarms[0].sequence in self._cleared:
            raised = self._alarms.popleft()
            self._sheets.alarm(raised, self._cleared.pop(raised.sequence))

    def _finish(self) -> Summary:
        self._flush()
        summary = self._summary
        for raised in self._alarms:
            self._sheets.alarm(raised, self._cleared.get(raised.sequence))
        for piece in self._world.pieces.values():
            self._sheets.piece(view_of(self._world, piece))
            if piece.fields["missing"]:
                summary.fates[piece.fields["fate"] or "unknown"] += 1
            else:
                summary.on_line += 1
        summary.start, summary.end = self._start, self._engine.clock.now
        summary.late_rows = list(self._recording.late_rows())
        self._store.finish(summary.start, summary.end, self._every_s)
        summary.skims = self._skims.counts if self._skims else None
        summary.missing_tags = str(self._recording.missing_tags or "")
        summary.camera_faults = self._videos.faults if self._videos else []
        return summary
