"""One pass over a recording, in which the tracker's own filter also learns where and how late each detector is.

The rules decide as ever which piece an edge belongs to, so jams and false edges stay out of the figures.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passline.engine.functions.detectors import edge_fix
from passline.engine.motion.fixes import Fix
from passline.engine.motion.track import Track
from passline.engine.things import Detector, Piece
from passline.engine.world import World
from passline.fusion.reckoning import Array, Shared
from passline.line import Line
from passline.replay.playback import firings_of
from passline.session import Session
from passline.tuning.figures import CAMERA_DELAY, DETECTOR_DELAY, ELONGATION, POSITION, RATIO, Key

_LEAST_SD_M = 0.015
_DATUM_SD_M = 0.03
_FITTING_SDS = 3.0
_EDGES_KEPT = 1000
_BIASED_SHARE = 0.7  # of an edge's own sd, where a slow poll keeps time with the line
_ALIKE_SDS = 0.25
_STOPPED_SHARE = 0.1  # of a detector's edges; those that are left are then the ones that the poll read early
_LEAST_SPREAD_M_S = 0.01


class _Edge(NamedTuple):
    speed: float
    sd_m: float
    lead_m: float  # of the piece's end, as it was reckoned, on the detector


@dataclass(frozen=True)
class Evidence:
    """The likelihood of the figures' errors, as `fusion.selection` takes it, and how many fixes each machine gave."""

    information: Array
    pull: Array
    fixes: Counter[str]


def measure(line: Line, paths: Sequence[Path], doubts: Mapping[Key, float]) -> Evidence:
    """`doubts` has the sd that each figure starts with. It sets the gates, and is taken out of the result."""
    keys = list(doubts)
    places: dict[Key, int] = {}  # in the theta of a detector's area
    edges: dict[str, deque[_Edge]] = defaultdict(partial(deque, maxlen=_EDGES_KEPT))
    stopped = Counter[str]()  # edges that were read only once their piece stood at a stop

    def fix_of_doubted_edge(world: World, piece: Piece, detector: Detector, *edge: float) -> Fix | None:
        fix = _doubting(places, world, piece, detector, *edge)
        if not fix or not piece.body or fix.misfit >= _FITTING_SDS:
            return fix
        stopped[detector.name] += bool(piece.body.blocked)
        if fix.moving:
            (look,) = fix.looks
            edges[detector.name].append(_Edge(piece.body.speed(look.end), math.sqrt(look.variance_m2), fix.lead))
        return fix

    functions = line.program.functions
    functions = functions | {"edge_fix": replace(functions["edge_fix"], call=fix_of_doubted_edge)}
    session = Session(replace(line, program=replace(line.program, functions=functions)))
    thetas = {track: _widen(track, doubts) for track in session.world.tracks.values()}
    places |= {key: place for theta, _ in thetas.values() for key, place in theta.items()}
    fixes = Counter[str]()
    for firing in firings_of(session, paths):
        if firing.trigger.at and any(change.kind == "anchored" for change in firing.changes):
            fixes[firing.trigger.at] += 1
        session.world.left.clear()

    by_stops = {name for name, count in stopped.items() if count > _STOPPED_SHARE * fixes[name]}
    information, pull = np.zeros((len(keys), len(keys))), np.zeros(len(keys))
    for track, (theta, sds) in thetas.items():
        own, whole = list(theta.values()), [keys.index(key) for key in theta]
        precision = np.linalg.inv(track.shared.covariance[np.ix_(own, own)])
        exact = precision - np.diag(sds[own] ** -2.0)
        blur = np.linalg.inv(np.eye(len(own)) + exact.dot(_bias_covariance(list(theta), edges, by_stops)))
        information[np.ix_(whole, whole)] += blur.dot(exact)
        pull[whole] += blur.dot(precision).dot(track.shared.mean[own])
    return Evidence(information, pull, fixes)


def _bias_covariance(keys: list[Key], edges: Mapping[str, Sequence[_Edge]], by_stops: set[str]) -> Array:
    """The errors that no number of pieces would average out."""
    sds = [key.sort.bias_sd for key in keys]
    # The filter takes an area's stands, saws and stops to be just where they are declared.
    directions = [_DATUM_SD_M * np.array([key.sort is POSITION for key in keys])]
    for index, key in enumerate(keys):
        if key.sort is POSITION and edges.get(key.equipment):
            speeds, sds_m, leads_m = np.transpose(edges[key.equipment])
            phases = 1.0 if key.equipment in by_stops else _phases(leads_m / sds_m.mean())
            sds[index] = max(sds[index], _BIASED_SHARE * sds_m.mean() / math.sqrt(phases))
            # Only edges at different speeds tell a delay from a position, and each speed has a bias of its own.
            delay_s, direction = sds[index] / max(speeds.std(), _LEAST_SPREAD_M_S), np.zeros(len(keys))
            direction[index] = -delay_s * speeds.mean()
            direction[keys.index(Key(key.equipment, DETECTOR_DELAY))] = delay_s
            directions.append(direction)
    return np.asarray(np.diag(np.square(sds)) + np.transpose(directions).dot(directions))


def _phases(leads_sds: Array) -> float:
    """At how many moments of the poll's period the edges come, in effect: 1 / sum(share^2) over leads that are alike.

    Edges that come at one moment share one error, which does not average out.
    """
    _, counts = np.unique(np.round(leads_sds / _ALIKE_SDS), return_counts=True)
    return float(counts.sum() ** 2 / np.square(counts).sum())


def _widen(track: Track, doubts: Mapping[Key, float]) -> tuple[dict[Key, int], Array]:
    """Gives the area a theta with room for its detectors, which does not drift. Says what is where in it."""
    sds = np.sqrt(track.shared.covariance.diagonal()).tolist()
    theta = {Key(machine.name, RATIO): odometer.index for machine, odometer in track.odometers.items()}
    theta |= {Key(stand.name, ELONGATION): place for stand, place in track.elongations.items()}
    theta |= {Key(camera.name, CAMERA_DELAY): place for camera, place in track.delays.items()}
    for key in (Key(detector.name, sort) for detector in track.detectors for sort in (POSITION, DETECTOR_DELAY)):
        theta[key] = len(sds)
        sds.append(0.0)
    theta = {key: place for key, place in theta.items() if key in doubts}
    for key, place in theta.items():
        sds[place] = doubts[key]
    track.shared = Shared(sds, drift_share=0.0)
    return theta, np.array(sds)


def _doubting(places: dict[Key, int], world: World, piece: Piece, detector: Detector, *edge: float) -> Fix | None:
    """An end that switches a detector is then at its position + its error + speed * the error of its delay."""
    covering, time, spread = edge
    body = world.body_of(piece)
    errors = body and body.filter()
    fix = edge_fix(world, piece, detector, bool(covering), time, spread)
    if not body or not errors or not fix or piece.fields["area"] is not detector.fields["area"]:
        return fix
    if body.blocked:  # it is where its stop is, so the edge says nothing of how far it has come
        return fix
    (look,) = fix.looks
    position, delay = places[Key(detector.name, POSITION)], places[Key(detector.name, DETECTOR_DELAY)]
    slopes = {position: -1.0, delay: -body.speed(look.end)}
    row = errors.slopes[look.end].copy()
    for place, slope in slopes.items():
        row[place] += slope
        fix.lead += slope * errors.shared.mean.item(place) * body.odometer.heading
    variance_m2 = row.dot(errors.shared.covariance).dot(row) + errors.covariance[look.end, look.end]
    fix.misfit = abs(fix.lead) / math.sqrt(variance_m2 + look.variance_m2 + _LEAST_SD_M**2)
    fix.sd = math.sqrt(errors.covariance[look.end, look.end])  # doubt in the figures does not make a piece lost
    fix.looks = (look._replace(slopes=slopes, is_edge=True),)
    return fix
