"""The trace: each firing with its rule, the values that matched, what it changed and the firing that it rests on."""

from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ENDED_PIECES_KEPT = 30
CHANGES_KEPT = 200  # a piece
CHAIN_KEPT = 30  # firings behind any one firing

new_tuple: Any = tuple.__new__  # makes a NamedTuple of its kind and a tuple, in a third of its constructor's time

# Changes that a caller is told of. The others only refine the picture, and come too often to be news.
NEWS = frozenset(
    (
        *("created", "cut", "moved", "state", "identity", "renamed", "attribute", "held", "released", "ended"),
        *("missing", "found", "correction", "alarm", "cleared", "emitted", "skim", "skim_withheld"),
        *("operator", "reloaded"),
    )
)


class Site(NamedTuple):
    """A rule, and the names and units of the values that its firings record. Layer 0 is the world outside."""

    number: int
    rule: str
    layer: int
    file: str
    line: int
    labels: tuple[tuple[str, str], ...]
    version: str = ""  # of all the line's rules


class Trigger(NamedTuple):
    """The event that a rule fired on. `signal` is set where that was a signal's change."""

    event: str
    time: float
    piece: str | None
    at: str | None
    signal: str | None
    value: Any
    unit: str


class Change(NamedTuple):
    """`key` is the piece's, where `subject` is a piece; it stays the same if the name changes."""

    kind: str
    key: int | None
    subject: str
    detail: dict[str, Any]


@dataclass(slots=True)
class Firing:
    number: int
    time: float
    site: Site
    trigger: Trigger
    values: list[Any]
    cause: "Firing | None"
    changes: list[Change] = field(default_factory=list)
    chain: int = 0


Entry = tuple[Firing, Change]


class Story:
    """What is kept in memory of one piece: its news, and the latest change of each other kind."""

    def __init__(self) -> None:
        self.first: Entry | None = None
        self.news: deque[Entry] = deque(maxlen=CHANGES_KEPT)
        self.latest: dict[str, Entry] = {}

    def add(self, firing: Firing, change: Change) -> None:
        entry = self.latest[change.kind] = (firing, change)
        self.first = self.first or entry
        if change.kind in NEWS:
            self.news.append(entry)

    def entries(self) -> list[Entry]:
        unique = {id(entry): entry for entry in (self.first, *self.news, *self.latest.values()) if entry}
        return sorted(unique.values(), key=lambda entry: (entry[0].number, entry[0].changes.index(entry[1])))


class Trace:
    def __init__(self) -> None:
        self.stories: dict[int, Story] = {}
        self.ended: OrderedDict[int, str] = OrderedDict()
        self.fresh: list[Firing] = []  # since the caller last took them
        self.keeps_stories = True  # a caller that stores every firing has no need of them
        self.count = 0

    def begin(self, time: float, site: Site, trigger: Trigger, values: list[Any], cause: Firing | None) -> Firing:
        self.count += 1
        chain = cause.chain + 1 if cause else 0
        if chain > CHAIN_KEPT:  # a rule that wakes itself would otherwise keep all of its past
            cause, chain = None, 0
        firing = Firing(self.count, time, site, trigger, values, cause, [], chain)
        self.fresh.append(firing)
        return firing

    def record(self, firing: Firing, change: Change) -> None:
        firing.changes.append(change)
        if change.key is None or not self.keeps_stories:
            return
        if change.key not in self.stories:
            if change.kind == "operator":  # it left too long ago
                return
            self.stories[change.key] = Story()
        self.stories[change.key].add(firing, change)
        if change.kind == "ended":
            self.ended[change.key] = change.subject
            if len(self.ended) > ENDED_PIECES_KEPT:
                del self.stories[self.ended.popitem(last=False)[0]]

    def take(self) -> list[Firing]:
        fresh, self.fresh = self.fresh, []
        return fresh
