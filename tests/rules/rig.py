"""A tiny plant with a tracker on it. A test moves the metal, spoils signals, and looks at what the tracker shows."""

from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from rules.floor import Floor, Metal

import passline
from passline import kb
from passline.dsl.compiler import compile_program
from passline.dsl.model import Area, Camera, Link, Saw, Transfer

SCANS_PER_S, SCANS_PER_FRAME = 50, 10
PIXELS_PER_M, LANE_PX = 40, 500

loaded = cache(passline.loads)


def line_without(text, rule):
    """What `switch off` gives, without parsing all the standard rules again."""
    line = loaded(text)
    if rule is None:
        return line
    program = replace(line.program, rules=[kept for kept in line.program.rules if kept.name != rule])
    return replace(line, program=program, compiled=compile_program(program, kb.PRELUDE.read_text(encoding="utf-8")))


class Rig:
    """Every signal is read each scan, or each `poll` seconds. Time passes only where a method says so."""

    def __init__(self, text, poll=None, without=None):
        self.tracker = passline.Tracker(line_without(text, without))
        plant = self.tracker.line.plant
        self.floor, self.equipment = Floor(plant), plant.equipment
        self.events = []
        self.linked = self.filming = True
        self.joins_boxes = False  # of pieces that touch
        self._scan, self._scans_per_poll = 100 * SCANS_PER_S, round(poll * SCANS_PER_S) if poll else 1
        self._forced, self._on_until, self._unsent = {}, {}, ()
        self._heartbeats = [link.heartbeat for link in plant.each(Link)]
        self._cameras = list(plant.each(Camera))
        self._sent = {}
        for transfer in plant.each(Transfer):
            if transfer.announcement:
                self._sent |= {name: 0 for name in (transfer.length, transfer.parts) if isinstance(name, str)}
                self._sent[transfer.announcement] = ""
        self._sent |= {area.counter: 0 for area in plant.each(Area) if area.counter}
        for machine in (*plant.each(Area), *plant.each(Transfer), *plant.each(Saw)):
            for level in filter(None, (machine.signal, getattr(machine, "load", None))):
                self._on_until[level] = 0
        self.wait(1)

    # Time

    @property
    def now(self):
        return self._scan / SCANS_PER_S

    def wait(self, seconds):
        for _ in range(round(seconds * SCANS_PER_S)):
            values = self._read() if self.linked and self._scan % self._scans_per_poll == 0 else None
            boxes = self._film() if self.filming and self._scan % SCANS_PER_FRAME == 0 else None
            self.events += self.tracker.step(self.now, values, boxes)
            self.floor.move(1 / SCANS_PER_S)
            self._scan += 1

    def roll(self, seconds, *drives, speed=1.0):
        """Turns those tables and stands, or all of them, and leaves them turning. The others stop."""
        self.floor.speeds = {name: speed * (name in drives or not drives) for name in self.floor.speeds}
        self.wait(seconds)

    def rest(self, seconds):
        self.roll(seconds, speed=0.0)

    def _read(self):
        pulses = {level.signal: 2 * level.threshold * (self._scan < end) for level, end in self._on_until.items()}
        heartbeats = dict.fromkeys(self._heartbeats, self._scan // SCANS_PER_S)
        values = heartbeats | self._sent | self.floor.signals() | pulses | self._forced
        for signal in self._unsent:
            del values[signal]
        return values

    def _film(self):
        return {camera.name: [box for lane in camera.lanes for box in self._boxes(lane)] for camera in self._cameras}

    def _boxes(self, lane):
        spans = []
        for piece in self.floor.pieces_in(lane.area):
            tail, head = max(piece.tail + piece.box_off_by, lane.start), min(piece.head + piece.box_off_by, lane.end)
            if head - tail > 0.2 and not piece.hidden:
                is_joined = self.joins_boxes and spans and spans[-1][0] - head < 0.01
                spans.append((tail, spans.pop()[1] if is_joined else head))
        return [(tail * PIXELS_PER_M, LANE_PX - 4, (head - tail) * PIXELS_PER_M, 8, 0.9) for tail, head in spans]

    # Machines. With `pulse=0` the signal is lost; `then` is how long to wait afterwards.

    def announce(self, name, length=2.0, parts=1, by="feed"):
        transfer = self.equipment[by]
        sent = {transfer.length: length, transfer.parts: parts, transfer.announcement: name}
        self._sent |= {signal: value for signal, value in sent.items() if isinstance(signal, str)}
        self.wait(0.1)

    def feed(self, name, length=2.0, parts=1, by="feed", pulse=1.0, then=2.0, off_by=0.0):
        """Announces a new piece and lands it."""
        self.announce(name, length, parts, by)
        self.floor.carry_over(self.equipment[by], Metal(name, length, parts), off_by)
        self.pulse(by, pulse, then)

    def transfer(self, name, pulse=1.0, then=2.0):
        self.floor.carry_over(self.equipment[name])
        self.pulse(name, pulse, then)

    def step(self, area, pulse=1.0, then=2.0):
        self.floor.step(self.equipment[area])
        if counter := self.equipment[area].counter:
            self._sent[counter] += 1
        self.pulse(area, pulse, then)

    def cut(self, saw="saw", then=1.0):
        """Takes 2 s."""
        machine = self.equipment[saw]
        self._on_until |= dict.fromkeys((machine.signal, machine.load), self._scan + 2 * SCANS_PER_S)
        self.wait(2)
        self.floor.cut(machine)
        self.wait(then)

    def pulse(self, machine, seconds=1.0, then=2.0):
        """Only the signal: nothing moves."""
        if level := self.equipment[machine].signal:
            self._on_until[level] = self._scan + round(seconds * SCANS_PER_S)
        self.wait(then)

    # Mishaps

    def lay(self, name, area, head, length=2.0):
        """A crane puts a piece down, and tells nobody."""
        self.floor.metal[name] = Metal(name, length, area=area, head=head)

    def lift(self, name):
        del self.floor.metal[name]

    def jam(self, name):
        self.floor.metal[name].jammed = True

    def free(self, name):
        self.floor.metal[name].jammed = False

    def stick(self, **signals):
        self._forced |= signals

    def mend(self, *signals):
        for signal in signals:
            del self._forced[signal]

    @contextmanager
    def stuck(self, **signals):
        self.stick(**signals)
        yield
        self.mend(*signals)

    def glitch(self, seconds, **signals):
        with self.stuck(**signals):
            self.wait(seconds)

    @contextmanager
    def unsent(self, *signals):
        """Their samples are lost, so the tracker keeps their last values."""
        self._unsent = signals
        yield
        self._unsent = ()

    @contextmanager
    def link_down(self):
        self.linked = False
        yield
        self.linked = True

    # What the tracker shows

    def __getitem__(self, name):
        assert self.names.count(name) == 1, f"{name} should be shown once, among {self.names}"
        return next(piece for piece in self.tracker.pieces if piece.name == name)

    @property
    def only_piece(self):
        assert len(self.names) == 1, f"one piece should be shown, not {self.names}"
        return self.tracker.pieces[0]

    @property
    def names(self):
        return sorted(piece.name for piece in self.tracker.pieces)

    @property
    def identities(self):
        return {piece.name: piece.identity for piece in self.tracker.pieces}

    @property
    def alarms(self):
        """Those that stand, as (kind, subject)."""
        return sorted(map(tuple, self.tracker.alarms))

    @property
    def raised(self):
        """Every alarm so far, cleared or not."""
        return [(event.detail["alarm"], event.subject) for event in self.events if event.kind == "alarm"]

    @property
    def fates(self):
        return {event.subject: event.detail["fate"] for event in self.events if event.kind == "ended"}

    def told(self, kind, subject=None):
        return [event for event in self.events if event.kind == kind and subject in (None, event.subject)]

    def errors(self, within=0.1):
        """Every way in which the names and places shown differ from the truth."""
        if self.names != sorted(self.floor.metal):
            return [f"{self.names} are shown, but {sorted(self.floor.metal)} are there"]
        return [
            f"{shown.name} is shown in {_place(shown.area, shown.slot, shown.tail_m, shown.head_m)}, but is in "
            + _place(true.area, true.slot, true.head and true.tail, true.head)
            for shown in self.tracker.pieces
            if not _is_in_place(shown, true := self.floor.metal[shown.name], within)
        ]


def _is_in_place(shown, true, within):
    if (shown.area, shown.slot) != (true.area, true.slot):
        return False
    return true.head is None or max(abs(shown.head_m - true.head), abs(shown.tail_m - true.tail)) <= within


def _place(area, slot, tail, head):
    return f"{area} slot {slot}" if head is None else f"{area} from {tail:.2f} m to {head:.2f} m"
