"""The steps of a test that work a machine. Each method is the step of that kind in grammar.lark."""

from collections import Counter

from passline.dsl.diagnostics import Problem, UnknownName
from passline.dsl.model import Area, Caster, Level, Saw, Transfer
from passline.dsl.options import Options
from passline.dsl.syntax import Node
from passline.testing.floor import USUAL_LENGTH_M, Impossible, Metal
from passline.testing.rig import CASTER_PULSE_S, Rig
from passline.testing.terms import Terms

_USUAL_PULSE_S = 1.0
_SETTLING_S = 1.0  # after a pulse, so that the rules have decided by the next step
_ANNOUNCING_S = 0.1
_SIGNALLING = ("no_signal", "lasting", "taking")


class Machines:
    def __init__(self, rig: Rig, terms: Terms) -> None:
        self.rig, self.floor, self.plant, self.terms = rig, rig.floor, rig.plant, terms
        self._fed: Counter[str] = Counter()

    def announce(self, name: Node, manners: Node) -> None:
        options = _options(manners, "announce", "by", "length", "parts")
        transfer = self._way_in(options)
        if not transfer.announcement:
            raise Impossible(f"no signal names the pieces of {transfer.name}")
        self._announce(transfer, self.terms.text(name), options)

    def feed(self, name: Node, manners: Node) -> None:
        options = _options(manners, "feed", "by", "length", "parts", "off_by", *_SIGNALLING)
        transfer = self._way_in(options)
        self._fed[transfer.name] += 1
        running_name = f"{transfer.prefix or transfer.name}-{self._fed[transfer.name]}"
        piece = self._announce(transfer, self.terms.text(name) if name else running_name, options)
        self.floor.add(piece)
        self._land(piece, transfer, options)

    def _way_in(self, options: Options) -> Transfer:
        ways = {way.name: way for way in self.plant.each(Transfer) if way.source is None}
        if by := options.get("by"):
            if self.terms.name(by[0]) not in ways:
                raise UnknownName(by[0].span, "transfer onto the line", ways)
            return ways[self.terms.name(by[0])]
        if not ways:
            raise Impossible("no transfer brings pieces onto this line")
        return next(iter(ways.values()))

    def _announce(self, transfer: Transfer, name: str, options: Options) -> Metal:
        length, parts = options.get("length"), options.get("parts")
        usual_m = transfer.length if isinstance(transfer.length, float) else USUAL_LENGTH_M
        usual_parts = int(transfer.parts) if isinstance(transfer.parts, float) else 1
        piece = Metal(name, self.terms.metres(length[0]) if length else usual_m)
        piece.parts = self.terms.whole(parts[0]) if parts else usual_parts
        if length and piece.length_m <= 0:
            raise Problem(length.span, "this must be above zero")
        for signal, amount in ((transfer.length, piece.length_m), (transfer.parts, piece.parts)):
            if isinstance(signal, str):
                self.rig.give(signal, amount / self.plant.signals[signal].scale)
        if transfer.announcement:
            self.rig.give(transfer.announcement, name)
        self.rig.wait(_ANNOUNCING_S)
        return piece

    def carry(self, name: Node, manners: Node) -> None:
        transfer = self.terms.equipment(name, Transfer)
        if transfer.source is None:
            raise Problem(name.span, f"{transfer.name} brings new pieces", f'write `feed "A" by {transfer.name}`')
        self._land(self.floor.waiting_for(transfer), transfer, _options(manners, "transfer", "off_by", *_SIGNALLING))

    def _land(self, piece: Metal, transfer: Transfer, options: Options) -> None:
        off = options.get("off_by")
        self.floor.land(piece, transfer, self.terms.metres(off[0]) if off else 0.0)
        self._tell(options, transfer.pulse or _USUAL_PULSE_S, transfer.signal)

    def step_slots(self, name: Node, manners: Node) -> None:
        area, options = self.terms.equipment(name, Area), _options(manners, "step", *_SIGNALLING)
        if area.slots is None:
            raise Problem(name.span, f"{area.name} has tables, not slots")
        self.floor.step(area)
        if "no_signal" not in options:
            self.rig.count_step(area)
        self._tell(options, area.pulse or _USUAL_PULSE_S, area.signal)

    def cut(self, name: Node, manners: Node) -> None:
        saw, options = self.terms.equipment(name, Saw), _options(manners, "cut", "no_signal", "lasting")
        lasting_s = self._seconds(options, "lasting", saw.shortest_cut + _USUAL_PULSE_S)
        for level in () if "no_signal" in options else (saw.signal, saw.load):
            self.rig.pulse(level, lasting_s)
        self.rig.wait(lasting_s)
        self.floor.cut(saw)
        self.rig.wait(2 * _SETTLING_S)

    def pour(self, name: Node, manners: Node) -> None:
        options = _options(manners, "pour", "by", "no_signal")
        by = options.get("by")
        caster = self.terms.equipment(by[0], Caster) if by else next(self.plant.each(Caster), None)
        if caster is None:
            raise Impossible("this line has no caster")
        self.rig.chains[caster.name].pour(self.terms.text(name))
        self.rig.pulse(None if "no_signal" in options else caster.pour, CASTER_PULSE_S)

    def pulse(self, name: Node, manners: Node) -> None:
        item = self.terms.one_of(name, Transfer | Area | Saw, "transfer, area or saw")
        if not item.signal:
            raise Problem(name.span, f"{item.name} has no signal that pulses")
        usual_s = item.shortest_cut + _USUAL_PULSE_S if isinstance(item, Saw) else item.pulse or _USUAL_PULSE_S
        self._tell(_options(manners, "pulse", "lasting", "taking"), usual_s, item.signal)

    def _tell(self, options: Options, usual_s: float, level: Level | None) -> None:
        lasting_s = self._seconds(options, "lasting", usual_s)
        if "no_signal" not in options:
            self.rig.pulse(level, lasting_s)
        self.rig.wait(self._seconds(options, "taking", max(usual_s, lasting_s) + _SETTLING_S))

    def _seconds(self, options: Options, kind: str, usual_s: float) -> float:
        written = options.get(kind)
        return self.terms.seconds(written[0]) if written else usual_s


def _options(manners: Node, step: str, *allowed: str) -> Options:
    for manner in manners:
        if manner.kind not in allowed:
            raise Problem(manner.span, f"this does not go with `{step}`", "take it out")
    return Options(manners, manners)
