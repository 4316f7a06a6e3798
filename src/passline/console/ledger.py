"""Every piece, alarm and detector edge on record, gathered from the store's changes as they come."""

import sqlite3
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from passline.engine.trace import NEWS

NOT_KEPT = "no longer on record"  # in place of the identity of a piece that left long ago
_FORGETTING_STEP_S = 60.0
_NOTES = ("reading", "bypassed", "parent", "fate")
_CHANGES = f"""
    SELECT changes.rowid, firing, time, json_extract(matched, '$[0][1]'), kind, piece, subject, detail
    FROM changes JOIN firings ON firing = firings.id
    WHERE changes.rowid > :after
        AND (kind IN {tuple(sorted(NEWS))} OR kind = 'note' AND json_extract(detail, '$.field') IN {_NOTES})
        AND (piece IS NULL OR piece > :surplus OR NOT EXISTS (
            SELECT 1 FROM changes AS ending JOIN firings AS ended ON ending.firing = ended.id
            WHERE ending.piece = changes.piece AND ending.kind = 'ended' AND ended.time < :start
        ))
    ORDER BY changes.rowid
"""
# A restart is dated to the last input before it, and lasts until the first that is later.
_RESTARTS = """
    SELECT id, time, (SELECT time FROM inputs WHERE id > lost.id AND time > lost.time ORDER BY id LIMIT 1)
    FROM inputs AS lost WHERE id > ? AND kind = 'source_lost' AND json_extract(data, '$.source') = ? ORDER BY id
"""


class Kin(NamedTuple):
    """A name, and the piece that bore it: a bar lives on as its own last part, under another name."""

    name: str
    key: int | None
    parent: "Kin | None"

    def lineage(self) -> list["Kin"]:
        """From its first ancestor down to itself."""
        return [*(self.parent.lineage() if self.parent else ()), self]


@dataclass(slots=True)
class Account:
    """The latest that is known of one piece. `left` is when it ended or went missing."""

    key: int
    name: str
    names: list[str]
    created: float
    noticed: float  # when its rule fired, which may be after the edge that it is dated to
    attributes: dict[str, Any]
    left: float | None = None
    parent: Kin | None = None
    area: str | None = None
    state: str | None = None
    identity: str = "unknown"
    held: bool | None = False
    fate: str | None = None
    is_settled: bool = False  # its identity and hold came with its end, and so outlast retention
    searched: str = ""  # its terms in lower case

    def lineage(self) -> list[Kin]:
        return Kin(self.name, self.key, self.parent).lineage()

    def terms(self) -> list[str]:
        texts = [value for value in self.attributes.values() if isinstance(value, str)]
        return [*self.names, *(kin.name for kin in self.lineage()[:-1]), *texts]

    def gather_terms(self) -> None:
        self.searched = "\n".join(self.terms()).lower()


@dataclass(slots=True)
class Alarm:
    """`key` is the piece's, if it is on one. `firing` is what raised it, if that is still on record."""

    firing: int | None
    kind: str
    subject: str
    key: int | None
    advice: str
    area: str | None
    position_m: float | None
    slot: int | None
    raised: float
    cleared: float | None = None
    acknowledged_by: str | None = None
    shelved_until: float | None = None


@dataclass(slots=True)
class DetectorLog:
    """Each list has the times at which something began and ended, in turn."""

    covered: list[float] = field(default_factory=list)
    bypassed: list[float] = field(default_factory=list)


class Ledger:
    """Readers in other threads take a `list()` of what they go through."""

    def __init__(self, plant: dict[str, Any], most_pieces: int | None = None) -> None:
        self.pieces: dict[int, Account] = {}
        self.descendants: dict[Kin, dict[int, Account]] = {}  # by their first ancestor
        self.alarms: list[Alarm] = []
        self.alarms_revision = 0
        self.detectors: dict[str, DetectorLog] = {}
        self.downtimes: list[tuple[float, float]] = []
        self._initial = {name: attribute["initial"] for name, attribute in plant["attributes"].items()}
        self._most_pieces, self._last_row, self._last_input, self._start = most_pieces, 0, 0, 0.0
        self._standing: dict[tuple[int | str, str], Alarm] = {}
        self._shelved: dict[tuple[int | str, str], float] = {}
        self._bearers: dict[str, Kin] = {}  # the last of each name

    def catch_up(self, db: sqlite3.Connection, start: float) -> None:
        (last_row,) = db.execute("SELECT coalesce(max(rowid), 0) FROM changes").fetchone()
        (last_key,) = db.execute("SELECT coalesce(max(piece), 0) FROM changes").fetchone()
        wanted = {"after": self._last_row, "surplus": last_key - (self._most_pieces or last_key), "start": start}
        for row, firing, time, dated, kind, key, subject, text in db.execute(_CHANGES, wanted):
            detail = orjson.loads(text)
            if kind in ("alarm", "cleared", "operator"):
                self._note_alarm(row, firing, time, kind, key, subject, detail)
            elif key is not None:
                self._note_piece(dated, kind, self._account(key, subject, dated, time), subject, detail)
            elif kind == "note" and detail["field"] in ("reading", "bypassed"):
                log = self.detectors.setdefault(subject, DetectorLog())
                times = log.covered if detail["field"] == "reading" else log.bypassed
                if bool(detail["value"]) != len(times) % 2:
                    times.append(max([dated, *times[-1:]]))
        self._last_row = last_row
        if start > self._start + _FORGETTING_STEP_S:
            self._forget(start)

    def catch_up_on_downtimes(self, db: sqlite3.Connection) -> None:
        """Only a journal has any."""
        from passline.engine.outages import RESTART  # slow to import

        (last_input,) = db.execute("SELECT coalesce(max(id), 0) FROM inputs").fetchone()
        for number, stopped, resumed in db.execute(_RESTARTS, (self._last_input, RESTART)):
            if resumed is None:
                last_input = min(last_input, number - 1)
            elif (stopped, resumed) not in self.downtimes[-1:]:
                self.downtimes.append((stopped, resumed))
        self._last_input = last_input

    def _account(self, key: int, name: str, created: float, noticed: float) -> Account:
        if key not in self.pieces:
            self.pieces[key] = Account(key, name, [name], created, noticed, dict(self._initial))
            self.pieces[key].gather_terms()
        return self.pieces[key]

    def _note_piece(self, time: float, kind: str, piece: Account, name: str, detail: dict[str, Any]) -> None:
        value, parent, attributes = detail.get("value"), piece.parent, piece.attributes
        match kind, detail.get("field"):
            case "created", _ if detail.get("parent"):
                piece.parent, piece.state, piece.identity = (
                    self._kin(detail["parent"]),
                    detail["state"],
                    detail["identity"],
                )
                if bar := self.pieces.get(piece.parent.key or 0):
                    piece.area, piece.held, piece.attributes = bar.area, bar.held, dict(bar.attributes)
            case "moved", _:
                piece.area = detail["area"]
            case "state", _:
                piece.state = detail["state"]
            case "identity", _:
                piece.identity = detail["identity"]
            case "held" | "released", _:
                piece.held = kind == "held"
            case "missing" | "found", _:
                piece.left = time if kind == "missing" else None
            case "ended", _:
                piece.left, piece.fate = piece.left or time, detail["fate"]
                if "identity" in detail:
                    piece.identity, piece.held, piece.is_settled = detail["identity"], detail["held"], True
            case "attribute", attribute:
                piece.attributes = piece.attributes | {str(attribute): value}
            case "note", "parent":
                piece.parent = self._kin(value) if value else None
            case "correction", "name" if name in self._bearers:  # names are swapped, and parents go with them
                piece.parent = self._bearers[name].parent
            case ("note", "fate" as changed) | ("correction", "area" | "state" as changed):
                setattr(piece, changed, value)
        piece.name, self._bearers[name] = name, Kin(name, piece.key, piece.parent)
        if is_new_name := name not in piece.names:
            piece.names.append(name)
        if piece.parent is not parent:
            self._leave_family(piece.key, parent)
            if piece.parent:
                self.descendants.setdefault(piece.lineage()[0], {})[piece.key] = piece
        if is_new_name or piece.parent is not parent or piece.attributes is not attributes:
            piece.gather_terms()

    def _leave_family(self, key: int, parent: Kin | None) -> None:
        if parent:
            family = self.descendants[root := parent.lineage()[0]]
            del family[key]
            if not family:
                del self.descendants[root]

    def _kin(self, name: str) -> Kin:
        return self._bearers.get(name, Kin(name, None, None))

    def _note_alarm(
        self, row: int, firing: int, time: float, kind: str, key: int | None, subject: str, detail: dict[str, Any]
    ) -> None:
        which = (key or subject, detail.get("alarm", ""))
        if kind == "alarm":
            place = (detail["area"], detail["position_m"], detail["slot"])
            self._standing[which] = Alarm(firing, which[1], subject, key, detail["advice"], *place, time)
            self.alarms.append(self._standing[which])
        action = detail.get("action", kind)
        if action == "shelve":  # which outlasts the alarm, and holds when that is raised again
            self._shelved[which] = time + detail["duration_s"]
        elif action == "unshelve":
            self._shelved.pop(which, None)
        if alarm := self._standing.get(which):
            alarm.shelved_until = self._shelved.get(which)
            if action == "acknowledge":
                alarm.acknowledged_by = detail["who"]
            elif action == "cleared":
                self._standing.pop(which).cleared = time
        self.alarms_revision = row

    def _forget(self, start: float) -> None:
        """What a live line's retention has dropped. Of a piece that left before `start`, it keeps names and end."""
        self._start = start
        self.alarms = [alarm for alarm in self.alarms if alarm.cleared is None or alarm.cleared >= start]
        self.downtimes = [(stopped, resumed) for stopped, resumed in self.downtimes if resumed >= start]
        for log in self.detectors.values():
            log.covered = log.covered[bisect_left(log.covered, start) // 2 * 2 :]
        excess = max(len(self.pieces) - (self._most_pieces or len(self.pieces)), 0)
        old = [piece for piece in self.pieces.values() if piece.left is not None and piece.left < start]
        for piece in old:
            piece.state = None
            if not piece.is_settled:
                piece.identity, piece.held = NOT_KEPT, None
            if piece.attributes:
                piece.attributes = {}
                piece.gather_terms()
        for piece in old[:excess]:
            del self.pieces[piece.key]
            self._leave_family(piece.key, piece.parent)
            for name in piece.names:
                if self._kin(name).key == piece.key:
                    del self._bearers[name]
