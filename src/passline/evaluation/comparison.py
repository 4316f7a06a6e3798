"""Lays what a run reported over the truth, second by second."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from passline.evaluation.files import Picture, Place

LEEWAY_S = 2  # a change may be reported this much early or late
LASTING_S = 5  # a mistake counts once it has been shown for this long
UNREPORTED_M = 99.0  # the error of an end that the run does not show in the right area


class Stay(NamedTuple):
    state: str
    right: bool
    confirmed: bool  # and right


class Mistake(NamedTuple):
    """One second of a piece shown as confirmed where, or as what, it is not."""

    second: int
    piece: str
    area: str
    on_other_metal: bool


class Comparison:
    def __init__(self, truth: dict[int, Picture], reported: dict[int, Picture]) -> None:
        self.truth, self.reported = truth, reported
        self.lives: dict[str, list[tuple[int, Place]]] = defaultdict(list)
        for second, picture in truth.items():
            for piece, place in picture.items():
                self.lives[piece].append((second, place))
        self._in_place = {second: self._those_in_place(second) for second in reported}

    def true_places(self, piece: str, second: int) -> list[Place]:
        """Where a piece was, give or take the leeway."""
        pictures = (self.truth.get(near, {}) for near in range(second - LEEWAY_S, second + LEEWAY_S + 1))
        return [picture[piece] for picture in pictures if piece in picture]

    def _those_in_place(self, second: int) -> Picture:
        true = self.truth.get(second, {})
        return {
            piece: shown
            for piece, shown in self.reported[second].items()
            if (piece in true and shown.matches(true[piece]))
            or any(map(shown.matches, self.true_places(piece, second)))
        }

    def _shown_in_place(self, piece: str, second: int) -> Place | None:
        return self._in_place[second].get(piece) if second in self._in_place else None

    def stays(self) -> Iterator[Stay]:
        """Each piece's time in each state, judged halfway through. Returns to a state add to its one stay."""
        for piece, life in self.lives.items():
            seconds_in = defaultdict(list)
            for second, place in life:
                seconds_in[place.state].append(second)
            for state, seconds in seconds_in.items():
                if len(seconds) > LEEWAY_S:
                    shown = self._shown_in_place(piece, seconds[len(seconds) // 2])
                    right = shown is not None and shown.state == state
                    yield Stay(state, right, right and shown is not None and shown.confirmed)

    def mistakes(self) -> Iterator[Mistake]:
        reached: dict[tuple[str, str], int] = {}
        for piece, life in self.lives.items():
            reached.update({(piece, place.state): second for second, place in reversed(life)})
        for second, picture in self.reported.items():
            for piece, shown in picture.items():
                if shown.confirmed:
                    astray = self._shown_in_place(piece, second) is None
                    on_other_metal = astray and any(map(shown.matches, self.truth.get(second, {}).values()))
                    since = reached.get((piece, shown.state))
                    if on_other_metal or since is None or second < since - LEEWAY_S:
                        yield Mistake(second, piece, shown.area, on_other_metal)

    def phantom_rows(self) -> int:
        return sum(
            piece not in self.truth.get(second, {}) and not self.true_places(piece, second)
            for second, picture in self.reported.items()
            for piece in picture
        )

    def errors_m(self) -> Iterator[float]:
        """Of the head and the tail of each piece that has moved along tables in the last second."""
        for second, picture in self.truth.items():
            for piece, true in picture.items():
                before = self.truth.get(second - 1, {}).get(piece)
                if true.slot is not None or before is None or before.head_m == true.head_m:
                    continue
                shown = self.reported.get(second, {}).get(piece)
                ends = (shown.head_m, shown.tail_m) if shown and shown.area == true.area else (None, None)
                for shown_m, true_m in zip(ends, (true.head_m, true.tail_m), strict=True):
                    yield UNREPORTED_M if shown_m is None or true_m is None else abs(shown_m - true_m)

    def interruptions(self) -> Iterator[bool]:
        """For each time that a piece's name came off its metal, whether it came back."""
        last_second = max(self.truth)
        for piece, life in self.lives.items():
            held = [self._shown_in_place(piece, second) is not None for second, _ in life]
            spells = [(is_held, len(list(seconds))) for is_held, seconds in groupby(held)]
            for number, (is_held, seconds) in enumerate(spells[1:], 2):
                recovered = number < len(spells)
                if not is_held and seconds > LEEWAY_S and (recovered or life[-1][0] < last_second):
                    yield recovered

    def identity_switches(self) -> int:
        switches = 0
        for piece, life in self.lives.items():
            names = (self._name_on(piece, second, place) for second, place in life)
            lasting = [name for name, seconds in groupby(names) if name and len(list(seconds)) > LEEWAY_S]
            switches += max(0, len(list(groupby(lasting))) - 1)
        return switches

    def _name_on(self, piece: str, second: int, place: Place) -> str | None:
        if self._shown_in_place(piece, second):
            return piece
        return next((name for name, shown in self.reported.get(second, {}).items() if shown.matches(place)), None)
