"""The trace's data in an engineer's words."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any

_CHANGES = {
    "cut": "gave {child} at {at}",
    "state": "became {state}",
    "identity": "has its identity {identity}",
    "renamed": "was renamed from {was}",
    "held": "was held",
    "released": "was released",
    "missing": "went missing",
    "found": "was found again",
    "cleared": "is clear of its {alarm} alarm",
    "stepped": "stepped to slot {slot}",
    "measured": "was taken to be {length_m} m long",
    "anchored": "had its {end} fixed at {position_m} m, {residual_m} m from the reckoning",
    "loosened": "may be up to {within_m} m off",
    "gripped": "entered {stand}",
    "freed": "left {stand}",
    "lifted": "was taken out of its area",
    "branched": "had a snapshot kept",
    "settled": "had its snapshot dropped",
    "rewound": "was rewound to its snapshot",
}


def say(value: Any, unit: str = "") -> str:
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{name}: {say(part)}" for name, part in value.items()) + ")"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        digits = f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value:.2g}"
        return f"{digits} {unit}".rstrip()
    return "unknown" if value is None else str(value)


def stamp(time: float, zone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(time, zone).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def describe_place(detail: Mapping[str, Any]) -> str:
    if detail["slot"] is not None:
        return f"{detail['area']} slot {detail['slot']}"
    return say(detail["area"]) + ("" if detail["position_m"] is None else f" at {detail['position_m']:.2f} m")


def describe_change(kind: str, detail: Mapping[str, Any]) -> str:
    """What follows the subject's name in a sentence."""
    match kind:
        case "created":
            return f"was cut from {detail['parent']} at {detail['at']}" if detail else "came onto the line"
        case "moved":
            return f"moved to {describe_place(detail)}"
        case "ended":
            return f"left the line, fate {say(detail['fate'])}"
        case "attribute" | "note":
            return f"has {detail['field']} = {say(detail['value'], detail['unit'])}"
        case "correction":
            unit = "m" if detail["field"] in ("head", "tail") else ""
            return (
                f"had its {detail['field']} corrected from {say(detail['was'], unit)} to {say(detail['value'], unit)}"
            )
        case "alarm":
            return f"raised a {detail['alarm']} alarm" + (f": {detail['advice']}" if detail["advice"] else "")
        case "emitted":
            return f"had the event {detail['event']}" + (f" at {detail['at']}" if detail["at"] else "")
    return _CHANGES[kind].format_map({name: say(value) for name, value in detail.items()})
