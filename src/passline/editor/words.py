"""What the word at some place in a file means, and which words could stand there."""

import inspect
import re
from collections.abc import Iterator
from typing import NamedTuple

from passline.dsl import units, vocabulary
from passline.dsl.diagnostics import Problem, Span
from passline.dsl.parser import what_may_follow
from passline.dsl.program import Function
from passline.dsl.values import BUILT_IN_FUNCTIONS
from passline.editor.project import Project
from passline.editor.symbols import Symbol, symbols_in, variables_in
from passline.engine.functions import standard_functions

_LINES_SHOWN = 15
_FIELD_KINDS = ("attribute", "memory")
# What is written just before a name, and the kinds of name that can then come.
_CUES = {
    r"\b(switch off|relies on.*|expect.* rule|override L\d rule)": ("rule",),
    r"\b(becomes|during)": ("state", "variable"),
    r"\b(driven by( encoder| command)?|by counter|heartbeat|reading|while)": ("signal",),
    r"\b(then|and) emit": ("event",),
    r"\b(alarms?|clear)": ("alarm",),
    r"^\s+do": ("story",),
    r"^\s+given( \w+,)*": ("setup",),
}


class Word(NamedTuple):
    text: str
    kind: str
    detail: str = ""


def word_at(project: Project, offset: int) -> Span:
    text = project.source.text
    before = re.search(r"\w*$", text[max(offset - 200, 0) : offset].rpartition("\n")[2])
    after = re.compile(r"\w*").match(text, offset)
    assert before
    assert after
    return Span(project.source, offset - len(before[0]), after.end())


def definitions(project: Project, word: Span) -> list[Symbol]:
    """The first is the one in force."""
    is_field = word.source.text[word.start - 1 : word.start] == "."
    known = symbols_in(project.statements)
    known = [each for each in known if each.kind in _FIELD_KINDS] if is_field else _variables(project, word) + known
    found = [symbol for symbol in known if symbol.name.text == word.text]
    cued = [symbol for symbol in found if symbol.kind in (_cued_kinds(_line_before(word)) or ())]
    return [symbol for symbol in cued or found if symbol.name != word] or found


def describe(project: Project, word: Span) -> str | None:
    """As Markdown."""
    is_unit = re.search(r"(\d|\bin) ?$", _line_before(word))
    if is_unit and (unit := units.find_unit(word.text)) and unit.dimension:
        return f"1 {word.text} is {unit.scale:g} {units.symbol(unit.dimension)}."
    is_call = word.source.text[word.end : word.end + 1] == "("
    if not is_call and (found := definitions(project, word)):
        return _declaration(found[0])
    parts = [f"`{_signature(f)}`\n\n{inspect.getdoc(f.call) or ''}" for f in [standard_functions().get(word.text)] if f]
    if not is_call:
        owners = [(kind, fields[word.text]) for kind, fields in vocabulary.FIELDS.items() if word.text in fields]
        parts += [f"The field `{word.text}` of {vocabulary.Type(kind)} is {its}." for kind, its in owners]
        if word.text in vocabulary.ENGINE_EVENTS:
            values = ", ".join(f"`{name}` ({kind})" for name, kind in vocabulary.ENGINE_EVENTS[word.text].items())
            parts.append("An event that the tracker emits" + (f", with {values}." if values else "."))
    return "\n\n".join(parts).strip() or None


def _declaration(symbol: Symbol) -> str:
    """With the comment above it."""
    source, start, end = symbol.declaration
    above = source.text[: source.text.rfind("\n", 0, start) + 1].split("\n")[-_LINES_SHOWN:-1]
    comment: list[str] = []
    while above and above[-1].lstrip().startswith("#"):
        comment.insert(0, above.pop().strip().lstrip("# "))
    code = "\n".join(source.text[start:end].split("\n")[:_LINES_SHOWN])
    return f"```passline\n{code}\n```\n{' '.join(comment)}".strip()


def _signature(function: Function) -> str:
    return f"{function.name}({', '.join(map(str, function.parameters))}) gives {function.result}"


def completions(project: Project, offset: int) -> list[Word]:
    """Those that fit the grammar there. The editor narrows them down by what has been typed."""
    word = word_at(project, offset)
    before, known = _line_before(word), symbols_in(project.statements)
    if "#" in re.sub(r'"[^"]*"', "", before):
        return []
    if before.endswith("."):
        return list(dict.fromkeys(_members(before, known, word)))
    try:
        keywords, tokens = what_may_follow(word.source.text[: word.start])
    except Problem:
        return []
    words = [Word(keyword, "keyword") for keyword in keywords]
    if "UNIT" in tokens:
        words += [Word(name, "unit", units.describe(unit.dimension)) for name, unit in units.UNITS.items()]
        words += [Word(name, "unit", "a speed") for name in ("m/s", "m/min")]
    if tokens & {"NAME", "ASSIGNED"}:
        kinds = _cued_kinds(before) if "NAME" in tokens else ("signal", "detector")
        words += [word for word in _names(project, known, word) if not kinds or word.kind in kinds]
    return list({word.text: word for word in reversed(words)}.values())[::-1]


def _names(project: Project, known: list[Symbol], word: Span) -> Iterator[Word]:
    yield from (Word(name, "variable", kind) for name, kind in _binders(word).items())
    for symbol in (*_variables(project, word), *known):
        if symbol.name != word:
            yield Word(symbol.name.text, symbol.kind, symbol.declaration.text.partition("\n")[0])
    yield from (Word(event, "event") for event in vocabulary.ENGINE_EVENTS)
    yield from (Word(name, "function", _signature(function)) for name, function in standard_functions().items())
    yield from (Word(name, "function") for name in BUILT_IN_FUNCTIONS)
    yield from (Word(name, "keyword") for name in (*vocabulary.KINDS, *vocabulary.IDENTITIES, "event", "unknown"))


def _members(before: str, known: list[Symbol], word: Span) -> Iterator[Word]:
    """Of the kind of thing that is before the dot, or of any if that can't be told."""
    owner = re.split(r"\W", before[:-1])[-1]
    if owner == "event":
        fields = {*vocabulary.COMMON_EVENT_FIELDS, "value", "previous", "lasted", "exact"}
        event = re.search(r"\bwhen +(\w+)", _statement_before(word))
        for symbol in (each for each in known if event and each.kind == "event" and each.name.text == event[1]):
            fields.update(re.findall(r"(\w+) (?:in|is) ", symbol.declaration.text))
        fields.update(vocabulary.ENGINE_EVENTS.get(event[1] if event else "", ()))
        yield from (Word(name, "field") for name in sorted(fields))
        return
    owners = {kind: kind for kind in vocabulary.KINDS} | {each.name.text: each.kind for each in known} | _binders(word)
    kinds = [owners[owner]] if owners.get(owner) in vocabulary.KINDS else vocabulary.KINDS
    for kind in kinds:
        yield from (Word(name, "field", str(its)) for name, its in vocabulary.FIELDS[kind].items())
        for symbol in (each for each in known if each.kind in _FIELD_KINDS):
            written = re.match(r"\w+ +\w+ +of +(\w+)", symbol.declaration.text)
            if (written[1] if written else "piece") == kind:
                yield Word(symbol.name.text, "field", symbol.declaration.text)
        for name, function in standard_functions().items():
            if function.parameters and function.parameters[0].accepts(vocabulary.Type(kind)):
                yield Word(name, "function", _signature(function))


def _binders(word: Span) -> dict[str, str]:
    """From the text, since the rule that is being typed seldom parses."""
    kinds, text = "|".join((*vocabulary.KINDS, "record")), _statement_before(word)
    if not re.match(r"(override +)?L\d", text):
        return {}
    found = {name: kind.replace("record", "piece") for kind, name in re.findall(rf"\b({kinds}) +(\w+)", text)}
    return found | dict.fromkeys(re.findall(r"\blet +(\w+)", text), "")


def _variables(project: Project, word: Span) -> list[Symbol]:
    holders = (node for node in project.statements if node.span.source == word.source)
    return [each for node in holders if node.span.start <= word.start <= node.span.end for each in variables_in(node)]


def _cued_kinds(before: str) -> tuple[str, ...] | None:
    return next((kinds for cue, kinds in _CUES.items() if re.search(f"(?:{cue}) +$", before)), None)


def _line_before(word: Span) -> str:
    return word.source.text[max(word.start - word.column + 1, word.start - 200) : word.start]


def _statement_before(word: Span) -> str:
    return re.split(r"\n(?=[^\s#])", word.source.text[: word.start])[-1]
