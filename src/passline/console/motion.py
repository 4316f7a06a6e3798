"""Where the pieces were over a stretch of time, and what the sensors saw of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from passline.console.record import Reading
from passline.wording import describe_change

DETAIL_UP_TO_S = 3600.0
_FULL_PICTURE_EVERY_S = 60
_MOST_STEPS = 2500
_STEPS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600)  # each divides a minute, or is of whole minutes


@dataclass(slots=True)
class Track:
    """A piece for as long as all but its position stays the same. It moves evenly between its times.

    In slots, `heads` has slot numbers. `goes_on` if it outlasts the stretch. A sighting is a time and a position.
    """

    key: int
    name: str
    area: str
    state: str | None
    identity: str
    held: bool
    in_slots: bool
    goes_on: bool = False
    times: list[float] = field(default_factory=list)
    heads: list[float] = field(default_factory=list)
    tails: list[float] = field(default_factory=list)
    sds: list[float] = field(default_factory=list)
    sightings: list[tuple[float, float]] = field(default_factory=list)

    def reach(self, time: float, head: float, tail: float, sd: float) -> None:
        self.times.append(time)
        self.heads.append(head)
        self.tails.append(tail)
        self.sds.append(sd)

    def rest_until(self, time: float) -> None:
        if time > self.times[-1]:
            self.reach(time, self.heads[-1], self.tails[-1], self.sds[-1])


@dataclass(frozen=True)
class Corrected:
    time: float
    key: int | None
    text: str


@dataclass(frozen=True)
class Motion:
    """`edges` has, for each detector, the times at which it was covered and cleared, in turn.

    In `downtimes` the tracker was not running, and tracks only stay as they were. Unless it `is_whole`, positions are
    thinned, and edges and sightings are left out.
    """

    start: float
    end: float
    is_whole: bool
    tracks: list[Track]
    edges: dict[str, list[float]]
    corrections: list[Corrected]
    downtimes: list[tuple[float, float]]


class Fix(NamedTuple):
    sensor: str | None
    time: float
    key: int
    position_m: float
    residual_m: float


def motion(reading: Reading, start: float, end: float, detail_up_to_s: float = DETAIL_UP_TO_S) -> Motion:
    start, end = reading.within(start, end)
    is_whole = end - start <= detail_up_to_s
    step_s = 0 if is_whole else next((step for step in _STEPS_S if (end - start) / step <= _MOST_STEPS), _STEPS_S[-1])
    tracks = _tracks(_position_rows(reading, start, end, step_s), max(step_s, reading.every_s), end)
    edges = {}
    if is_whole:
        _add_sightings(reading, tracks, start, end)
        for name, log in list(reading.ledger.detectors.items()):
            times = log.covered
            edges[name] = times[bisect_left(times, start) // 2 * 2 : bisect_right(times, end)]
    downtimes = [(since, until) for since, until in list(reading.ledger.downtimes) if since <= end and until >= start]
    return Motion(start, end, is_whole, tracks, edges, list(_corrections(reading, start, end)), downtimes)


def _position_rows(reading: Reading, start: float, end: float, step_s: int) -> list[Any]:
    """From the last full picture before `start`. A piece has a row when it has changed, and one when it leaves."""
    db = reading.store.db
    _, last = reading.rows("positions", start, start)
    (latest,) = db.execute("SELECT max(time) FROM positions WHERE rowid = ?", (last,)).fetchone()
    period_s = max(step_s, _FULL_PICTURE_EVERY_S)
    since = (start if latest is None else latest) // period_s * period_s
    thinning = f"AND (CAST(time AS INTEGER) % {step_s} = 0 OR area IS NULL)" if step_s else ""
    if 0 < step_s < _FULL_PICTURE_EVERY_S:  # a slot machine's steps are few, and come at odd times
        thinning = thinning.replace("OR", "OR slot IS NOT NULL OR")
    query = f"""
        SELECT time, piece, name, area, state, identity, held, slot IS NOT NULL,
            coalesce(slot, round(head_m, 3)), coalesce(slot, round(tail_m, 3)), coalesce(round(sd_m, 3), 0)
        FROM positions WHERE rowid BETWEEN ? AND ? {thinning} ORDER BY rowid
    """
    return db.execute(query, reading.rows("positions", since, end)).fetchall()


def _tracks(rows: Sequence[Any], tick_s: float, end: float) -> list[Track]:
    """A piece with no row at a tick stood still."""
    tracks: list[Track] = []
    latest: dict[int, tuple[tuple[Any, ...], Track]] = {}
    for row in rows:
        time, key, what, where = row[0], row[1], row[2:8], row[8:]
        was, track = latest.get(key, ((), None))
        if track and track.area == row[3]:
            if time - track.times[-1] > 1.5 * tick_s:
                track.rest_until(time - tick_s)
            track.reach(time, *where)
        elif track:
            track.rest_until(time)
        if row[3] is None:
            latest.pop(key, None)
        elif what != was:
            name, area, state, identity, held, in_slots = what
            tracks.append(track := Track(key, name, area, state, identity, bool(held), bool(in_slots)))
            track.reach(time, *where)
            latest[key] = what, track
    for _, track in latest.values():
        track.rest_until(end)
        track.goes_on = True
    return tracks


def fixes(reading: Reading, start: float, end: float) -> Iterator[Fix]:
    """Each sighting of an end that corrected the reckoning, with the sensor that set its rule off."""
    query = """
        SELECT json_extract(matched, '$[0][3]'), round(json_extract(matched, '$[0][1]'), 3), piece,
            round(json_extract(detail, '$.position_m'), 3), json_extract(detail, '$.residual_m')
        FROM changes JOIN firings ON firing = id WHERE changes.rowid BETWEEN ? AND ? AND kind = 'anchored'
    """
    return map(Fix._make, reading.store.db.execute(query, reading.rows("changes", start, end)))


def _add_sightings(reading: Reading, tracks: Sequence[Track], start: float, end: float) -> None:
    cameras = {camera["name"] for camera in reading.equipment("camera")}
    on_tables: dict[int, list[Track]] = {}
    for track in tracks:
        if not track.in_slots:
            on_tables.setdefault(track.key, []).append(track)
    for fix in fixes(reading, start, end):
        if fix.sensor in cameras:
            then = (track for track in on_tables.get(fix.key, ()) if track.times[0] <= fix.time <= track.times[-1])
            if seen := next(then, None):
                seen.sightings.append((fix.time, fix.position_m))


def _corrections(reading: Reading, start: float, end: float) -> Iterator[Corrected]:
    query = """
        SELECT time, piece, subject, kind, detail FROM changes JOIN firings ON firing = id
        WHERE changes.rowid BETWEEN ? AND ? AND kind IN ('correction', 'operator')
    """
    for time, key, subject, kind, detail in reading.store.db.execute(query, reading.rows("changes", start, end)):
        yield Corrected(time, key, f"{subject} {describe_change(kind, orjson.loads(detail))}")
