"""Puts new figures into a line's text, and touches nothing else in it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from passline.dsl.diagnostics import Report, Source
from passline.dsl.options import measure, unit_of
from passline.dsl.parser import parse
from passline.dsl.syntax import Node
from passline.tuning.figures import CAMERA_DELAY, DETECTOR_DELAY, ELONGATION, POSITION, RATIO, Key, Sort

Edit = tuple[int, int, str]

_OPTION = {ELONGATION: "elongation", POSITION: "at", DETECTOR_DELAY: "delay", CAMERA_DELAY: "delay"}
_RATIO_DIGITS = 4


def edited(source: Source, values: Mapping[Key, float]) -> Source:
    statements = parse(source, Report())
    machines = [machine for node in statements if node.kind == "area" for machine in node[-1]]
    nodes = {node[0].text: node for node in (*machines, *(node for node in statements if node.kind == "camera"))}
    edits = [
        edit
        for (name, sort), value in values.items()
        if name in nodes
        for edit in (_drive_edits(nodes[name], value) if sort is RATIO else [_option_edit(nodes[name], sort, value)])
    ]
    text = source.text
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return replace(source, text=text)


def rounded(sort: Sort, value: float) -> float:
    return round(value, 2 if sort is POSITION else 3) if sort.unit else float(f"{value:.{_RATIO_DIGITS}g}")


def _drive_edits(machine: Node, ratio: float) -> Iterator[Edit]:
    speeds = [option[0] for option in machine if option.kind == "speed_at" and measure(option[0])[0]]
    for speed in speeds:
        yield _rewritten(speed, rounded(RATIO, measure(speed)[0] * ratio / measure(speeds[0])[0]))
    for option in machine:
        if option.kind in ("driven", "encoder"):
            end = option[0].span.end
            yield _rewritten(option[1], ratio) if option[1] else (end, end, f" * {ratio:g}")


def _option_edit(machine: Node, sort: Sort, value: float) -> Edit:
    if written := next((option for option in machine if option.kind == _OPTION[sort]), None):
        return _rewritten(written[0], value)
    text, last = machine.span.source.text, machine[-1].span
    option = f"delay {value * 1000:.0f} ms" if sort.unit else f"elongation {value:g}"
    if sort is not CAMERA_DELAY:
        return last.end, last.end, f", {option}"
    line_end = last.end + len(text[last.end :].partition("\n")[0])
    indent = re.split(r"\S", text[text.rfind("\n", 0, last.start) + 1 : last.end])[0]
    return line_end, line_end, f"\n{indent}{option}"


def _rewritten(quantity: Node, value: float) -> Edit:
    """In the unit that it was written in."""
    _, digits, unit = quantity.parts
    return quantity.span.start, digits.span.end, f"{value / unit_of(unit).scale:.7g}"
