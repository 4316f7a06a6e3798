"""The one module that touches clipspy.

It uses clipspy's binding of the CLIPS C interface rather than the wrappers above that, which cost three times as much
for each value that crosses and keep every fact that they wrap for ever. No value is ever pasted into CLIPS text.
Numbers cross as floats, things as instance names, and any other object as an integer ticket.
"""

import weakref
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from clips._clips import ffi, lib
from clips.common import CLIPSType
from clips.values import ANY_TYPE_BITS

from passline.dsl.clips_terms import function_name, slot_name
from passline.dsl.compiler import Compiled
from passline.engine.things import MACHINES, Line, Piece, Thing

Report = tuple[int, list[Any]]  # a stage that fired, and the values that it sent
Call = Callable[[int, list[Any]], Any]

_FLOAT, _INTEGER = int(CLIPSType.FLOAT), int(CLIPSType.INTEGER)
_FIXED_KINDS = frozenset((type(None), bool, Piece, Line, *MACHINES.values()))
_CALLBACK = "void(Environment *, UDFContext *, UDFValue *)"
_ANY_NUMBER_OF_ARGUMENTS = 65535
_MADE = ""  # in `Thing.stored`, for the making of its instance
# Looked up once, since they are used for every value that crosses.
_reset, _append, _run, _NO_ERROR = lib.FCBReset, lib.FCBAppend, lib.FCBCall, lib.FCBE_NO_ERROR
_create_float, _put_slot, _modify = lib.CreateFloat, lib.IMPutSlot, lib.IMModify
_count_arguments, _next_argument = lib.UDFArgumentCount, lib.UDFNextArgument


class BridgeError(RuntimeError):
    """CLIPS refused what the compiler wrote. That is a fault in Passline, never in a line."""


class Bridge:
    def __init__(self, compiled: Compiled, functions: Iterable[tuple[str, Call]]) -> None:
        """Each function is given the number of the stage that calls it, and its arguments. It must not raise."""
        self._environment = environment = lib.CreateEnvironment()
        self._builder = lib.CreateFunctionCallBuilder(environment, 0)
        self._modifiers: dict[str, Any] = {}  # by instance: a thing here would keep the whole engine for ever
        weakref.finalize(self, _destroy, environment, self._builder, self._modifiers).atexit = False
        self._argument, self._result = ffi.new("CLIPSValue *"), ffi.new("CLIPSValue *")
        self._defaults = compiled.defaults
        self._turns = count()
        self._tickets: list[Any] = []
        self._reports: list[Report] = []
        self._interruption: BaseException | None = None
        self._kept: list[object] = []  # what CLIPS has only a pointer to
        for name, function in (("fire", self._fire), *functions):
            self._define(function_name(name), function, compiled.arities.get(name))
        for construct in compiled.constructs:
            if lib.Build(environment, construct.encode()) != lib.BE_NO_ERROR:
                raise BridgeError(f"this was not accepted:\n{construct}")
        # The constructs hold these symbols, and an instance holds its name, so the pointers stay good.
        self._pointers: dict[Any, Any] = {
            None: self._symbol("nil"),
            True: self._symbol("TRUE"),
            False: self._symbol("FALSE"),
        }
        self._nil = self._pointers[None]
        self._meanings = {pointer: value for value, pointer in self._pointers.items()}
        self._offers = {template: f"offer-{template}".encode() for template in compiled.templates}
        self._slots = {
            kind: {field: slot_name(field).encode() for field in fields} for kind, fields in compiled.defaults.items()
        }

    def add(self, things: Sequence[Thing]) -> None:
        """Rete tries things in the order in which they last changed, and that settles ties.

        So those that come from another bridge are made and changed in the order that they were there.
        """
        past = [(turn, thing, field) for thing in things for field, turn in ({_MADE: -1} | thing.stored).items()]
        for _, thing, field in sorted(past, key=lambda change: change[0]):
            if field == _MADE:
                self._make(thing)
            else:
                self.store(thing, field, thing)  # to CLIPS, a field that is back at its default would be no change
                self.store(thing, field, thing.fields.get(field))
        for thing in things:
            for field, default in self._defaults[thing.KIND].items():
                if thing.fields[field] != default and field not in thing.stored:
                    self.store(thing, field, thing.fields[field])

    def _make(self, thing: Thing) -> None:
        name = ffi.cast("void *", lib.CreateInstanceName(self._environment, thing.instance.encode()))
        self._pointers[thing], self._meanings[name] = name, thing
        self._call(b"make", (thing, thing.KIND))
        self._modifiers[thing.instance] = lib.CreateInstanceModifier(self._environment, self._result.instanceValue)
        thing.stored = {_MADE: next(self._turns)}

    def remove(self, thing: Thing) -> None:
        lib.IMDispose(self._modifiers.pop(thing.instance))
        self._call(b"unmake", (thing,))
        del self._meanings[self._pointers.pop(thing)]

    def store(self, thing: Thing, field: str, value: Any) -> None:
        if slot := self._slots[thing.KIND].get(field):
            modifier, argument = self._modifiers[thing.instance], self._argument
            argument.value = self._pointer(value)
            if _put_slot(modifier, slot, argument) != lib.PSE_NO_ERROR:
                raise BridgeError(f"{field} of {thing.name} was not accepted")
            _modify(modifier)
            thing.stored[field] = next(self._turns)

    def offer(self, template: str, values: Iterable[Any]) -> list[Report]:
        """Asserts one fact, runs the rules, and gives their firings in order."""
        reports: list[Report] = []
        self._reports = reports
        self._call(self._offers[template], values)
        if self._tickets:
            self._tickets.clear()
        if self._interruption:
            interruption, self._interruption = self._interruption, None
            raise interruption
        return reports

    def _symbol(self, text: str) -> Any:
        return ffi.cast("void *", lib.CreateSymbol(self._environment, text.encode()))

    def _call(self, function: bytes, values: Iterable[Any]) -> None:
        builder, argument = self._builder, self._argument
        _reset(builder)
        for value in values:
            argument.value = self._pointer(value)
            _append(builder, argument)
        if _run(builder, function, self._result) != _NO_ERROR:
            raise BridgeError(f"{function.decode()} failed")

    def _pointer(self, value: Any) -> Any:
        kind = type(value)
        if kind is float:
            return _create_float(self._environment, value)
        if kind in _FIXED_KINDS:
            return self._pointers.get(value, self._nil)  # a piece that has ended is unknown
        if kind is str:
            return lib.CreateString(self._environment, value.encode(errors="replace"))
        if isinstance(value, int | float):
            return _create_float(self._environment, float(value))
        self._tickets.append(value)
        return lib.CreateInteger(self._environment, len(self._tickets) - 1)

    def _fire(self, stage: int, values: list[Any]) -> None:
        self._reports.append((stage, values))

    def _define(self, name: str, function: Call, arity: int | None) -> None:
        spare: list[Any] = []  # an argument may call this same function, so each call needs a buffer of its own
        tickets, pointer, places = self._tickets, self._pointer, None if arity is None else range(arity)

        def call(_: Any, context: Any, result: Any) -> None:
            value, meanings, values = spare.pop() if spare else ffi.new("UDFValue *"), self._meanings, []
            _next_argument(context, ANY_TYPE_BITS, value)
            stage = value.integerValue.contents
            for _ in places or range(_count_arguments(context) - 1):
                _next_argument(context, ANY_TYPE_BITS, value)
                cell = value.floatValue  # every kind of value begins with the same header
                if cell in meanings:
                    values.append(meanings[cell])
                elif (kind := cell.header.type) == _FLOAT:
                    values.append(cell.contents)
                elif kind == _INTEGER:
                    values.append(tickets[value.integerValue.contents])
                else:
                    values.append(ffi.string(value.lexemeValue.contents).decode())
            spare.append(value)
            answer = function(stage, values)
            result.value = self._nil if answer is None else pointer(answer)

        def interrupted(_: type, error: BaseException, traceback: object) -> None:
            self._interruption = error  # such as Ctrl-C: it can't pass through C, so it is raised on the far side

        callback, label = ffi.callback(_CALLBACK, call, onerror=interrupted), ffi.new("char[]", name.encode())
        self._kept += [callback, label]
        lib.AddUDF(self._environment, label, b"*", 1, _ANY_NUMBER_OF_ARGUMENTS, b"*", callback, label, ffi.NULL)


def _destroy(environment: Any, builder: Any, modifiers: dict[str, Any]) -> None:
    for modifier in modifiers.values():
        lib.IMDispose(modifier)
    lib.FCBDispose(builder)
    lib.DestroyEnvironment(environment)
