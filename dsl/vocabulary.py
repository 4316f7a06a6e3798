"""What rules can speak of: types, the fields of pieces and equipment, the engine's events, and actions."""

from dataclasses import dataclass

from passline.dsl import units
from passline.dsl.units import Dimension


@dataclass(frozen=True)
class Type:
    name: str
    dimension: Dimension = ()
    parts: tuple[tuple[str, "Type"], ...] = ()  # of a function's result that has several

    def __str__(self) -> str:
        if self.name == "number":
            return units.describe(self.dimension)
        return _TYPE_WORDS.get(self.name) or f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    def accepts(self, other: "Type") -> bool:
        if other in (self, UNKNOWN):
            return True
        choices = _UNIONS.get(self.name) or self.name.split(" or ")
        return other.name != "number" and set(other.name.split(" or ")) <= {self.name, *choices}


def number(dimension: Dimension) -> Type:
    return Type("number", dimension)


EQUIPMENT_KINDS = ("area", "table", "detector", "stand", "saw", "transfer", "camera", "link", "caster")
KINDS = ("piece", "line", *EQUIPMENT_KINDS)
IDENTITIES = ("confirmed", "inferred", "ambiguous")  # the fourth, unknown, is the absence of a value

_TYPE_WORDS = {"truth": "true or false", "text": "text", "equipment": "equipment", "thing": "a piece or equipment"}
_UNIONS = {"equipment": EQUIPMENT_KINDS, "thing": ("equipment", *KINDS)}

NUMBER, LENGTH, TIME, SPEED = number(()), number(units.LENGTH), number(units.TIME), number(units.SPEED)
TRUTH, TEXT, STATE, FATE, IDENTITY = map(Type, ("truth", "text", "state", "fate", "identity"))
PIECE, LINE, AREA, TABLE, DETECTOR, STAND, SAW, TRANSFER, CAMERA, LINK, CASTER = map(Type, KINDS)
EQUIPMENT, THING, UNKNOWN, SIGHTING, FIX = map(Type, ("equipment", "thing", "unknown", "sighting", "fix"))

NAMED_TYPES = {
    kind.name: kind for kind in (NUMBER, TRUTH, TEXT, STATE, FATE, IDENTITY, EQUIPMENT, SIGHTING, *map(Type, KINDS))
}

_MACHINE = {"name": TEXT, "area": AREA, "position": LENGTH}
FIELDS: dict[str, dict[str, Type]] = {
    "piece": {
        "name": TEXT,
        "parent": TEXT,
        "order": NUMBER,
        "parts": NUMBER,
        "cuts": NUMBER,
        "nominal_length": LENGTH,
        "measured_length": LENGTH,
        "measured_sd": LENGTH,
        "vacated": NUMBER,
        "track": NUMBER,
        "state": STATE,
        "confidence": NUMBER,
        "identity": IDENTITY,
        "fate": FATE,
        "area": AREA,
        "slot": NUMBER,
        "table": TABLE,
        "stand": STAND,
        "held": TRUTH,
        "branched": TRUTH,
        "stalled": TRUTH,
        "adrift": TRUTH,
        "between_slots": TRUTH,
        "missing": TRUTH,
    },
    "line": {"name": TEXT},
    "area": {
        "name": TEXT,
        "start": LENGTH,
        "end": LENGTH,
        "end_stop": TRUTH,
        "slots": NUMBER,
        "wrap": NUMBER,
        "pulse": TIME,
    },
    "table": {"name": TEXT, "area": AREA, "start": LENGTH, "end": LENGTH, "capacity": NUMBER},
    "detector": {**_MACHINE, "on_filter": TIME, "off_filter": TIME, "tolerance": LENGTH, "bypassed": TRUTH},
    "stand": {**_MACHINE, "elongation": NUMBER, "during": STATE, "after": STATE},
    "saw": {**_MACHINE, "kerf": LENGTH, "shortest_cut": TIME, "state": STATE},
    "transfer": {
        "name": TEXT,
        "source": AREA,
        "source_slot": NUMBER,
        "pickup": LENGTH,
        "target": AREA,
        "target_slot": NUMBER,
        "tail": LENGTH,
        "head": LENGTH,
        "tolerance": LENGTH,
        "pulse": TIME,
        "prefix": TEXT,
        "last_name": TEXT,
        "state": STATE,
        "fate": FATE,
    },
    "camera": {"name": TEXT},
    "link": {"name": TEXT, "period": TIME},
    "caster": {"name": TEXT, "area": AREA, **dict.fromkeys(("pitch", "skimming", "cooling", "knock_out"), LENGTH)},
}
SETTABLE = {
    "piece": (
        *("parent", "parts", "cuts", "nominal_length", "measured_length", "measured_sd", "vacated", "track"),
        *("state", "confidence", "identity", "fate", "stalled", "adrift", "between_slots", "missing"),
    ),
    "detector": ("bypassed",),
    "transfer": ("last_name",),
}
SIGNAL_FIELDS = {
    "area": ("counter", "signal"),
    "detector": ("signal",),
    "stand": ("load",),
    "saw": ("signal", "load"),
    "transfer": ("signal", "announcement"),
    "link": ("heartbeat",),
    "caster": ("pour", "skim", "drop"),
}

COMMON_EVENT_FIELDS = {"piece": PIECE, "at": EQUIPMENT, "time": TIME, "spread": TIME}
ENGINE_EVENTS: dict[str, dict[str, Type]] = {
    "stock": {"name": TEXT, "state": STATE, "tail": LENGTH, "head": LENGTH, "slot": NUMBER},
    "entry": {},
    "exit": {},
    "new_state": {"state": STATE},
    "arrival": {},
    "departure": {},
    "standstill": {},
    "queueing": {},
    "run_off": {},
    "overdue": {"covering": TRUTH},
    "measurement": {"length": LENGTH, "sd": LENGTH},
    "sighting": {"sighting": SIGHTING, "area": AREA, "track": NUMBER},
    "sole_sighting": {"sighting": SIGHTING, "area": AREA, "track": NUMBER},
    "vacancy": {},
    "frames": {},
    "no_frames": {},
}
# Only a line with a caster has these, so that any other may use their names.
CASTER_EVENTS: dict[str, dict[str, Type]] = {
    "pool": {"target": NUMBER, "slot": NUMBER, "steps": NUMBER, "sure": TRUTH},
    "pool_passing": {
        **dict.fromkeys(("x", "y", "width", "height", "sd", "overshoot"), LENGTH),
        **{"target": NUMBER, "in_view": NUMBER, "speed": SPEED},
    },
}
PROPOSAL = "proposal"  # what `p becomes STATE` emits, for the standard rules to weigh
PROPOSAL_FIELDS = {"state": STATE, "confidence": NUMBER}

# The arguments of the actions that need no check beyond their types.
ACTIONS: dict[str, tuple[Type, ...]] = {
    "hold": (PIECE,),
    "release": (PIECE,),
    "rename": (PIECE, TEXT),
    "swap": (PIECE, PIECE),
    "end": (PIECE, FATE),
    "place_in_slot": (PIECE, AREA, NUMBER),
    "place_on_table": (PIECE, AREA, LENGTH, LENGTH),
    "advance": (AREA, NUMBER),
    "measure": (PIECE, LENGTH, LENGTH),
    "anchor": (TEXT, PIECE, LENGTH, LENGTH),
    "anchor_to_fix": (PIECE, FIX),
    "put_to_fix": (PIECE, FIX),
    "lift": (PIECE,),
    "put": (TEXT, PIECE, LENGTH, LENGTH),
    "loosen": (PIECE, LENGTH),
    "grip": (PIECE, STAND),
    "free": (PIECE,),
    "branch": (PIECE,),
    "rewind": (PIECE,),
    "recall": (PIECE,),
    "settle": (PIECE,),
    "distrust": (),
    "trust": (),
    "stop": (),
}
