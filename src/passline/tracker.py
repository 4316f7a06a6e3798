"""The tracker that a controller embeds."""

import os
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar
from zoneinfo import ZoneInfo

from passline.corrections import Correction, CorrectionRefused, StalePicture, check_form, event_for
from passline.course import Course, Input
from passline.engine.views import Piece, picture
from passline.events import Event, RuleError
from passline.explanation import Explanation, explain
from passline.intake import EVENTS_KEPT, Intake
from passline.line import Line
from passline.picture import Picture, picture_of
from passline.replay.tables import StoreError
from passline.scans import Instant, Scans, seconds, text_of
from passline.session import Session

if TYPE_CHECKING:
    from passline.journal.retention import Retention
    from passline.perception.cameras.watch import Box
    from passline.pyknow import KnowledgeEngine


class Alarm(NamedTuple):
    kind: str
    subject: str


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Method = Callable[Concatenate["Tracker", Arguments], Result]


def _in_turn(method: Method[Arguments, Result]) -> Method[Arguments, Result]:
    """Lets in one call at a time, of those that change the tracker."""

    @wraps(method)
    def call(tracker: "Tracker", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with tracker._lock:
            if tracker._is_closed:
                raise RuntimeError("the tracker is closed")
            if tracker._is_stepping:
                raise RuntimeError("a rule's function can't step the tracker that is calling it")
            try:
                tracker._is_stepping = True
                return method(tracker, *arguments, **named)
            finally:
                tracker._is_stepping = False

    return call


class Tracker:
    """Follows the pieces on one line. It reads no clock: time is whatever its caller says.

    With `store`, a folder, each call is committed before it returns, and a tracker that is opened on the same folder
    goes on from there. Without one it does no I/O.
    """

    def __init__(
        self, line: Line, store: str | os.PathLike[str] | None = None, retention: "Retention | None" = None
    ) -> None:
        self._lock, self._is_stepping, self._is_closed = threading.RLock(), False, False
        if store is None:
            self._intake = Intake(Course(Session(line)))
        else:
            from passline.journal.intake import DurableIntake

            self._intake = DurableIntake(line, Path(store), retention)
        self._scans = Scans(line.plant)

    def close(self) -> None:
        """Ends with a snapshot, and lets the store go."""
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                self._intake.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @_in_turn
    def step(
        self, now: Instant, values: Mapping[str, Any] | None = None, boxes: Mapping[str, Sequence["Box"]] | None = None
    ) -> list[Event]:
        """Takes what was read at `now`, and gives what happened up to then.

        `values` is by signal name or plant tag; None is unknown, and a key that the line doesn't use is ignored.
        `boxes` has one frame for each camera named: (left, top, width, height, confidence) in pixels.
        A step that raises ValueError has changed nothing.
        """
        time = self._time(now)
        frames = [self._scans.frame(camera, time, frame) for camera, frame in boxes.items()] if boxes else []
        self._intake.step(time, self._scans.samples(values) if values else {}, frames)
        return self._publish()

    @_in_turn
    def see(self, camera: str, stamp: Instant, boxes: Sequence["Box"], appearances: Any = None) -> list[Event]:
        """Takes a frame that has a stamp of its own, which may be a little behind the signals.

        `appearances` has a vector, or None, for each box.
        """
        frame = self._scans.frame(camera, seconds(stamp), boxes, appearances)
        self._intake.step(max(frame[1], self.session.engine.clock.now), {}, [frame])
        return self._publish()

    @_in_turn
    def correct(self, correction: Correction, now: Instant | None = None) -> list[Event]:
        """Carries out an operator's correction, at `now` or else at the time of the last step.

        Raises CorrectionError, StalePicture or CorrectionRefused, and has then changed nothing.
        """
        check_form(correction)
        if now is None and self.now is None:
            raise CorrectionRefused("the tracker has not taken its first step yet")
        intake, time = self._intake, self.session.engine.clock.now if now is None else self._time(now)
        intake.step(time, {}, [])
        intake.commit(insist=True)
        if objection := intake.freshness.objection(event_for(self.session.world, correction), correction.picture):
            raise StalePicture(f"{objection} since you looked: look again")
        if refusal := intake.take(Input(time, "correction", correction.given())):
            intake.commit()
            raise CorrectionRefused(refusal)
        return self._publish_change()

    @_in_turn
    def reload(self, line: Line) -> list[Event]:
        """Goes on under another line's rules. Raises LineError, and changes nothing, if a piece would be lost."""
        self._intake.commit(insist=True)
        self._intake.reload(line)
        self._scans = Scans(line.plant)
        return self._publish_change()

    @_in_turn
    def add(self, rules: "KnowledgeEngine") -> None:
        """Has a rule class of `passline.pyknow` see the pieces and the events, at the end of each step."""
        from passline.pyknow.tracking import add_guest

        add_guest(self._intake, rules)

    @_in_turn
    def link_lost(
        self,
        now: Instant,
        source: str,
        reason: str | None = None,
        signals: Collection[str] | None = None,
        since: Instant | None = None,
    ) -> list[Event]:
        """Tells that `source` has stopped bringing those signals, or all. With a reason, that raises an alarm.

        `since` is when it was last heard, if that was before `now`.
        """
        names, said = None if signals is None else self._scans.names(signals), reason and text_of(reason)
        lost = {"source": text_of(source), "reason": said, "signals": names}
        return self._report(now, "source_lost", lost if since is None else lost | {"since": seconds(since)})

    @_in_turn
    def link_back(self, now: Instant, source: str) -> list[Event]:
        """The values of a step at the same time are then levels, not edges."""
        return self._report(now, "source_back", {"source": text_of(source)})

    @_in_turn
    def camera_lost(self, now: Instant, camera: str) -> list[Event]:
        """For a camera that has never given a frame: one that falls silent is noticed in any case."""
        return self._report(now, "camera_lost", {"name": self._scans.camera(camera)})

    def _report(self, now: Instant, kind: str, data: dict[str, Any]) -> list[Event]:
        self._intake.take(Input(self._time(now), kind, data))
        return self._publish()

    def _time(self, now: Instant) -> float:
        time, last = seconds(now), self._intake.course.session.engine.clock.now
        if time < last:
            raise ValueError(f"time went back by {last - time:g} s: a step can't come before the last")
        return time

    def _publish_change(self) -> list[Event]:
        """The disk may fill with this very commit, and the caller must not take that for a refusal."""
        try:
            return self._publish()
        except StoreError as error:
            raise StoreError(f"the change has been made, but is not yet stored: {error}") from error

    def _publish(self) -> list[Event]:
        engine, events = self._intake.course.session.engine, self._intake.hand_out()
        if engine.faults:
            faults, engine.faults = engine.faults, []
            raise RuleError("\n".join(dict.fromkeys(map(str, faults))), events) from faults[0].__cause__
        return events

    @property
    def session(self) -> Session:
        """For Passline's own tools. A reload replaces it."""
        return self._intake.course.session

    @property
    def line(self) -> Line:
        return self.session.line

    @property
    def now(self) -> float | None:
        """The time of the last step, which after a restart is the last that was committed."""
        engine = self.session.engine
        return engine.clock.now if engine.started else None

    @property
    def sequence(self) -> int:
        """Of the last event that is committed."""
        return self._intake.sequence

    @property
    def store_fault(self) -> str | None:
        """Why the store can't be written, while that is so."""
        return self._intake.fault

    @property
    def pieces(self) -> list[Piece]:
        """Every piece on the line, as of the last step."""
        with self._lock:
            return list(picture(self.session.world))

    @property
    def alarms(self) -> list[Alarm]:
        """Those raised and not yet cleared."""
        with self._lock:
            standing = self.session.world.alarms.values()
            return [Alarm(kind, alarm.raised_on) for alarms in standing for kind, alarm in alarms.items()]

    @property
    def picture(self) -> Picture:
        with self._lock:
            return picture_of(self.session.world, self.now, self.sequence, self.session.engine.version)

    def events_after(self, sequence: int, limit: int = EVENTS_KEPT) -> list[Event]:
        """Those that are committed and still kept. No step waits for this."""
        return self._intake.events_after(sequence, limit)

    def bookmark(self, name: str) -> int:
        """The sequence number last set under that name, such as that of the last event forwarded; 0 at first."""
        with self._lock:
            return self._intake.bookmark(name)

    def set_bookmark(self, name: str, sequence: int) -> None:
        with self._lock:
            self._intake.set_bookmark(name, sequence)

    def why(self, piece: str) -> Explanation:
        """Of a piece on the line, or of one that has left and is still on record. Its first name will do."""
        with self._lock:
            entries, zone = self._intake.history(piece), self.line.plant.files.zone
        return explain(piece, list(entries), ZoneInfo(zone) if zone else UTC)
