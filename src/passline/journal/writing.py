"""Writes a tracker's inputs, trace and snapshots. What one call brought is committed together or not at all."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from passline.course import Input
from passline.engine.handover.giving import hand_over
from passline.engine.trace import NEWS, Firing
from passline.engine.views import picture
from passline.journal.database import TICK_S, open_for_writing, store_errors, transaction
from passline.journal.image import ImageError, image_key, make_image
from passline.journal.retention import Pruner, Retention
from passline.replay import tables
from passline.replay.tables import Row, StoreError, encode
from passline.session import Session

SNAPSHOT_S, SNAPSHOT_INPUTS = 60.0, 5000  # whichever comes first: they bound the work of a restart
_MOST_WAITING = 50_000  # rows, while the disk is full; beyond that only events wait
_MOST_WAITING_EVENTS = 50_000
_COMMITS_A_SLICE = 25

_ADD_INPUTS = "INSERT INTO inputs VALUES (?, ?, ?, ?)"
_ADD_FRAMES = "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?)"
_ADD_SNAPSHOT = "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_UPDATE_SPAN = "UPDATE run SET started = coalesce(started, ?), ended = ?"
_UPDATE_RUN = "UPDATE run SET line = ?, rules_version = ?, zone = ?, plant = ?"


class Journal:
    def __init__(self, folder: Path, retention: Retention) -> None:
        self.path = folder / tables.JOURNAL_FILE
        with ExitStack() as stack:
            self._db = open_for_writing(folder, stack)
            with store_errors(self.path, "read"):
                self._input = max(self._greatest("id", "inputs"), self._greatest("input", "snapshots"))
                self._frame = self._greatest("id", "frames")
                self.sequence = max(self._greatest("sequence", "changes"), self._greatest("sequence", "snapshots"))
                self.last_firing = max(self._greatest("id", "firings"), self._greatest("firing", "snapshots"))
                self.last_key = self._greatest("piece", "changes")
            self._closing = stack.pop_all()
        self.fault: str | None = None
        self.last_kept: int | None = None  # the event after which all are lost, until a commit succeeds
        self.tick_at = -math.inf  # a step from then on is written even if it brings no news
        self._pruner, self._positions = Pruner(self._db, retention), tables.PositionRows()
        self._waiting: dict[str, list[Row]] = defaultdict(list)  # by the statement that adds them
        self._rows = self._commits = 0  # since the last slice of pruning
        self._snapshot_at, self._snapshot_input = -math.inf, 0
        self._needs_snapshot = True  # in the very next commit
        self._follows = True  # the state does, from the last snapshot and the inputs since
        self._committed = self.sequence
        self._is_urgent, self._synchronous = False, ""

    def _greatest(self, column: str, table: str) -> int:
        """The condition lets a partial index serve."""
        return self._db.execute(f"SELECT max({column}) FROM {table} WHERE {column} IS NOT NULL").fetchone()[0] or 0

    def learn_rules(self, session: Session) -> None:
        """Before they make their first firing. If this raises, nothing has changed."""
        db, line = self._db, session.line
        sites = [(*site[1:5], encode(site.labels), site.version) for site in session.engine.sites]
        with store_errors(self.path, "written"), transaction(db):
            if not db.execute("SELECT 1 FROM sources WHERE version = ?", (line.version,)).fetchone():
                db.executemany(tables.ADD_SOURCES, tables.source_rows(line))
            db.executemany(
                "INSERT INTO signals (name, tag) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET tag = excluded.tag",
                [(signal.name, signal.tag) for signal in line.plant.signals.values()],
            )
            latest = db.execute("SELECT * FROM sites ORDER BY id DESC LIMIT ?", (len(sites),)).fetchall()[::-1]
            if [row[1:] for row in latest] == sites:
                first_site = latest[0][0]
            else:
                first_site = latest[-1][0] + 1 if latest else 0
                db.executemany(tables.ADD_SITES, [(first_site + n, *site) for n, site in enumerate(sites)])
        self._first_site, self._image_key, self._version = first_site, image_key(line), line.version
        self._layers = encode(sorted({rule.layer for rule in line.program.rules}))
        self._waiting[_UPDATE_RUN] = [tables.run_row(line)]
        self._needs_snapshot = True

    def add_reload(self, session: Session) -> None:
        """A restart never has to reload, since this is committed together with a snapshot under the new rules."""
        self._follows = False
        if session.engine.started:
            self.add(Input(session.world.clock.now, "reload", {"version": self._version}))

    def break_off(self, time: float, sequence: int | None = None) -> None:
        """After that event, the state does not follow from the inputs. A replay skips to the next snapshot."""
        self._needs_snapshot, self._follows = True, False
        if time > -math.inf:
            self.add(Input(time, "break", {"sequence": self.sequence if sequence is None else sequence}))

    def add(self, given: Input) -> None:
        time, kind, data = given
        self._input += 1
        if "frames" in data:
            first, self._frame = self._frame + 1, self._frame + len(data["frames"])
            self._waiting[_ADD_FRAMES] += [
                (stamp, camera, encode(boxes), looks and encode(looks), self._input, number)
                for number, (camera, stamp, boxes, looks) in enumerate(data["frames"], first)
            ]
            data = data | {"frames": [first, self._frame]}
        self._waiting[_ADD_INPUTS].append((self._input, time, kind, encode(data)))

    def add_firings(self, firings: Sequence[Firing]) -> None:
        news = sum(change.kind in NEWS for firing in firings for change in firing.changes)
        if self.last_kept is not None:
            firings = []
        elif self.fault and len(self._waiting[tables.ADD_FIRINGS]) > _MOST_WAITING:
            firings = [firing for firing in firings if any(change.kind in NEWS for change in firing.changes)]
        self._waiting[tables.ADD_FIRINGS] += tables.firing_rows(firings, self._first_site)
        self._waiting[tables.ADD_CHANGES] += tables.change_rows(firings, count(self.sequence + 1))
        self.sequence += news
        self._is_urgent |= news > 0

    @property
    def is_full(self) -> bool:
        """Whether as many events wait as may."""
        return self.sequence - self._committed >= _MOST_WAITING_EVENTS

    def keep_no_more(self, now: float) -> None:
        if self.last_kept is None:
            self.last_kept = self.sequence
            self.break_off(now)

    def commit(self, session: Session, snapshot: bool = False, insist: bool = False) -> None:
        """Raises StoreError if it can't. The next commit that succeeds then has all that waited."""
        world, waiting = session.world, self._waiting
        now = world.clock.now
        is_tick = now >= self.tick_at and session.engine.started
        if is_tick:
            self.tick_at = (now // TICK_S + 1) * TICK_S
            waiting[tables.ADD_POSITIONS] += self._positions.at(now, picture(world))
        if self.fault and not is_tick and not insist:
            raise StoreError(self.fault)
        if snapshot or self._needs_snapshot:
            self._add_snapshot(session)
        if waiting:
            try:
                self._write(session, is_tick)
            except sqlite3.Error as error:
                self._shed_load(now)
                fate = (
                    "and its events wait" if self.last_kept is None else f"but events after {self.last_kept} are lost"
                )
                self.fault = f"{self.path} can't be written: {error}. Tracking goes on, {fate} until it can"
                raise StoreError(self.fault) from error
            waiting.clear()
            self.fault, self.last_kept, self._committed = None, None, self.sequence
            self._is_urgent, self._needs_snapshot, self._follows = False, False, True
        if now > self._snapshot_at + SNAPSHOT_S or self._input >= self._snapshot_input + SNAPSHOT_INPUTS:
            self._add_snapshot(session)  # the next call writes it, so that no one call pays for both

    def _add_snapshot(self, session: Session) -> None:
        now, image = session.world.clock.now, None
        with suppress(ImageError):
            image = make_image(session)
        place = self._input, now, self.sequence, session.world.trace.count, self._follows
        state = self._version, self._layers, image and self._image_key, encode(hand_over(session.engine)), image
        self._waiting[_ADD_SNAPSHOT] = [(*place, *state)]
        if session.engine.started:
            self._waiting[_UPDATE_SPAN] = [(now, now)]
        self._snapshot_at, self._snapshot_input = now, self._input

    def _write(self, session: Session, is_tick: bool) -> None:
        db = self._db
        # An event must outlast a power cut, or its number could be given twice. Other rows wait for the next one.
        if self._synchronous != (synchronous := "FULL" if self._is_urgent or self._needs_snapshot else "NORMAL"):
            db.execute(f"PRAGMA synchronous = {synchronous}")
            self._synchronous = synchronous
        with transaction(db):
            for statement, rows in self._waiting.items():
                db.executemany(statement, rows)
                self._rows += len(rows)
            self._commits += 1
            if _ADD_SNAPSHOT in self._waiting:
                self._pruner.thin_snapshots(session.world.clock.now)
            if is_tick or self._commits >= _COMMITS_A_SLICE:
                if self._pruner.is_behind:
                    self._pruner.prune(session.world.pieces, self._rows)
                self._rows = self._commits = 0

    def _shed_load(self, now: float) -> None:
        inputs = (_ADD_INPUTS, _ADD_FRAMES, tables.ADD_POSITIONS)
        if sum(len(self._waiting[statement]) for statement in inputs) > _MOST_WAITING:
            for statement in inputs:
                del self._waiting[statement]
            self.break_off(now, self._committed)

    def bookmark(self, name: str) -> int:
        with store_errors(self.path, "read"):
            row = self._db.execute("SELECT sequence FROM bookmarks WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def set_bookmark(self, name: str, sequence: int) -> None:
        with store_errors(self.path, "written"):
            self._db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", (name, sequence))

    def close(self) -> None:
        self._closing.close()
