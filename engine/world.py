"""Everything that the tracker believes: signals, equipment and pieces."""

from collections import deque
from collections.abc import Container
from typing import TYPE_CHECKING, Any, TypeVar

from passline.dsl.model import Level
from passline.dsl.program import Program
from passline.dsl.values import kind_of
from passline.dsl.vocabulary import EQUIPMENT_KINDS, FIELDS, PIECE, TRUTH
from passline.engine import views
from passline.engine.cameras import CameraWatch
from passline.engine.clock import Clock
from passline.engine.motion.body import Body
from passline.engine.motion.odometer import Odometer
from passline.engine.motion.track import Track
from passline.engine.pools import Chain
from passline.engine.signals import Channel, Peaks, Trust
from passline.engine.things import (
    MACHINES,
    Area,
    Caster,
    Event,
    Line,
    Machine,
    Outage,
    Piece,
    Stand,
    Standing,
    Table,
    Thing,
)
from passline.engine.trace import Change, Firing, Trace, new_tuple

if TYPE_CHECKING:
    from passline.engine.bridge import Bridge

_DEPARTED_KEPT = 500

M = TypeVar("M", bound=Machine[Any])


class World:
    bridge: "Bridge"
    firing: Firing  # the one whose actions are being carried out, or else the last

    def __init__(self, program: Program, heard: Container[str]) -> None:
        self.program, self.heard = program, heard
        self.clock, self.trust, self.trace = Clock(), Trust(), Trace()
        self.channels = {name: Channel(signal, program.plant.scan_s) for name, signal in program.plant.signals.items()}
        self.peaks: dict[str, Peaks] = {}
        self.pasts: dict[str, object] = {}  # for the other functions of a signal's past; each key ends in its name
        self.equipment = {name: MACHINES[kind_of(spec).name](spec) for name, spec in program.plant.equipment.items()}
        for machine in self.equipment.values():
            machine.fields = self.first_fields(machine.KIND) | self._declared_fields(machine)
        self.line = Line(program.plant.name, "line")
        self.line.fields = self.first_fields("line") | {"name": program.plant.name}
        self.areas = self.machines(Area)
        self.tracks = {area: Track(self, area) for area in self.areas if area.spec.slots is None}
        self.pieces: dict[int, Piece] = {}
        self.ended: list[Piece] = []  # they stay in CLIPS until the rules have finished with this instant
        self.left: list[views.Piece] = []  # as they were when they ended, until the caller takes them
        self.departed: deque[tuple[int, str, str]] = deque(maxlen=_DEPARTED_KEPT)  # parts: key, name and parent
        self.alarms: dict[Thing, dict[str, Standing]] = {}  # by subject and kind
        self.shelved: dict[tuple[Thing, str], float] = {}  # until when, even if it is cleared and raised again
        self.outages: dict[str, Outage] = {}
        self.queue: deque[Event] = deque()
        self.stirred: dict[Track, None] = {}
        self.depth = self.edges_fitted = 0
        self.watch = CameraWatch(self)
        self.chains = {caster: Chain(self, caster) for caster in self.machines(Caster)}
        attributes = program.attributes.get("piece", {})
        self.exported = [(name, attribute.scale) for name, attribute in attributes.items() if attribute.exported]
        self._references: dict[Piece, dict[tuple[Thing, str], None]] = {}
        self.last_serial = 0

    def machines(self, kind: type[M], area: Area | None = None) -> list[M]:
        return [m for m in self.equipment.values() if isinstance(m, kind) and area in (None, m.fields.get("area"))]

    def first_fields(self, kind: str) -> dict[str, Any]:
        built_in = {name: False if of_type == TRUTH else None for name, of_type in FIELDS[kind].items()}
        return built_in | {name: added.initial for name, added in self.program.attributes.get(kind, {}).items()}

    def _declared_fields(self, machine: Machine[Any]) -> dict[str, Any]:
        fields = {name: getattr(machine.spec, name) for name in FIELDS[machine.KIND] if hasattr(machine.spec, name)}
        for name, value in fields.items():
            if FIELDS[machine.KIND][name].name in EQUIPMENT_KINDS and value:
                fields[name] = self.equipment[value]
            elif type(value) is int:
                fields[name] = float(value)
        return fields

    def serial(self) -> int:
        self.last_serial += 1
        return self.last_serial

    def emit(self, event: Event) -> None:
        if event.name in self.heard:
            event.depth = self.depth + 1
            self.queue.append(event)

    def record(self, kind: str, subject: Thing, /, **detail: Any) -> None:
        key = subject.key if type(subject) is Piece else None
        self.trace.record(self.firing, new_tuple(Change, (kind, key, subject.name, detail)))

    def store(self, thing: Thing, field: str, value: Any) -> None:
        before = thing.fields[field]
        if value == before:
            return
        if type(before) is Piece:
            self._references[before].pop((thing, field), None)
        if type(value) is Piece:
            self._references[value][thing, field] = None
        thing.fields[field] = value
        self.bridge.store(thing, field, value)
        if type(thing) is Piece:
            thing.view = None

    def new_piece(self, name: str | None, time: float, **fields: Any) -> Piece:
        key = self.serial()
        piece = self.pieces[key] = Piece(key, name or f"unknown-{key}", time)
        piece.fields = self.first_fields(PIECE.name) | {"name": piece.name, "order": float(key), "cuts": 0.0, **fields}
        self._references[piece] = {}
        self.bridge.add([piece])
        return piece

    def connect(self, bridge: "Bridge") -> None:
        """Tells new rules of all that there is."""
        things = [self.line, *self.equipment.values(), *self.pieces.values()]
        for piece in self.pieces.values():
            self._references.setdefault(piece, {})
        for thing in things:
            for field, value in thing.fields.items():
                if isinstance(value, Piece):
                    self._references[value][thing, field] = None
        self.bridge = bridge
        bridge.add(things)

    def forget_ended(self) -> None:
        while self.ended:
            piece = self.ended.pop()
            self.left.append(views.view_of(self, piece))
            if piece.fields["parent"]:
                self.departed.append((piece.key, piece.name, piece.fields["parent"]))
            for field, value in piece.fields.items():
                if isinstance(value, Piece):
                    self.store(piece, field, None)
            for thing, field in list(self._references[piece]):
                self.store(thing, field, None)
            del self._references[piece], self.pieces[piece.key]
            self.bridge.remove(piece)

    def occupy(self, piece: Piece, field: str, place: object, time: float) -> None:
        """Changes a piece's area, table, stand or state, and keeps count of the time spent in each."""
        if (left := piece.fields[field]) is not None:
            piece.spent_s[left] = piece.spent_s.get(left, 0.0) + max(0.0, time - piece.entered.pop(left, time))
        if place is not None:
            piece.entered[place] = time
        self.store(piece, field, place)

    def cross_to(self, piece: Piece, table: Table | None, cause: Firing | None = None) -> None:
        now = self.clock.now
        if left := piece.fields["table"]:
            self.emit(Event("exit", piece, left, now, cause=cause))
        self.occupy(piece, "table", table, now)
        if table:
            self.emit(Event("entry", piece, table, now, cause=cause))

    def track_of(self, piece: Piece) -> Track:
        return self.tracks[piece.fields["area"]]

    def settled(self, track: Track) -> Track:
        if track.settled_at != self.clock.now:
            track.settle()
        return track

    def body_of(self, piece: Piece) -> Body | None:
        """As it is now."""
        if piece.body and (track := self.tracks[piece.fields["area"]]).settled_at != self.clock.now:
            track.settle()
        return piece.body

    def drive_of(self, machine: Thing) -> Odometer:
        track = self.tracks[machine.fields["area"]]
        return (
            track.odometers[machine]
            if isinstance(machine, Table | Stand)
            else track.drive_at(machine.fields["position"])
        )

    def is_on(self, level: Level | None) -> bool | None:
        return self.channels[level.signal].is_on(level) if level and self.trust.lost_at is None else None

    def reading(self, signal: str) -> Any:
        channel = self.channels[signal]
        is_stale = self.trust.lost_at is not None and channel.changed_at <= self.trust.lost_at
        return None if is_stale and channel.signal.kind != "text" else channel.reading(channel.value)
