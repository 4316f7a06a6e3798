"""What the page asks for first: the line, the present, and the alarms."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from passline.console.ledger import Alarm
from passline.console.record import Reading
from passline.corrections import ACTIONS

if TYPE_CHECKING:
    from passline.engine.views import Piece
    from passline.picture import Picture

MOST_CLEARED_ALARMS = 5000


@dataclass(frozen=True)
class Description:
    """`videos` has the time of each one's first frame; `actions` the required and optional fields of corrections."""

    name: str
    zone: str | None
    is_live: bool
    equipment: list[dict[str, Any]]
    states: list[str]
    fates: list[str]
    videos: dict[str, float]
    actions: dict[str, list[list[str]]]


@dataclass(frozen=True)
class Placed:
    key: int
    name: str
    area: str | None
    state: str | None
    identity: str
    held: bool
    slot: int | None
    head_m: float | None
    tail_m: float | None
    sd_m: float | None


@dataclass(frozen=True)
class Now:
    """The record runs from `start` to `time`. The fields from `pieces` on are only for a live line.

    `basis` is the version of its picture, which a correction must give. `alarms_revision` changes with the alarms.
    """

    start: float
    time: float
    rules: str
    alarms_revision: int
    covered: list[str]
    pieces: list[Placed] = field(default_factory=list)
    missing: list[Placed] = field(default_factory=list)
    bypassed: list[str] = field(default_factory=list)
    basis: int | None = None
    is_blind: bool = False
    store_fault: str | None = None


def video_of(reading: Reading, camera: str) -> Path | None:
    path = reading.store.path.with_name(f"{camera}.mp4") if camera in cameras(reading) else None
    return path if path and path.is_file() else None


def cameras(reading: Reading) -> list[str]:
    return [camera["name"] for camera in reading.equipment("camera")]


def description(reading: Reading, is_live: bool) -> Description:
    db, plant = reading.store.db, reading.plant
    (name,) = db.execute("SELECT line FROM run").fetchone()
    videos = {
        camera: time
        for camera in cameras(reading)
        if video_of(reading, camera)
        for (time,) in db.execute("SELECT time FROM frames WHERE camera = ? ORDER BY rowid LIMIT 1", (camera,))
    }
    actions = {action: [list(names) for names in fields] for action, fields in ACTIONS.items() if is_live}
    parts = (plant["equipment"], plant["states"], plant["fates"])
    return Description(name or "Line", reading.store.zone, is_live, *parts, videos, actions)


def now(reading: Reading, picture: "Picture | None", store_fault: str | None = None) -> Now:
    ledger = reading.ledger
    (rules,) = reading.store.db.execute("SELECT rules_version FROM run").fetchone()
    time = picture.time if picture and picture.time is not None else reading.end
    covered = [name for name, log in list(ledger.detectors.items()) if bisect_right(log.covered, time) % 2]
    # On a full disk only the picture has new alarms. A script's numbers have 53 bits.
    revision = hash((ledger.alarms_revision, *picture.alarms)) % 2**53 if picture else ledger.alarms_revision
    recorded = (reading.start or time, time, rules, revision, covered)
    if picture is None:
        return Now(*recorded)
    pieces, missing = _placed(picture.pieces), _placed(picture.missing)
    return Now(*recorded, pieces, missing, picture.bypassed, picture.version, picture.blind, store_fault)


def _placed(pieces: list["Piece"]) -> list[Placed]:
    return [Placed(*(getattr(piece, name) for name in Placed.__annotations__)) for piece in pieces]


def alarms(reading: Reading, picture: "Picture | None") -> list[Alarm]:
    """Oldest first: all that stand, and the latest of the rest."""
    known = list(reading.ledger.alarms)
    cleared = [alarm for alarm in known if alarm.cleared is not None and alarm.cleared >= reading.start]
    standing = [alarm for alarm in known if alarm.cleared is None]
    if picture:
        standing = _as_they_stand(picture, standing)
    return sorted(cleared[-MOST_CLEARED_ALARMS:] + standing, key=lambda alarm: (alarm.raised, alarm.firing or 0))


def _as_they_stand(picture: "Picture", recorded: list[Alarm]) -> list[Alarm]:
    """The tracker has the last word, since an alarm can outlast the store's record of it."""
    known = {(alarm.key or alarm.subject, alarm.kind): alarm for alarm in recorded}
    found = []
    for kind, subject, key, raised, advice, acknowledged_by, shelved_until in picture.alarms:
        alarm = known.get((key or subject, kind), Alarm(None, kind, subject, key, advice, None, None, None, raised))
        found.append(replace(alarm, subject=subject, acknowledged_by=acknowledged_by, shelved_until=shelved_until))
    return found
