"""Finding a piece, and all that is told of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import orjson

from passline.console.ledger import NOT_KEPT, Account, Kin
from passline.console.record import Reading
from passline.console.steps import Step, steps_to
from passline.engine.trace import NEWS, Change, Entry
from passline.explanation import beliefs
from passline.wording import describe_change, say

_LENGTHS = {"measured": "length taken to be", "measured_length": "measured length"}
# Most of a piece's changes are notes and fixes, of which only the last of each kind can be a reason.
_TOLD = f"""
    WITH own AS (
        SELECT changes.rowid AS place, firing, time, kind, subject, detail
        FROM changes JOIN firings ON firing = id WHERE piece = :key
    )
    SELECT firing, kind, subject, detail FROM own
    WHERE kind IN {tuple(sorted(NEWS))}
        OR iif(kind = 'note', json_extract(detail, '$.field'), kind) IN {tuple(_LENGTHS)}
        OR place IN (SELECT max(place) FROM own WHERE time <= :at GROUP BY kind)
    ORDER BY place
"""


@dataclass(frozen=True)
class Summary:
    """The latest that is known of a piece. `terms` find it: its names, its ancestors' and its text attributes.

    It is in the picture by the time `pictured`.
    """

    key: int
    name: str
    terms: list[str]
    created: float
    pictured: float
    left: float | None
    area: str | None
    state: str | None
    identity: str
    fate: str | None


@dataclass(frozen=True)
class Found:
    count: int
    pieces: list[Summary]


@dataclass(frozen=True)
class Relative:
    """A name that no piece on record has borne has no `key` and no `identity`."""

    name: str
    key: int | None
    identity: str | None
    outcome: str
    children: list["Relative"]


@dataclass(frozen=True)
class Reason:
    about: str
    text: str
    steps: list[Step]


@dataclass(frozen=True)
class Measurement:
    name: str
    text: str
    time: float


@dataclass(frozen=True)
class Happening:
    time: float
    kind: str
    text: str
    firing: int


@dataclass(frozen=True)
class Dossier:
    """Its name, state, identity, hold and reasons are as they were `at` that time; the rest covers the whole record."""

    at: float
    name: str
    state: str | None
    identity: str
    held: bool | None
    reasons: list[Reason]
    record: Summary
    family: Relative
    measurements: list[Measurement]
    history: list[Happening]


def _summary(reading: Reading, piece: Account) -> Summary:
    latest = (piece.area, piece.state, piece.identity, piece.fate)
    return Summary(
        piece.key, piece.name, piece.terms(), piece.created, piece.noticed + reading.every_s, piece.left, *latest
    )


def find(reading: Reading, text: str, limit: int) -> Found:
    """The newest first."""
    text, pieces = text.lower(), list(reading.ledger.pieces.values())
    found = [piece for piece in reversed(pieces) if text in piece.searched]
    return Found(len(found), [_summary(reading, piece) for piece in found[:limit]])


def dossier(reading: Reading, key: int, at: float) -> Dossier:
    piece = reading.ledger.pieces[key]
    entries = [
        (reading.store.firing(number), Change(kind, key, subject, orjson.loads(detail)))
        for number, kind, subject, detail in reading.store.db.execute(_TOLD, {"key": key, "at": at}).fetchall()
    ]
    so_far = [entry for entry in entries if entry[0].time <= at]
    state, identity, grounds = beliefs(so_far)
    holds = [change.kind for about, (_, change) in grounds if about == "hold"]
    held = holds == ["held"] if holds else piece.held and bool(piece.parent)
    reasons = [
        Reason(about, describe_change(change.kind, change.detail), steps_to(reading, firing.number))
        for about, (firing, change) in grounds
    ]
    if piece.left is not None and piece.left < reading.start:  # its story has holes
        identity, held = piece.identity, piece.held
    return Dossier(
        min(at, reading.end),
        so_far[-1][1].subject if so_far else piece.names[0],
        state,
        identity,
        held,
        reasons,
        _summary(reading, piece),
        _family(reading, piece),
        list(dict.fromkeys(_measurements(reading, piece, entries))),
        [
            Happening(firing.time, change.kind, describe_change(change.kind, change.detail), firing.number)
            for firing, change in entries
            if change.kind in NEWS
        ],
    )


def _family(reading: Reading, piece: Account) -> Relative:
    """The tree from its first ancestor down."""
    pieces, root = reading.ledger.pieces, piece.lineage()[0]
    children: dict[Kin, dict[Kin, None]] = {}
    for descendant in list(reading.ledger.descendants.get(root, {}).values()):
        for parent, child in pairwise(descendant.lineage()):
            children.setdefault(parent, {})[child] = None

    def tree(kin: Kin) -> Relative:
        bearer, outcome = pieces.get(kin.key or 0), "cut up"
        if bearer and bearer.name == kin.name:
            outcome = (bearer.state if bearer.left is None else bearer.fate or "gone") or ""
        below = sorted(children.get(kin, ()), key=lambda child: (len(child.name), child.name))
        key, identity = (bearer.key, bearer.identity) if bearer else (None, NOT_KEPT if kin.key else None)
        return Relative(kin.name, key, identity, outcome, [tree(child) for child in below])

    return tree(root)


def _measurements(reading: Reading, piece: Account, entries: Sequence[Entry]) -> Iterator[Measurement]:
    """Each length that was taken, and the latest value of each attribute."""
    set_at = {}
    for firing, (kind, _, _, detail) in entries:
        if kind == "attribute":
            set_at[detail["field"]] = firing.time
        elif name := _LENGTHS.get(detail["field"] if kind == "note" else kind):
            yield Measurement(name, say(detail.get("length_m", detail.get("value")), "m"), firing.time)
    for name, value in piece.attributes.items():
        if value is not None:
            unit = reading.plant["attributes"].get(name, {}).get("unit", "")
            yield Measurement(name.replace("_", " "), say(value, unit), set_at.get(name, piece.created))
