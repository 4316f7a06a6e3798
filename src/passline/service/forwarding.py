"""Events on their way out. They are read back from the store, so an outage of where they go loses none."""

import logging
import os
import threading
import time
from collections import defaultdict, deque
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from passline.events import Event
from passline.perception.protocols.connection import Connection
from passline.tracker import Tracker

if TYPE_CHECKING:
    from passline.perception.protocols.mqtt import Broker

IN_FLIGHT = 100
RESENT_S = 10.0  # a broker that dies may take with it what it has just acknowledged

_LINE_START = b'{"sequence":'
_LONGEST_LINE = 1_000_000
_WATCH_S = 0.2
_FILE_TURNS: dict[Path, threading.Lock] = defaultdict(threading.Lock)  # a reload may not have waited for the last
_log = logging.getLogger(__name__)


def as_json(event: Event) -> dict[str, Any]:
    names = ("sequence", "time", "kind", "subject", "key", "detail", "rule", "version")
    return {name: getattr(event, name) for name in names} | {"text": str(event)}


class Forwarder(Connection):
    """`reached` is the last event that has arrived. Call `follow` before `start`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.reached = 0
        self.stirred = threading.Event()

    def follow(self, tracker: Tracker) -> None:
        self._tracker, self.reached = tracker, tracker.bookmark(self.name)

    def _events_after(self, sequence: int, limit: int) -> list[Event]:
        events = self._tracker.events_after(sequence, limit) if limit and self._tracker.sequence > sequence else []
        for before, after in pairwise([sequence, *(event.sequence for event in events)]):
            if after > before + 1:
                _log.warning("%s: events %d to %d are not in the store", self.name, before + 1, after - 1)
        return events

    def _note(self, sequence: int) -> None:
        if not self._tracker.store_fault:
            self._tracker.set_bookmark(self.name, sequence)


class FileForwarder(Forwarder):
    """Each event is in the file once. It is opened for each write, so it may be renamed away at any time."""

    def __init__(self, path: Path) -> None:
        super().__init__("events")
        self._path = path

    def session(self) -> None:
        with _FILE_TURNS[self._path]:
            self.reached = self._last_in_file() or self.reached
            self.mark_up()
            is_last = False
            while not is_last:  # what one more batch leaves of a backlog is for the next start
                self.stirred.clear()
                is_last = self.stopping.is_set()
                if events := self._events_after(self.reached, 1000):
                    self._append(events)
                elif not is_last:
                    self.stirred.wait(_WATCH_S)

    def _append(self, events: list[Event]) -> None:
        with self._path.open("ab") as file:
            file.write(b"".join(orjson.dumps(as_json(event)) + b"\n" for event in events))
            file.flush()
            os.fsync(file.fileno())
        self.reached = events[-1].sequence
        self._note(self.reached)

    def _last_in_file(self) -> int | None:
        """Takes off a line that was left half written."""
        with self._path.open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _LONGEST_LINE))
            *lines, rest = file.read().split(b"\n")
            last = self._sequence_of(lines[-1]) if lines else None
            if (lines and not last) or not _LINE_START.startswith(rest[: len(_LINE_START)]):
                raise ValueError(f"{self._path} does not end with an event of this store: move it away")
            file.truncate(size - len(rest))
        return last

    def _sequence_of(self, line: bytes) -> int | None:
        try:
            written = orjson.loads(line)
            sequence, at = int(written["sequence"]), written["time"]
        except (KeyError, TypeError, ValueError):
            return None
        kept = self._tracker.events_after(sequence - 1, 1)
        return sequence if kept and (kept[0].sequence > sequence or kept[0].time == at) else None


class MqttForwarder(Forwarder):
    """Each event is published at least once, in order. The bookmark lags by RESENT_S, and a session starts from it."""

    def __init__(self, name: str, broker: "Broker", topic: str) -> None:
        super().__init__(name)
        self._broker, self._topic = broker, topic

    def session(self) -> None:
        sent = self._tracker.bookmark(self.name)
        unanswered: dict[int, int] = {}  # each message's sequence number, by its own
        settling: deque[tuple[float, int]] = deque()
        with self._broker.connect() as session:
            self.stirred = session.stirred
            while not self.stopping.is_set():
                for event in self._events_after(sent, IN_FLIGHT - len(unanswered)):
                    sent = event.sequence
                    unanswered[session.publish(self._topic, orjson.dumps(as_json(event)), is_assured=True)] = sent
                if not unanswered:
                    self.mark_up()
                session.wait(_WATCH_S)
                while session.acknowledged:
                    unanswered.pop(session.acknowledged.popleft(), None)
                    self.mark_up()
                self.reached, now = min(unanswered.values(), default=sent + 1) - 1, time.monotonic()
                if not settling or (now > settling[-1][0] + 1 and self.reached > settling[-1][1]):
                    settling.append((now, self.reached))
                if now > settling[0][0] + RESENT_S:
                    self._settle(settling.popleft()[1])

    def _settle(self, sequence: int) -> None:
        if sequence > self._tracker.bookmark(self.name):
            self._note(sequence)
