"""New pieces: their names, their sizes and the messages that announce them."""

from collections import Counter

from passline.dsl.model import Saw, Transfer
from passline.simulator.floor import Floor
from passline.simulator.mechanics import Piece
from passline.simulator.settings import KEYS


class Supply:
    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._feeds = [transfer for transfer in floor.plant.each(Transfer) if transfer.source is None]
        self._kerf_m = next((saw.kerf for saw in floor.plant.each(Saw)), 0.0)
        self._numbers: Counter[str | None] = Counter()  # by prefix; announced pieces share one series
        told = (source for feed in self._feeds for source in (feed.length, feed.parts, feed.announcement))
        self.signals = {source for source in told if isinstance(source, str)}

    def next_piece(self, feed: Transfer) -> Piece:
        parts = self._floor.settings.count(feed, "parts") if isinstance(feed.parts, str) else round(feed.parts or 1)
        piece = self._floor.new_piece(self._name(feed), "", self._length_m(feed, parts), 0.0)
        piece.parts = parts
        return piece

    def usual_length_m(self) -> float:
        """For a piece that starts in a slot, where its length is not written."""
        return self._length_m(self._feeds[0], 1) if self._feeds else float(KEYS[Transfer]["length"].default[0])

    def announce(self, feed: Transfer, piece: Piece) -> None:
        for signal, value in ((feed.length, piece.length_m), (feed.parts, piece.parts)):
            if isinstance(signal, str):
                self._floor.panel.announce(signal, value)
        if feed.announcement:
            self._floor.panel.announce(feed.announcement, piece.name)

    def _length_m(self, feed: Transfer, parts: int) -> float:
        if isinstance(feed.length, float | int):
            return feed.length
        least_m, most_m = self._floor.settings.bounds(feed, "length")
        step_m = self._floor.settings.draw(feed, "length_step")
        part_m = least_m + step_m * self._floor.random.randint(0, int((most_m - least_m) / step_m + 1e-6))
        return part_m * parts + self._kerf_m * (parts - 1)

    def _name(self, feed: Transfer) -> str:
        settings = self._floor.settings
        self._numbers[feed.prefix] += 1
        number = self._numbers[feed.prefix]
        if feed.prefix is not None:
            return f"{feed.prefix}-{number}"
        first_heat, heat_size = (round(settings.bounds(feed, key)[0]) for key in ("first_heat", "heat_size"))
        return settings.text(feed, "names").format(heat=first_heat + number // heat_size, number=number)
