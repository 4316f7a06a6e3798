"""What a PLC is told: the values that a `write` table may ask for, and how they are kept up to date."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from passline.dsl.diagnostics import suggest
from passline.dsl.model import Area, Detector, Saw, Stand
from passline.dsl.program import Program
from passline.engine.views import Piece
from passline.events import Event
from passline.perception.protocols.connection import UNSURE, Writes, Written
from passline.perception.signals.spec import Kind

WRAP = 32_768  # counts fit any PLC's INT

_PIECE_FIELDS: dict[str, Kind] = {
    **{"name": "text", "likely_name": "text", "state": "text", "identity": "text"},
    **{"held": "bit", "confirmed": "bit"},
}
_SKIM_FIELDS: dict[str, Kind] = dict.fromkeys(
    ("x_mm", "y_mm", "width_mm", "height_mm", "inset_mm", "speed_mm_s", "mould", "target"), "number"
)
_FORMS = re.compile(r"(\w+) (?:at (\w+)|in (\w+) slot (\d{1,5})|of (\w+))")


@dataclass(frozen=True)
class Heartbeat:
    kind: Kind = "number"


@dataclass(frozen=True)
class OfPiece:
    """A field of the piece that is in a slot, or over a position."""

    field: str
    kind: Kind
    area: str
    slot: int | None = None
    position_m: float | None = None

    def value(self, pieces: Iterable[Piece]) -> Written:
        found = [piece for piece in pieces if piece.area == self.area and self._is_here(piece)]
        if len(found) != 1 and self.kind == "text":
            return UNSURE if found else ""
        if len(found) != 1:
            return self.field == "held" and any(piece.held for piece in found)
        (piece,) = found
        if self.field == "name" and piece.identity != "confirmed":
            return UNSURE
        derived = {"likely_name": piece.name, "confirmed": piece.identity == "confirmed"}
        return _written(derived[self.field] if self.field in derived else getattr(piece, self.field), self.kind)

    def _is_here(self, piece: Piece) -> bool:
        if self.position_m is None or piece.tail_m is None or piece.head_m is None:
            return self.slot is not None and piece.slot == self.slot
        return piece.tail_m <= self.position_m <= piece.head_m


@dataclass(frozen=True)
class OfEvent:
    field: str
    kind: Kind
    event: str

    def value(self, event: Event, now: float) -> Written:
        values = event.detail["values"] if event.kind == "emitted" else event.detail
        age_s = now - event.detail.get("time", event.time)
        common = {"sequence": event.sequence % WRAP, "subject": event.subject, "age_s": age_s}
        return _written(common[self.field] if self.field in common else values.get(self.field), self.kind)


Wish = Heartbeat | OfPiece | OfEvent


def read_wish(text: str, program: Program) -> Wish:
    """Raises ValueError."""
    if text == "heartbeat":
        return Heartbeat()
    if not (match := _FORMS.fullmatch(" ".join(text.split()))):
        raise ValueError("write `heartbeat`, or one like `name at HMD1`, `name in furnace slot 3` or `x_mm of skim`")
    field, machine, area, slot, event = match.groups()
    if event:
        return OfEvent(field, _chosen(field, "value", _event_fields(event, program)), event)
    kind, equipment = _chosen(field, "field of a piece", _PIECE_FIELDS), program.plant.equipment
    if machine:
        placed = {name: each for name, each in equipment.items() if isinstance(each, Detector | Stand | Saw)}
        found = _chosen(machine, "detector, stand or saw", placed)
        return OfPiece(field, kind, found.area, position_m=found.position)
    slots = _chosen(area, "area of slots", {each.name: each.slots for each in program.plant.each(Area) if each.slots})
    if int(slot) >= slots:
        raise ValueError(f"the slots of {area} are 0 to {slots - 1}")
    return OfPiece(field, kind, area, slot=int(slot))


def _event_fields(event: str, program: Program) -> dict[str, Kind]:
    own = [action for rule in program.rules if not rule.span.source.standard for action in rule.actions]
    emitted = {action.words[0]: program.events[action.words[0]] for action in own if action.name == "emit"}
    kinds: dict[str, Kind] = {"number": "number", "truth": "bit"}
    known = {name: {f: kinds.get(of.name, "text") for f, of in fields.items()} for name, fields in emitted.items()}
    fields = _chosen(event, "published event", known | {"skim": _SKIM_FIELDS})
    return {**fields, "subject": "text", "age_s": "number", "sequence": "number"}


def _chosen(name: str, what: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        hint = suggest(name, known) or f"choose from {', '.join(list(known)[:12]) or 'none on this line'}"
        raise ValueError(f"there is no {what} called {name}: {hint}")
    return known[name]


def _written(value: Any, kind: Kind) -> Written:
    if kind == "text":
        return "" if value is None else str(value)
    return float("nan") if value is None else float(value)


class WriteBack:
    """One PLC's wishes. The heartbeat goes after all other levels, and an event's sequence after its other values."""

    def __init__(self, wishes: Mapping[str, Wish]) -> None:
        self._of_pieces = {address: wish for address, wish in wishes.items() if isinstance(wish, OfPiece)}
        self._heartbeats = [address for address, wish in wishes.items() if isinstance(wish, Heartbeat)]
        self._of_events = [(address, wish) for address, wish in wishes.items() if isinstance(wish, OfEvent)]
        sequences = [address for address, wish in self._of_events if wish.field == "sequence"]
        self.writes = Writes({address: wish.kind for address, wish in wishes.items()}, {*sequences, *self._heartbeats})
        self.needs_pieces = bool(self._of_pieces)

    def show(self, pieces: Sequence[Piece]) -> None:
        levels = {address: wish.value(pieces) for address, wish in self._of_pieces.items()}
        self.writes.levels = levels | dict.fromkeys(self._heartbeats, int(time.monotonic()) % WRAP)

    def tell(self, event: Event, now: float, excused_s: float) -> None:
        """An event may be old already, as after a full disk. Any can be `excused_s` late, from waiting for inputs."""
        name = event.detail["event"] if event.kind == "emitted" else event.kind
        if message := {address: wish.value(event, now) for address, wish in self._of_events if wish.event == name}:
            self.writes.send(message, age_s=max(0.0, now - event.time - excused_s))
