"""The right-hand side of a CLIPS rule, on which each variable is bound just before it is first needed."""

import re

_VARIABLE = re.compile(r"\?[^\s()]+")


class RightSide:
    def __init__(self) -> None:
        self.computed: set[str] = set()  # the variables that the left-hand side can't know
        self._unbound: dict[str, str] = {}  # each comes after those that its value uses
        self._lines: list[str] = []
        self._open_ifs = 0

    def alias(self, variable: str, other: str) -> None:
        """Another name for a variable of the left-hand side."""
        self._unbound[variable] = other

    def let(self, variable: str, value: str) -> None:
        self._unbound[variable] = value
        self.computed.add(variable)

    def is_needed_for(self, text: str) -> bool:
        return not self.computed.isdisjoint(_VARIABLE.findall(text))

    def add(self, text: str) -> None:
        wanted, bindings = set(_VARIABLE.findall(text)), []
        for variable in reversed(list(self._unbound)):
            if variable in wanted:
                value = self._unbound.pop(variable)
                wanted.update(_VARIABLE.findall(value))
                bindings.append(f"(bind {variable} {value})")
        self._lines += [*reversed(bindings), text]

    def go_on_if(self, test: str) -> None:
        self.add(f"(if {test} then")
        self._open_ifs += 1

    def finish(self, ending: str) -> list[str]:
        """Its lines, the last of which closes the rule."""
        self.add(ending + ")" * self._open_ifs + ")")
        return self._lines
