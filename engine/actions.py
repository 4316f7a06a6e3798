"""The language's actions: the only code that changes a piece or raises an alarm. Each records what it did."""

from typing import Any

from passline.dsl.program import Action
from passline.engine import backtracking, placing, pools
from passline.engine.motion import fixes
from passline.engine.motion.body import Body
from passline.engine.motion.track import Track
from passline.engine.sightings import Sighting
from passline.engine.things import Area, Caster, Event, Piece, Saw, Stand, Standing, Thing
from passline.engine.world import World
from passline.fusion.reckoning import HEAD, TAIL

_END_NAMES = ("head", "tail")
_TRAVELS_WITH_NAME = ("name", "parent", "order", "parts", "cuts", "nominal_length")
# The arguments of each action that may be unknown. Given any other unknown, an action does nothing.
OPTIONAL = {"create": (0,), "cut": (2,), "end": (1,), "set": (1,), "alarm": (1,), "emit": range(1000)}


class ActionError(Exception):
    """An action that makes no sense for the things it was given."""


def plain(value: Any) -> Any:
    if isinstance(value, Sighting):
        return value.for_trace()
    return value.name if isinstance(value, Thing) else value


class Actions:
    """A method for each action. `event` is the one being handled: actions are dated to it, not to now."""

    event: Event
    action: Action

    def __init__(self, world: World) -> None:
        self.world = world

    def emit(self, piece: Piece | None, at: Thing | None, *values: Any) -> None:
        world, words, event = self.world, self.action.words, self.event
        name, fields = words[0], dict(zip(words[1:], values)) if values else {}  # noqa: B905 - the keyword is slow
        time, spread = fields.pop("time", None), fields.pop("spread", None)
        if time is None:
            time, spread = event.time, event.spread if spread is None else spread
        now = world.clock.now
        world.emit(Event(name, piece, at, time if time < now else now, spread or 0.0, fields, world.firing))
        if piece and isinstance(at, Caster) and name in pools.TOLD:
            world.record(name, piece, at=at.name, **pools.for_robot(fields, time))
        elif self.action.span and not self.action.span.source.standard and name != "proposal":
            detail = {field: plain(value) for field, value in fields.items()}
            world.record("emitted", piece or at or world.line, event=name, at=plain(at), values=detail)

    def set(self, thing: Thing, value: Any) -> None:
        world, field = self.world, self.action.words[0]
        before = thing.fields[field]
        if value == before:
            return
        if field == "state" and isinstance(thing, Piece):
            world.occupy(thing, "state", value, self.event.time)
            world.record("state", thing, state=value, was=before)
            world.emit(Event("new_state", thing, None, self.event.time, 0.0, {"state": value}, world.firing))
            return
        world.store(thing, field, value)
        attribute = world.program.attributes.get(thing.KIND, {}).get(field)
        if attribute:
            value = value / attribute.scale if isinstance(value, float) else plain(value)
            world.record(
                "attribute" if attribute.exported else "note", thing, field=field, value=value, unit=attribute.unit
            )
        elif field == "identity":
            world.record("identity", thing, identity=value or "unknown", was=before or "unknown")
        elif field == "missing":
            world.record("missing" if value else "found", thing)
        else:
            world.record("note", thing, field=field, value=value, unit="")
        if field in ("missing", "adrift", "stalled") and isinstance(thing, Piece) and thing.body:
            world.track_of(thing).wake()
            placing.seat(world, thing, thing.body, world.clock.now)

    def hold(self, piece: Piece) -> None:
        if not piece.fields["held"]:
            self.world.store(piece, "held", True)
            self.world.record("held", piece)

    def release(self, piece: Piece) -> None:
        if piece.fields["held"]:
            self.world.store(piece, "held", False)
            self.world.record("released", piece)

    def alarm(self, subject: Thing, advice: str | None) -> None:
        kind, active = self.action.words[0], self.world.alarms.setdefault(subject, {})
        if kind not in active:
            active[kind] = Standing(subject.name, self.world.clock.now, self.world.firing.number, advice or "")
            self.world.record("alarm", subject, alarm=kind, advice=advice or "", **self._whereabouts(subject))

    def clear(self, subject: Thing) -> None:
        self._clear(subject, self.action.words[0])

    def _clear(self, subject: Thing, kind: str) -> None:
        if standing := self.world.alarms.get(subject, {}).pop(kind, None):
            self.world.record("cleared", subject, alarm=kind, raised_on=standing.raised_on)

    def _whereabouts(self, thing: Thing) -> dict[str, Any]:
        position_m, slot = thing.fields.get("position"), thing.fields.get("slot")
        if isinstance(thing, Piece) and thing.body:
            position_m = self._body(thing)[1].ends[HEAD]
        area = thing if isinstance(thing, Area) else thing.fields.get("area")
        return {"area": plain(area), "position_m": position_m, "slot": None if slot is None else int(slot)}

    def create(self, name: str | None) -> Piece:
        piece = self.world.new_piece(name, self.event.time)
        self.world.record("created", piece)
        return piece

    def cut(self, bar: Piece, saw: Saw, name: str | None) -> Piece:
        world, (_, body) = self.world, self._body(bar)
        position_m, kerf_m = saw.spec.position, saw.spec.kerf
        if (
            saw.fields["area"] is not bar.fields["area"]
            or not body.ends[TAIL] < position_m - kerf_m / 2 < body.ends[HEAD] - kerf_m
        ):
            raise ActionError(f"{bar.name} does not lie under {saw.name}")
        inherited = {field: bar.fields[field] for field in ("identity", "held", *dict(world.exported))}
        front = world.new_piece(name, self.event.time, parent=bar.name)
        for field, value in inherited.items():
            world.store(front, field, value)
        world.occupy(front, "state", bar.fields["state"], self.event.time)
        placing.split(world, bar, front, position_m - kerf_m / 2, position_m + kerf_m / 2, self.event.time)
        self._body(front)[1].blur(self.event.spread)
        believed = {"state": front.fields["state"], "identity": front.fields["identity"] or "unknown"}
        world.record("created", front, parent=bar.name, at=saw.name, **believed)
        world.record("cut", bar, child=front.name, at=saw.name)
        return front

    def rename(self, piece: Piece, name: str) -> None:
        before, piece.name = piece.name, name
        self.world.store(piece, "name", name)
        self.world.record("renamed", piece, was=before)

    def swap(self, one: Piece, other: Piece) -> None:
        """Each piece of metal takes the other's name, and what was known by that name."""
        for field in _TRAVELS_WITH_NAME:
            mine, theirs = one.fields[field], other.fields[field]
            self.world.store(one, field, theirs)
            self.world.store(other, field, mine)
        one.name, other.name = other.name, one.name
        one.queued_s, other.queued_s = other.queued_s, one.queued_s
        self.world.record("correction", one, field="name", was=other.name, value=one.name)
        self.world.record("correction", other, field="name", was=one.name, value=other.name)

    def end(self, piece: Piece, fate: str | None) -> None:
        world = self.world
        for kind in list(world.alarms.get(piece, ())):
            self._clear(piece, kind)
        world.alarms.pop(piece, None)
        placing.lift(world, piece, self.event.time)
        world.occupy(piece, "state", piece.fields["state"], self.event.time)
        world.store(piece, "fate", fate)
        world.store(piece, "missing", True)
        piece.ended = self.event.time
        world.ended.append(piece)
        world.record(
            "ended", piece, fate=fate, identity=piece.fields["identity"] or "unknown", held=piece.fields["held"]
        )

    def place_in_slot(self, piece: Piece, area: Area, slot: float) -> None:
        if area.spec.slots is None:
            raise ActionError(f"{area.name} has tables, not slots")
        placing.put_in_slot(self.world, piece, area, slot, self.event.time)
        self.world.record("moved", piece, **self._whereabouts(piece))

    def place_on_table(self, piece: Piece, area: Area, tail_m: float, within_m: float) -> None:
        if area.spec.slots is not None:
            raise ActionError(f"{area.name} has slots, not tables")
        body = placing.land(self.world, piece, area, tail_m, fixes.variance_within(within_m), self.event.time)
        body.blur(self.event.spread)
        self.world.record("moved", piece, **self._whereabouts(piece))

    def advance(self, area: Area, steps: float) -> None:
        if area.spec.slots is None:
            raise ActionError(f"{area.name} has tables, not slots")
        area.steps += steps
        area.stepped_at.extend([self.event.time] * min(int(steps), 8))
        for piece in area.pieces:
            self.world.store(piece, "slot", piece.fields["slot"] + steps)
            self.world.record("stepped", piece, slot=int(piece.fields["slot"]))

    def _body(self, piece: Piece) -> tuple[Track, Body]:
        if piece.body is None:
            raise ActionError(f"{piece.name} is not on a table")
        track = self.world.track_of(piece)
        self.world.stirred[self.world.settled(track)] = None
        piece.view = None
        return track, piece.body

    def measure(self, piece: Piece, length_m: float, within_m: float) -> None:
        """The end that was last seen stays where it is."""
        if length_m <= 0:
            raise ActionError(f"{piece.name} can't be {length_m:g} m long")
        piece.length_m, piece.length_m2, piece.view = length_m, fixes.variance_within(within_m), None
        if piece.body:
            track, body = self._body(piece)
            kept, other = (TAIL, HEAD) if body.last_seen == TAIL and not body.blocked else (HEAD, TAIL)
            body.filter().reset(other, piece.length_m2, like=kept)
            body.ends[other] = body.ends[kept] + (length_m if other == HEAD else -length_m)
            body.passed[other] = min(body.passed[other], sum(p <= body.ends[other] for p in track.detector_positions))
        self.world.record("measured", piece, length_m=length_m)

    def anchor(self, end: str, piece: Piece, position_m: float, within_m: float) -> None:
        self.anchor_to_fix(piece, fixes.Fix((self._look(end, position_m, within_m),)))

    def _look(self, end: str, position_m: float, within_m: float) -> fixes.Look:
        return fixes.Look(_END_NAMES.index(end), position_m, fixes.variance_within(within_m), self.event.time)

    def put(self, end: str, piece: Piece, position_m: float, within_m: float) -> None:
        self._put(piece, self._look(end, position_m, within_m))

    def anchor_to_fix(self, piece: Piece, fix: fixes.Fix) -> None:
        track, body = self._body(piece)
        for look in fix.looks:
            residual_m = fixes.anchor(track, body, look)
            self.world.record(
                "anchored", piece, end=_END_NAMES[look.end], position_m=look.position_m, residual_m=residual_m
            )

    def put_to_fix(self, piece: Piece, fix: fixes.Fix) -> None:
        for look in fix.looks[:1]:
            self._put(piece, look)

    def _put(self, piece: Piece, look: fixes.Look) -> None:
        was_m = look.position_m - fixes.put(*self._body(piece), look)
        self.world.record("correction", piece, field=_END_NAMES[look.end], was=was_m, value=look.position_m)

    def lift(self, piece: Piece) -> None:
        if piece.fields["area"]:
            placing.lift(self.world, piece, self.event.time)
            self.world.record("lifted", piece)

    def loosen(self, piece: Piece, within_m: float) -> None:
        self._body(piece)[1].add_noise(fixes.variance_within(within_m))
        self.world.record("loosened", piece, within_m=within_m)

    def grip(self, piece: Piece, stand: Stand) -> None:
        track, body = self._body(piece)
        if stand not in track.stands:
            raise ActionError(f"{piece.name} is not in the same area as {stand.name}")
        if all(grip.stand is not stand for grip in body.grips):
            track.grip(body, stand)
            placing.seat(self.world, piece, body, self.event.time)
            self.world.record("gripped", piece, stand=stand.name)

    def free(self, piece: Piece) -> None:
        track, body = self._body(piece)
        if body.grips:
            self.world.record("freed", piece, stand=body.grips[0].stand.name)
            track.free(body)
            placing.seat(self.world, piece, body, self.event.time)

    def branch(self, piece: Piece) -> None:
        piece.branch = backtracking.snapshot(self.world, piece)
        self.world.store(piece, "branched", True)
        self.world.record("branched", piece)

    def settle(self, piece: Piece) -> None:
        if piece.branch:
            piece.branch = None
            if piece.body and piece.body.goal is None:
                piece.body.seen = tuple(piece.body.ends)
            self.world.store(piece, "branched", False)
            self.world.record("settled", piece)

    def rewind(self, piece: Piece) -> None:
        self._go_back(piece, piece.branch)

    def recall(self, piece: Piece) -> None:
        self._go_back(piece, piece.earlier_branch)

    def _go_back(self, piece: Piece, saved: backtracking.Snapshot | None) -> None:
        if saved:
            before = {field: plain(piece.fields[field]) for field in ("area", "slot", "state")}
            backtracking.rewind(self.world, piece, saved)
            self.world.record("rewound", piece, to=saved.time)
            for field, was in before.items():
                if (value := plain(piece.fields[field])) != was:
                    self.world.record("correction", piece, field=field, was=was, value=value)

    def distrust(self) -> None:
        if self.world.trust.lost_at is None:
            self.world.trust.lost_at = self.event.time
            for track in self.world.tracks.values():
                for odometer in track.odometers.values():
                    odometer.blind_since = self.event.time

    def trust(self) -> None:
        world = self.world
        if world.trust.lost_at is not None:
            world.trust.gap = (world.trust.lost_at, world.clock.now + world.program.plant.scan_s / 2)
            world.trust.lost_at = None
            for track in world.tracks.values():
                for odometer in track.odometers.values():
                    odometer.trust_again(world.clock.now)
                for body in track.bodies:
                    body.sightings = {}  # the travel since an end was seen is a guess, and measures no length
                track.wake()
