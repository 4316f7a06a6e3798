"""The steps of a test for time, drives and signals. Each method is the step of that kind in grammar.lark."""

from passline.dsl.diagnostics import Problem, UnknownName
from passline.dsl.model import Camera, Detector, Link, Stand
from passline.dsl.syntax import Node
from passline.dsl.values import signal_type
from passline.dsl.vocabulary import NUMBER, SPEED, TRUTH
from passline.engine.signals import Value
from passline.testing.floor import Driven, Impossible
from passline.testing.rig import Rig
from passline.testing.terms import Terms

USUAL_SPEED = 1.0  # m/s


class Steps:
    def __init__(self, rig: Rig, terms: Terms) -> None:
        self.rig, self.floor, self.plant, self.terms = rig, rig.floor, rig.plant, terms

    # Time and drives

    def wait(self, duration: Node) -> None:
        self.rig.wait(self.terms.seconds(duration))

    def run(self, names: Node, speed: Node, duration: Node) -> None:
        drives = [self.terms.one_of(name, Driven, "table, stand or caster").name for name in names]
        self._stop_all()
        for name in drives or self.rig.drives:
            self.rig.turn(name, self.terms.known(speed, SPEED) if speed else USUAL_SPEED)
        self.wait(duration)

    def rest(self, duration: Node) -> None:
        self._stop_all()
        self.wait(duration)

    def _stop_all(self) -> None:
        for name in self.rig.drives:
            self.rig.turn(name, 0.0)

    def slip(self, share: Node) -> None:
        self.floor.slip = self.terms.known(share, NUMBER)

    def elongate(self, factor: Node, stand: Node) -> None:
        if (elongation := self.terms.known(factor, NUMBER)) < 1:
            raise Problem(factor.span, "elongation is length after over length before, so 1 or more")
        self.floor.elongations[self.terms.equipment(stand, Stand).name] = elongation

    # Signals

    def assign(self, assignments: Node, duration: Node) -> None:
        self._set(assignments, duration, is_forced=False)

    def force(self, assignments: Node, duration: Node) -> None:
        self._set(assignments, duration, is_forced=True)

    def _set(self, assignments: Node, duration: Node, is_forced: bool) -> None:
        rig, values = self.rig, dict(self._assignment(*assignment) for assignment in assignments)
        given, forced = rig.given.copy(), rig.forced.copy()
        for signal, value in values.items():
            if is_forced or signal in rig.sensed:
                rig.forced[signal] = value
            else:
                rig.forced.pop(signal, None)
                rig.given.pop(signal, None)  # so that those of one scan are sent in the order written
                rig.give(signal, value)
        if duration:
            self.wait(duration)
            rig.forced = forced
            for signal in values.keys() - rig.sensed:
                rig.give(signal, given.get(signal))

    def _assignment(self, name: Node, written: Node) -> tuple[str, Value]:
        """A detector is on when it is covered, whatever its polarity."""
        item = self.plant.equipment.get(self.terms.name(name))
        signal = self.plant.signals[self._signal(name)]
        wanted = signal_type(signal)
        if isinstance(item, Detector) and (item.name != signal.name or written.text in ("on", "off")):
            wanted = TRUTH
        is_switch = wanted == TRUTH and written.text in ("on", "off")
        value = written.text == "on" if is_switch else self.terms.fixed(written, wanted).value
        if isinstance(value, bool):
            return signal.name, self.rig.value_at(item.signal, value) if isinstance(item, Detector) else float(value)
        return signal.name, value / signal.scale if isinstance(value, float) else value

    def _signal(self, name: Node) -> str:
        if isinstance(item := self.plant.equipment.get(self.terms.name(name)), Detector):
            return item.signal.signal
        if name.text not in self.plant.signals:
            raise UnknownName(name.span, "signal", self.plant.signals)
        return name.text

    def _sources(self, names: Node) -> set[str]:
        """A link stands for every signal."""
        found: set[str] = set()
        for name in names:
            item = self.plant.equipment.get(self.terms.name(name))
            if isinstance(item, Link):
                found.update(self.plant.signals)
            else:
                found.add(item.name if isinstance(item, Camera) else self._signal(name))
        return found

    def lose(self, names: Node) -> None:
        self.rig.lose(sorted(self._sources(names)))

    def without(self, names: Node) -> None:
        if self.rig.scan:
            raise Impossible("this is said before any time has passed")
        self.rig.do_without(self._sources(names))

    def mend(self, names: Node) -> None:
        self.rig.lost -= self._sources(names)
        for name in names:
            if not isinstance(self.plant.equipment.get(self.terms.name(name)), Link | Camera):
                self.rig.forced.pop(self._signal(name), None)

    def poll(self, period: Node) -> None:
        self.rig.poll_every(self.terms.seconds(period))
