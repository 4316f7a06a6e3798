"""The trace's data in an engineer's words."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any

from passline.engine.trace import Trigger

_CHANGES = {
    "cut": "gave {child} at {at}",
    "state": "became {state}",
    "renamed": "was renamed from {was}",
    "held": "was held",
    "released": "was released",
    "missing": "went missing",
    "found": "was found again",
    "cleared": "had the alarm {alarm} cleared",
    "stepped": "stepped to slot {slot}",
    "measured": "was taken to be {length_m} m long",
    "loosened": "may be up to {within_m} m off",
    "gripped": "entered {stand}",
    "freed": "left {stand}",
    "lifted": "was taken out of its area",
    "branched": "had a snapshot kept",
    "settled": "had its snapshot dropped",
    "rewound": "was rewound to its snapshot",
    "skim": "was to be skimmed at x {x_mm} mm, y {y_mm} mm, moving at {speed_mm_s} mm/s, {inset_mm} mm from the wall",
    "skim_withheld": "had its skim withheld: the pool was {reason}",
    "skipped": "had an action skipped: {reason}",
}
# The events that rules are not written to by name.
_TRIGGERS = {
    "entry": "{piece} entering {at}",
    "exit": "{piece} leaving {at}",
    "new_state": "{piece} changing its state",
    "proposal": "a state being proposed for {piece}",
    "stock": "a piece being declared in {at}",
}


def say(value: Any, unit: str = "") -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        digits = f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value + 0:.2g}"
        return f"{digits} {unit}".rstrip()
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{name}: {say(part)}" for name, part in value.items()) + ")"
    return "unknown" if value is None else str(value)


def describe_trigger(trigger: Trigger) -> str:
    if trigger.signal:
        value = int(trigger.value) if isinstance(trigger.value, bool) else trigger.value
        return f"signal {trigger.signal} = {say(value, trigger.unit)}"
    if trigger.event == "operator" and isinstance(trigger.value, Mapping):
        return describe_correction(trigger.value)
    if trigger.event == "reload" and trigger.value:
        return f"the rules {trigger.value} being loaded"
    if trigger.event in _TRIGGERS:
        return _TRIGGERS[trigger.event].format(piece=trigger.piece, at=trigger.at)
    piece, at = f" of {trigger.piece}" if trigger.piece else "", f" at {trigger.at}" if trigger.at else ""
    return trigger.event + piece + at


def describe_correction(detail: Mapping[str, Any]) -> str:
    given = [f"{name} {say(value)}" for name, value in detail.items() if name not in ("action", "who", "reason")]
    return f'{detail["action"]} ({", ".join(given)}) by {detail["who"]}, who said "{detail["reason"]}"'


def stamp(time: float, zone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(time, zone).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def describe_place(detail: Mapping[str, Any]) -> str:
    if detail["slot"] is not None:
        return f"{detail['area']} slot {detail['slot']}"
    return say(detail["area"]) + ("" if detail["position_m"] is None else f", head at {detail['position_m']:.2f} m")


def describe_change(kind: str, detail: Mapping[str, Any]) -> str:
    """What follows the subject's name in a sentence."""
    match kind:
        case "created":
            return f"was cut from {detail['parent']} at {detail['at']}" if detail else "came onto the line"
        case "identity":
            return f"has {'a' if detail['identity'] == 'confirmed' else 'an'} {detail['identity']} identity"
        case "moved":
            return f"moved to {describe_place(detail)}"
        case "anchored":
            where = f"{detail['position_m']:.2f} m, {abs(detail['residual_m']):.3f} m from the reckoning"
            return f"had its {detail['end']} fixed at {where}"
        case "ended":
            return "left the line" + (f", {detail['fate']}" if detail["fate"] else "")
        case "attribute" | "note":
            return f"has {detail['field']} = {say(detail['value'], detail['unit'])}"
        case "correction":
            unit = "m" if detail["field"] in ("head", "tail") else ""
            return (
                f"had its {detail['field']} corrected from {say(detail['was'], unit)} to {say(detail['value'], unit)}"
            )
        case "alarm":
            return f"raised the alarm {detail['alarm']}" + (f": {detail['advice']}" if detail["advice"] else "")
        case "operator":
            return f"had a correction: {describe_correction(detail)}"
        case "reloaded":
            dropped = f", without {'; '.join(detail['dropped'])}" if detail["dropped"] else ""
            return f"went from the rules {detail['was']} to {detail['version']}{dropped}"
        case "emitted":
            values = ", ".join(f"{name} = {say(value)}" for name, value in detail["values"].items())
            at = f" at {detail['at']}" if detail["at"] else ""
            return f"had the event {detail['event']}{at}" + (f" with {values}" if values else "")
    words = {name: say(value) for name, value in detail.items()}
    return _CHANGES[kind].format_map(words) if kind in _CHANGES else kind
