"""What really happens in a tiny plant: metal that moves, and the signals that it causes. It knows no rules."""

from dataclasses import dataclass

from passline.dsl.model import Area, Detector, Stand, Table


@dataclass(eq=False)
class Metal:
    name: str
    length: float
    parts: int = 1
    cuts: int = 0
    area: str | None = None
    head: float | None = None
    slot: int | None = None
    jammed: bool = False
    hidden: bool = False  # from cameras
    box_off_by: float = 0.0

    @property
    def tail(self):
        return self.head - self.length

    def covers(self, position):
        return self.tail <= position <= self.head


class Floor:
    """Pieces move with the table under their middle, or with a stand, until they meet a stop or each other."""

    def __init__(self, plant):
        self.plant = plant
        self.tables, self.stands = list(plant.each(Table)), list(plant.each(Stand))
        self.speeds = {machine.name: 0.0 for machine in (*self.tables, *self.stands)}
        self.elongations = {stand.name: stand.elongation for stand in self.stands}
        self.grip = 1.0  # how much of a table's speed a piece has
        self.metal = {}
        self._detectors = list(plant.each(Detector))
        self._table_areas = [area for area in plant.each(Area) if area.slots is None]
        for piece in plant.starting_pieces:
            length = 2.0 if piece.head is None else piece.head - piece.tail
            self.metal[piece.name] = Metal(piece.name, length, area=piece.area, head=piece.head, slot=piece.slot)

    def pieces_in(self, area):
        """The foremost first."""
        found = [piece for piece in self.metal.values() if piece.area == area]
        return sorted(found, key=lambda piece: -(piece.slot if piece.head is None else piece.head))

    def move(self, seconds):
        for area in self._table_areas:
            limit = area.end if area.end_stop else float("inf")
            for piece in self.pieces_in(area.name):
                if not piece.jammed:
                    self._carry(piece, seconds, limit)
                limit = piece.tail
                if piece.tail > area.end:
                    del self.metal[piece.name]

    def _carry(self, piece, seconds, limit):
        if stand := self._stand_on(piece):
            travel = self.speeds[stand.name] * seconds
            piece.length += travel * (1 - 1 / self.elongations[stand.name])
        else:
            tables = [table for table in self.tables if table.area == piece.area]
            table = next((table for table in tables if piece.head - piece.length / 2 <= table.end), tables[-1])
            travel = self.speeds[table.name] * seconds * self.grip
        piece.head = min(piece.head + travel, max(limit, piece.head))

    def _stand_on(self, piece):
        return next((stand for stand in self.stands if stand.area == piece.area and piece.covers(stand.position)), None)

    def carry_over(self, transfer, piece=None, off_by=0.0):
        """Takes the foremost piece of the source, or lands a new one."""
        piece = piece or self.pieces_in(transfer.source)[0]
        piece.area, piece.slot, piece.head = transfer.target, transfer.target_slot, None
        self.metal[piece.name] = piece
        if transfer.target is None:
            del self.metal[piece.name]
        elif piece.slot is None:
            piece.head = off_by + (transfer.head if transfer.tail is None else transfer.tail + piece.length)

    def step(self, area):
        for piece in self.pieces_in(area.name):
            piece.slot += 1
            if piece.slot >= area.slots:
                del self.metal[piece.name]

    def cut(self, saw):
        bar = next(piece for piece in self.pieces_in(saw.area) if piece.covers(saw.position))
        bar.cuts += 1
        front = Metal(f"{bar.name}.{bar.cuts}", bar.head - saw.position - saw.kerf / 2, area=bar.area, head=bar.head)
        self.metal[front.name] = front
        bar.length, bar.head = saw.position - saw.kerf / 2 - bar.tail, saw.position - saw.kerf / 2
        if bar.cuts + 1 == bar.parts:
            del self.metal[bar.name]
            bar.name = f"{bar.name}.{bar.parts}"
            self.metal[bar.name] = bar

    def signals(self):
        """Of drives, detectors and the loads of stands."""
        values = {machine.drive.signal: self.speeds[machine.name] for machine in (*self.tables, *self.stands)}
        lying = [(piece.area, piece.tail, piece.head) for piece in self.metal.values() if piece.head is not None]
        for sensor in (*self._detectors, *self.stands):
            if level := sensor.load if isinstance(sensor, Stand) else sensor.signal:
                covered = any(area == sensor.area and tail <= sensor.position <= head for area, tail, head in lying)
                values[level.signal] = 2 * level.threshold * covered
        return values
