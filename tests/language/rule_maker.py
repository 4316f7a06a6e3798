"""Random well-typed lines, with names and text chosen to upset CLIPS."""

import random

ODD_NAMES = (
    *("test", "object", "nil", "TRUE", "FALSE", "_x", "__", "größe", "钢", "Ω1", "exists", "forall", "logical"),
    *("declare", "title", "self", "bind", "init", "delete", "USER", "is_a", "e5", "salience", "a" * 300, "kind"),
)
ODD_TEXT = (r"say \"no\"", r"back\\slash\\", "(assert (x))", "; ?x $?y", "nil", "", "°ü钢", r"\{not a value\}", "%n %s")
_TYPES = {"length": "in m", "time": "in s", "number": "is number", "truth": "is truth", "text": "is text"}
_TYPES |= {"piece": "is piece", "area": "is area", "state": "is state"}


class RuleMaker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.area, self.slots, self.table, self.eye, self.bit, self.force, self.word, self.state, *self.free = (
            self.random.sample(ODD_NAMES, len(ODD_NAMES))
        )
        self.events = self.random.sample(ODD_NAMES, 2)
        self.attributes = {kind: self.free.pop() for kind in _TYPES}
        self.variables = {}

    def line(self):
        field = self.attributes["length"]
        statements = [
            f'line "{self.pick(ODD_TEXT)}"',
            f"signal {self.bit} is bit\nsignal {self.force} in mm\nsignal {self.word} is text",
            f"states {self.state} -> done",
            f"area {self.area} from 0 m to 20 m:\n table {self.table}, driven by SPEED\n detector {self.eye} at 5 m",
            f"area {self.slots} with 3 slots, stepped by counter COUNT",
            *(f"attribute {name} {_TYPES[kind]}" for kind, name in self.attributes.items()),
            f"memory {field} of detector in m = 1 m",
            *(f"event {event} with {field} in m" for event in self.events),
            f'L1 rule feed:\n when FEED rises\n then create piece p named "{self.pick(ODD_TEXT)}"\n'
            f" and measure p as 2 m within 1 cm\n and place p in {self.area}, tail at 0 m within 1 cm\n"
            f" and set p.state to {self.state}\n and emit {self.events[0]} of p at {self.eye}\n and emit tick\n"
            f" and emit {self.events[1]} at {self.eye} with {field} = 1 m",
            "signal FEED is bit",
            "L3 rule finish:\n when FEED falls\n and piece p with age > 8 s\n then set p.state to done\n and end p",
            *(self.rule(name) for name in self.random.sample(ODD_NAMES, 3)),
        ]
        return "\n".join(statements)

    def rule(self, name):
        self.variables = {}
        trigger = self.pick(
            [
                lambda: f"{self.bit} {self.pick(['rises', 'is off for 1 s', 'changes', 'stalls for 1 s'])}",
                lambda: f"{self.force} falls below 2 m",
                lambda: f"{self.word} changes",
                lambda: f"signal of detector {self.declare('detector')} is on",
                lambda: f"piece {self.declare('piece')} enters area {self.declare('area')}",
                lambda: f"piece {self.declare('piece')} becomes {self.state}",
                lambda: f"{self.events[0]} of piece {self.declare('piece')} at {self.eye}",
                lambda: f"{self.events[1]} at detector {self.declare('detector')}",
            ]
        )()
        conditions = [self.condition() for _ in range(self.random.randrange(4))]
        actions = "\n and ".join(self.action() for _ in range(self.random.randrange(1, 4)))
        return "\n ".join([f"L{self.pick('123')} rule {name}:", f"when {trigger}", *conditions, f"then {actions}"])

    def declare(self, kind):
        name = self.pick([name for name in self.free if name not in self.variables])
        self.variables[name] = kind
        return name

    def condition(self):
        match self.random.randrange(8):
            case 0:
                value = self.value(kind := self.pick(list(_TYPES)))
                return f"let {self.declare(kind)} = {value}"
            case 1:
                return f"and piece {self.declare('piece')} in {self.area}, with {self.value('truth')}"
            case 2:
                name = self.declare("piece")
                kind = self.pick(list(_TYPES))
                test = f"{self.attributes[kind]} is {self.value(kind, 1)} and {self.value('truth')}"
                del self.variables[name]
                return f"and no piece {name} with {test}"
            case 3:
                kind = self.pick(list(_TYPES))
                return f"and piece {self.declare('piece')} with {self.attributes[kind]} is {self.value(kind, 1)}"
            case 4:
                return f"and the {self.pick(['least', 'greatest'])} {self.value('length')}"
            case 5:
                return self.pick([f"wait {self.value('time')}", f"and no tick within {self.value('time', 0)}"])
        return f"and {self.value('truth')}"

    def action(self):
        piece, kind = self.value("piece", 0), self.pick(list(_TYPES))
        return self.pick(
            [
                f"set {piece}.{self.attributes[kind]} to {self.value(kind)}",
                f"set {self.eye}.{self.attributes['length']} to {self.value('length')}",
                f"alarm {self.pick(ODD_NAMES)} on {self.pick([piece, self.eye, 'line'])}, advice {self.value('text')}",
                f"emit noted of {piece}",
                f"rename {piece} to {self.value('text')}",
                f"place {piece} in {self.slots} slot 1",
                *(f"hold {piece}", f"end {piece}", f"lift {piece}", "stop"),
            ]
        )

    def value(self, kind, depth=2):
        known = [name for name, its_kind in self.variables.items() if its_kind == kind]
        if known and self.random.random() < 0.4:
            return self.pick(known)
        if not depth or self.random.random() < 0.2:
            return self.pick(self.simple_values(kind))

        def of(kind):
            return self.value(kind, depth - 1)

        sort, other = self.pick(["length", "time", "number"]), self.pick(list(_TYPES))
        forms = {
            "truth": [
                lambda: f"({of(sort)} {self.pick(['<', '>=', 'is'])} {of(sort)})",
                lambda: f"({of('truth')} {self.pick(['and', 'or'])} {of('truth')})",
                lambda: f"(not {of('truth')})",
                lambda: f"({of(other)} {self.pick(['is', 'is not'])} {of(other)})",
                lambda: f"({of(other)} is known)",
                lambda: f"({of('length')} within 1 m of {self.eye})",
            ],
            "text": [lambda: '"' + self.pick(ODD_TEXT) + "{" + self.value("length", 0) + '}"'],
        }.get(kind, [])
        if kind in ("length", "time", "number"):
            forms += [
                lambda: f"({of(kind)} {self.pick('+-')} {of(kind)})",
                lambda: f"({of(kind)} {self.pick('*/')} {of('number')})",
                lambda: f"{self.pick(['min', 'max', 'hypot'])}({of(kind)}, -{of(kind)})",
            ]
        forms += [lambda: f"({of(kind)} if {of('truth')} else {of(kind)})"]
        forms += [lambda: f"{self.value('piece', 0)}.{self.attributes[kind]}"]
        return self.pick(forms)()

    def simple_values(self, kind):
        piece = self.pick([name for name, its_kind in self.variables.items() if its_kind == "piece"] or ["event.piece"])
        return {
            "length": ["1.5 m", "1e-7 mm", f"{piece}.head", self.force, f"peak({self.force}, 2 s)"],
            "time": ["0 s", "2 s", f"{piece}.age", "event.spread", f"{piece}.time_in({self.area})"],
            "number": ["0", "1e9", "50 %", f"{piece}.order", f"{piece}.slot"],
            "truth": [self.bit, f"({self.eye} is on)", f"{piece}.held", f"{piece}.at_stop"],
            "text": [f'"{self.pick(ODD_TEXT)}"', self.word, f"{piece}.name", "line.name"],
            "piece": [piece, f"{piece}.ahead"],
            "area": [self.area, f"{piece}.area", f"{self.eye}.area"],
            "state": [self.state, f"{piece}.state"],
        }[kind] + [f"{piece}.{self.attributes[kind]}"]

    def scan(self):
        return {
            self.bit: self.pick([True, False, None]),
            self.eye: self.pick([True, False]),
            self.force: self.pick([0, 5000, None]),
            self.word: self.pick([*ODD_TEXT, 'a"b', None]),
            "FEED": self.pick([True, False]),
            "SPEED": self.pick([1, 3, -1]),
        }
