"""The checked description of a plant. Lengths are in metres, times in seconds, and equipment refers to other
equipment and to signals by name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from passline.dsl.diagnostics import Span
from passline.dsl.units import Dimension

Point = tuple[float, ...]


@dataclass(frozen=True)
class Signal:
    name: str
    tag: str
    kind: Literal["bit", "number", "text"]
    dimension: Dimension = ()
    scale: float = 1.0  # from the plant's unit to ours
    where: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Level:
    """A signal read as on or off: a bit, or a number above a threshold."""

    signal: str
    threshold: float = 0.5
    inverted: bool = False
    delay: float = 0.0  # how long after the fact the signal shows it


@dataclass(frozen=True)
class Drive:
    signal: str
    kind: Literal["speed", "command", "encoder", "camera"]  # a camera's has no signal
    ratio: float = 1.0  # of the piece's speed to the signal's; metres a count for an encoder
    tolerance: float = 0.03  # how far off the ratio may be, as a share of it
    speeds: tuple[tuple[float, float], ...] = ()  # (command, m/s); any other command means stop
    wrap: float | None = None
    resets: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    area: str
    start: float
    end: float
    drive: Drive
    capacity: int | None = None  # the most pieces that the plant's control lets onto it


@dataclass(frozen=True)
class Detector:
    name: str
    area: str
    position: float
    signal: Level
    on_filter: float = 0.0
    off_filter: float = 0.0
    tolerance: float = 0.0  # how far from its position it may switch


@dataclass(frozen=True)
class Stand:
    name: str
    area: str
    position: float
    elongation: float
    drive: Drive  # gives the speed of the end that has passed through
    load: Level | None = None
    during: str | None = None
    after: str | None = None


@dataclass(frozen=True)
class Saw:
    name: str
    area: str
    position: float
    signal: Level | None = None
    load: Level | None = None
    kerf: float = 0.0
    shortest_cut: float = 0.0
    state: str | None = None


@dataclass(frozen=True)
class Area:
    """Either tables from `start` to `end`, or `slots` that step together."""

    name: str
    start: float | None = None
    end: float | None = None
    end_stop: bool = False
    back_stop: bool = False
    slots: int | None = None
    counter: str | None = None
    wrap: float | None = None
    signal: Level | None = None  # a pulse for each step, where there is no counter
    pulse: float = 0.0  # how long that lasts, if it is known


@dataclass(frozen=True)
class Transfer:
    """Takes a piece from `source` (None: from outside) to `target` (None: off the line)."""

    name: str
    source: str | None = None
    source_slot: int | None = None
    pickup: float | None = None  # a place that the piece covers when it is taken; None where pieces run off the end
    target: str | None = None
    target_slot: int | None = None
    tail: float | None = None  # one of tail and head is given where the target has tables
    head: float | None = None
    tolerance: float = 0.1
    signal: Level | None = None  # None: only the detectors tell of it
    pulse: float | None = None
    announcement: str | None = None  # the signal that names the next piece
    prefix: str | None = None  # or the stem of running names
    length: str | float | None = None  # a signal or a constant
    parts: str | float | None = None
    state: str | None = None
    fate: str | None = None


@dataclass(frozen=True)
class Lane:
    area: str
    start: float
    end: float
    y: float = 0.0


@dataclass(frozen=True)
class Pose:
    focal_px: float
    position: Point
    looking_at: Point


@dataclass(frozen=True)
class Caster:
    """An endless chain of moulds, which are the slots of `area`. Its stations are in metres from the pour."""

    name: str
    area: str
    pitch: float
    skimming: float
    cooling: float
    knock_out: float
    drive: Drive | None = None
    pour: Level | None = None
    heat: str | None = None  # the signal that names what is poured
    skim: Level | None = None  # the robot has skimmed
    drop: Level | None = None  # an ingot has fallen out


@dataclass(frozen=True)
class PoolView:
    """How a camera sees a caster's pools. Boxes are left, top, width and height, in pixels."""

    caster: str
    first: Point
    skim_px: Point
    pixel_m: float
    region: Point | None = None

    def beyond_px(self, x: float, y: float) -> float:
        """How far a point is past the skimming line."""
        ahead = [self.skim_px[axis] - self.first[axis] - self.first[axis + 2] / 2 for axis in (0, 1)]
        return ((x - self.skim_px[0]) * ahead[0] + (y - self.skim_px[1]) * ahead[1]) / abs(complex(*ahead))


@dataclass(frozen=True)
class Camera:
    name: str
    lanes: tuple[Lane, ...]
    points: tuple[tuple[Point, Point], ...] = ()  # (plant x, y), (pixel u, v)
    pose: Pose | None = None
    frame: Point | None = None
    piece_width: float = 0.2
    delay: float = 0.2  # the first guess; it is learnt while running
    pools: PoolView | None = None  # then it has no lanes and no calibration
    lane_width: float | None = None
    ends_within: float = 0.0  # how far off an end may be in one frame, if that is more than the pixels say
    period: float = 1.0  # between two reports
    picture_of: str | None = None  # the camera whose video it shares
    model: str | None = None  # the path of a detector, and the classes of it that are pieces
    finding: tuple[str, ...] = ()
    recogniser: str | None = None


@dataclass(frozen=True)
class Link:
    name: str
    heartbeat: str
    period: float


Equipment = Area | Table | Detector | Stand | Saw | Transfer | Camera | Link | Caster
Kind = TypeVar("Kind", bound=Equipment)


@dataclass(frozen=True)
class StartingPiece:
    name: str
    area: str
    state: str | None = None
    tail: float | None = None
    head: float | None = None
    slot: int | None = None


@dataclass(frozen=True)
class FileOptions:
    """How the plant's recordings write times and numbers."""

    time_column: str | None = None
    zone: str | None = None
    epoch: str | None = None
    unit_s: float | None = None
    date_order: Literal["day first", "month first"] | None = None
    decimal: Literal[".", ","] | None = None
    reorder_s: float = 2.0


@dataclass(frozen=True)
class SimulationValue:
    """`key = 3 m`, `key = 2 m to 4 m` (two values) or `key = "text"`, in a `simulation:` block."""

    values: tuple[float | str, ...]
    dimension: Dimension
    span: Span


@dataclass
class Plant:
    name: str = ""
    signals: dict[str, Signal] = field(default_factory=dict)
    equipment: dict[str, Equipment] = field(default_factory=dict)  # in the order written
    transitions: dict[str, set[str]] = field(default_factory=dict)  # every state, with those that may come next
    fates: set[str] = field(default_factory=set)
    starting_pieces: list[StartingPiece] = field(default_factory=list)
    scan_s: float = 0.02
    files: FileOptions = FileOptions()
    simulation: dict[str, Mapping[str, SimulationValue]] = field(default_factory=dict)  # by equipment, or "line"

    def __post_init__(self) -> None:
        self._listed: dict[tuple[type, str | None], list[Any]] = {}  # by kind, and by kind and area
        for item in self.equipment.values():
            self.add(item)

    def add(self, item: Equipment) -> None:
        self.equipment[item.name] = item
        for area in {None, getattr(item, "area", None)}:
            self._listed.setdefault((type(item), area), []).append(item)

    def each(self, kind: type[Kind], area: str | None = None) -> Iterator[Kind]:
        """All equipment of one kind, or only that in one area."""
        return iter(self._listed.get((kind, area), ()))
