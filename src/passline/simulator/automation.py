"""The plant's automation: it feeds pieces in, takes them along each area and hands them to the next."""

from collections import defaultdict

from passline.dsl.model import Transfer
from passline.simulator.clock import Sequence
from passline.simulator.delivery import deliver, run_off, runs_off
from passline.simulator.driver import Driver, Lifted
from passline.simulator.floor import Floor
from passline.simulator.machines import work
from passline.simulator.mechanics import Piece, Slots
from passline.simulator.records import Fate
from passline.simulator.supply import Supply

_PULSE_S = 1.0
_WALK_S = 1.0  # nothing is put into slots that are still moving


class Automation:
    def __init__(self, floor: Floor) -> None:
        self.floor, self.settings = floor, floor.settings
        self.supply = Supply(floor)
        self._exits: dict[str, list[Transfer]] = defaultdict(list)
        racks: dict[str | None, list[Transfer]] = defaultdict(list)
        for transfer in floor.plant.each(Transfer):
            (self._exits[transfer.source] if transfer.source else racks[transfer.target]).append(transfer)
        floor.panel.open(self.supply.signals)
        for start in floor.plant.starting_pieces:
            head_m, tail_m = start.head or 0.0, start.tail or 0.0
            if start.slot is not None:
                head_m = self.supply.usual_length_m()
            self._place(floor.new_piece(start.name, start.state or "", head_m, tail_m), start.area, start.slot, 1.0)
        for slots in floor.slots.values():
            floor.clock.start(self._cycle(slots))
        for group in racks.values():
            floor.clock.start(self._feed(group))

    def _choose(self, transfers: list[Transfer]) -> Transfer | None:
        shares = [self.settings.draw(transfer, "share") for transfer in transfers]
        return self.floor.random.choices(transfers, shares)[0] if transfers else None

    def _feed(self, racks: list[Transfer]) -> Sequence:
        waiting = {rack.name: self.supply.next_piece(rack) for rack in racks}
        for first in racks:
            self.supply.announce(first, waiting[first.name])
        while rack := self._choose(racks):
            yield from self._await_turn(rack, waiting[rack.name])
            self._hand_over(rack, waiting[rack.name])
            waiting[rack.name] = self.supply.next_piece(rack)
            while not self._has_room(rack, waiting[rack.name]):
                yield None
            yield _PULSE_S
            self.supply.announce(rack, waiting[rack.name])

    def _cycle(self, slots: Slots) -> Sequence:
        area, last = slots.area, len(slots.pieces) - 1
        while True:
            rest_s = self.settings.draw(area, "rest")
            slots.open = False
            yield min(_WALK_S, rest_s / 2)
            slots.open = not slots.paced
            yield rest_s - min(_WALK_S, rest_s / 2)
            if slots.paced:
                slots.open = True
                yield 0.0
                slots.open = False
                yield self.settings.draw(area, "pause")
            for slot, piece in enumerate(slots.pieces):
                if piece and piece.exit and slot == _slot_or(piece.exit.source_slot, last):
                    while not self._is_ready(piece.exit, piece):
                        yield None
                    slots.pieces[slot] = None
                    self._hand_over(piece.exit, piece)
            pause_s = self.settings.draw(area, "pause")
            yield max(pause_s - _PULSE_S, 0.0)
            slots.open = False  # it does not step while it is being loaded
            yield min(pause_s, _PULSE_S)
            if slots.pieces[last] is None:
                slots.pieces.insert(0, slots.pieces.pop())
                self.floor.pulse(area.signal, min(_PULSE_S, rest_s / 2))
                if area.counter:
                    self.floor.panel.count(area.counter)

    def _await_turn(self, transfer: Transfer, piece: Piece) -> Sequence:
        yield self.settings.draw(transfer, "wait")
        if self.settings.happens(transfer, "hold_chance"):
            yield self.settings.draw(transfer, "hold")
        while not self._is_ready(transfer, piece):
            yield None

    def _is_ready(self, transfer: Transfer, piece: Piece) -> bool:
        slots = self.floor.slots.get(transfer.target or "")
        shut = (slots is not None and not slots.open) or self.floor.panel.is_on(transfer.signal)
        return not shut and self._has_room(transfer, piece)

    def _has_room(self, transfer: Transfer, piece: Piece) -> bool:
        if transfer.target is None:
            return True
        if transfer.target in self.floor.slots:
            return self.floor.slots[transfer.target].pieces[transfer.target_slot or 0] is None
        runway, mark_m = self.floor.runways[transfer.target], _landing_m(transfer, piece)
        start_m, end_m = mark_m - transfer.tolerance, mark_m + piece.length_m + transfer.tolerance
        for rollers in runway.under(start_m, end_m):
            if not rollers.motor.has_room(piece):
                return False
            if not rollers.motor.queue:
                start_m, end_m = min(start_m, rollers.table.start), max(end_m, rollers.table.end)
        return not any(other.tail_m < end_m and other.head_m > start_m for other in runway.pieces if other is not piece)

    def _hand_over(self, transfer: Transfer, piece: Piece) -> None:
        piece.state = transfer.state or piece.state
        if transfer.target in self.floor.runways:
            tail_m = _landing_m(transfer, piece) + self.floor.error(transfer.tolerance)
            piece.head_m, piece.tail_m = tail_m + piece.length_m, tail_m
        if transfer.target is None:
            self.floor.fates.append(Fate(piece.name, transfer.fate or ""))
        else:
            settle_s = self.settings.draw(transfer, "settle") if transfer.signal else 0.0
            self._place(piece, transfer.target, transfer.target_slot, settle_s)
        self.floor.pulse(transfer.signal, transfer.pulse or _PULSE_S)

    def _place(self, piece: Piece, area: str, slot: int | None, settle_s: float) -> None:
        if area in self.floor.slots:
            pieces, slot = self.floor.slots[area].pieces, slot or 0
            pieces[slot] = piece
            piece.exit = self._choose([way for way in self._exits[area] if _slot_or(way.source_slot, slot) >= slot])
        else:
            runway = self.floor.runways[area]
            runway.add(piece)
            self._send(Driver(self.floor, runway, piece), settle_s)

    def _send(self, driver: Driver, after_s: float) -> None:
        piece, ways = driver.piece, self._exits[driver.runway.name]
        piece.exit = self._choose([way for way in ways if way.pickup is None or way.pickup > piece.tail_m] or ways)
        self.floor.clock.start(self._journey(driver, after_s))

    def _journey(self, driver: Driver, after_s: float) -> Sequence:
        piece, way = driver.piece, driver.piece.exit
        try:
            yield from work(driver, after_s, self._send)
            if way and runs_off(driver):
                yield from run_off(driver, lambda: self._is_ready(way, piece))
            else:
                yield from deliver(driver)
                if way is None:
                    return
                yield from self._await_turn(way, piece)
        except Lifted:
            driver.keep([])
            return
        driver.runway.remove(piece)
        driver.keep([])
        self._hand_over(way, piece)


def _slot_or(slot: int | None, otherwise: int) -> int:
    return otherwise if slot is None else slot


def _landing_m(transfer: Transfer, piece: Piece) -> float:
    """Where the tail is meant to land."""
    return (transfer.head or 0.0) - piece.length_m if transfer.tail is None else transfer.tail
