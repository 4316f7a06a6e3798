"""What a change to a line alters, on one recording: pieces, alarms, and the first firing that differs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from passline.engine.trace import NEWS, Change, Firing
from passline.engine.views import Piece, view_of
from passline.line import Line
from passline.replay.playback import firings_of
from passline.session import Session
from passline.wording import describe_change

SAME_TIME_S = 1.0
SAME_LENGTH_M = 0.02
_ENDS = ("head", "tail")


class Happening(NamedTuple):
    time: float
    text: str
    rule: str


class Alteration(NamedTuple):
    """What happens under only one of the lines, or at another time under each."""

    old: Happening | None
    new: Happening | None

    @property
    def time(self) -> float:
        return min(happening.time for happening in self if happening)


@dataclass(frozen=True)
class Difference:
    pieces: dict[str, list[Alteration]]
    """By their last names."""
    piece_count: int
    alarms: list[Alteration]
    alarm_counts: tuple[int, int]
    first: tuple[Firing | None, Firing | None] | None
    """Under the old line and the new. One is None where the other has a firing more."""


class _Run:
    def __init__(self, line: Line, paths: Sequence[Path]) -> None:
        self._session = Session(line)
        self._firings = firings_of(self._session, paths)
        self._stories: dict[int, list[Happening]] = defaultdict(list)
        self.alarms: list[Happening] = []  # as raised and as cleared
        self.raised = 0

    def instants(self) -> Iterator[list[Firing]]:
        for _, firings in groupby(self._firings, lambda firing: firing.time):
            instant = list(firings)
            for firing in instant:
                for change in firing.changes:
                    self._note(firing, change)
            yield instant

    def _note(self, firing: Firing, change: Change) -> None:
        """Where a piece lies exactly is left out, or the least change of a ratio would alter every one."""
        kind, key, subject, detail = change
        if kind not in NEWS or (kind == "correction" and detail["field"] in _ENDS):
            return
        text = describe_change(kind, detail | {"position_m": None} if kind == "moved" else detail)
        if kind in ("alarm", "cleared"):
            self.alarms.append(Happening(firing.time, f"{subject} {text}", firing.site.rule))
            self.raised += kind == "alarm"
        elif key is not None:
            self._stories[key].append(Happening(firing.time, text, firing.site.rule))

    def pieces(self) -> dict[str, tuple[Piece, list[Happening]]]:
        world, uses, found = self._session.world, Counter[str](), {}
        present = (view_of(world, piece) for piece in world.pieces.values())
        for piece in sorted([*world.left, *present], key=lambda piece: piece.key):
            uses[piece.name] += 1
            name = piece.name + f" ({uses[piece.name]})" * (uses[piece.name] > 1)
            found[name] = (piece, self._stories[piece.key])
        return found


def compare(old_line: Line, new_line: Line, paths: Sequence[Path]) -> Difference:
    old, new = _Run(old_line, paths), _Run(new_line, paths)
    first = None
    for olds, news in zip_longest(old.instants(), new.instants(), fillvalue=list[Firing]()):
        first = first or _first_difference(olds, news)
    old_pieces, new_pieces = old.pieces(), new.pieces()
    names = dict.fromkeys([*old_pieces, *new_pieces])
    altered = {name: found for name in names if (found := _of_piece(old_pieces.get(name), new_pieces.get(name)))}
    return Difference(
        dict(sorted(altered.items(), key=lambda item: item[1][0].time)),
        len(names),
        _alterations(old.alarms, new.alarms),
        (old.raised, new.raised),
        first,
    )


def _first_difference(olds: list[Firing], news: list[Firing]) -> tuple[Firing | None, Firing | None] | None:
    old_gists, new_gists = list(map(_gist, olds)), list(map(_gist, news))
    if old_gists == new_gists:
        return None
    old_time, new_time = (firings[0].time if firings else math.inf for firings in (olds, news))
    is_shifted = abs(old_time - new_time) <= SAME_TIME_S and olds[0].site.rule == news[0].site.rule
    if old_time != new_time and not is_shifted:
        return (olds[0], None) if old_time < new_time else (None, news[0])
    index = next(index for index, (one, other) in enumerate(zip_longest(old_gists, new_gists)) if one != other)
    old, new = (firings[index] if index < len(firings) else None for firings in (olds, news))
    old_is_put_off, new_is_put_off = old and _gist(old) in new_gists[index:], new and _gist(new) in old_gists[index:]
    if old_is_put_off and new_is_put_off:
        return old, new
    return None if old_is_put_off else old, None if new_is_put_off else new


def _gist(firing: Firing) -> tuple[object, ...]:
    """Not the rule's place in its file, nor the values that it matched: those may change to no effect."""
    trigger, changes = firing.trigger, [(kind, subject, detail) for kind, _, subject, detail in firing.changes]
    return firing.time, firing.site.rule, trigger.signal or trigger.event, trigger.piece, trigger.at, changes


def _of_piece(old: tuple[Piece, list[Happening]] | None, new: tuple[Piece, list[Happening]] | None) -> list[Alteration]:
    if not old or not new:
        return [Alteration(*(side and Happening(side[0].created, "exists", side[1][0].rule) for side in (old, new)))]
    found = _alterations(old[1], new[1])
    if abs((old[0].length_m or 0.0) - (new[0].length_m or 0.0)) > SAME_LENGTH_M:
        found += [Alteration(_length(*old), None), Alteration(None, _length(*new))]
    return found


def _length(piece: Piece, story: list[Happening]) -> Happening:
    text = "has no known length" if piece.length_m is None else f"is {piece.length_m:.2f} m long"
    return Happening(story[-1].time, text, "")


def _alterations(olds: Iterable[Happening], news: Iterable[Happening]) -> list[Alteration]:
    alike: dict[str, tuple[list[Happening], list[Happening]]] = defaultdict(lambda: ([], []))
    for side, happenings in enumerate((olds, news)):
        for happening in happenings:
            alike[happening.text][side].append(happening)
    return sorted((found for sides in alike.values() for found in _unmatched(*sides)), key=lambda found: found.time)


def _unmatched(olds: list[Happening], news: list[Happening]) -> list[Alteration]:
    """Of happenings with one text. Where as many are left over on each side, they have only moved in time."""
    old_only, new_only, old, new = [], [], 0, 0
    while old < len(olds) and new < len(news):
        if abs(olds[old].time - news[new].time) <= SAME_TIME_S:
            old, new = old + 1, new + 1
        elif olds[old].time < news[new].time:
            old_only.append(olds[old])
            old += 1
        else:
            new_only.append(news[new])
            new += 1
    old_only, new_only = old_only + olds[old:], new_only + news[new:]
    if len(old_only) == len(new_only):
        return list(map(Alteration, old_only, new_only))
    return [Alteration(one, None) for one in old_only] + [Alteration(None, one) for one in new_only]
