"""The tracker for boxes in a picture, where nothing is known of how things move."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from passline.perception.tracking.association import Candidate, match
from passline.perception.tracking.kalman import Axis
from passline.perception.tracking.track import WEAK_FRAMES, Appearance, Box, Track, appearances_of

_Detection = tuple[Box, Appearance | None]


@dataclass(frozen=True, slots=True)
class BoxSettings:
    """Noises are standard deviations, as shares of the box's size, for one frame."""

    strong_confidence: float = 0.6
    """Weaker boxes start no track, and only continue one that is left over. Lower finds more, and more false ones."""
    weak_confidence: float = 0.1
    """Boxes below this are ignored."""
    strong_overlap: float = 0.2
    """The least intersection over union of a match. Lower follows faster objects, and confuses neighbours."""
    weak_overlap: float = 0.5
    memory_frames: int = 30
    """How long a hidden object keeps its number."""
    measurement_noise: float = 0.05
    position_noise: float = 0.05
    velocity_noise: float = 0.006

    def __post_init__(self) -> None:
        if not 0.0 <= self.weak_confidence <= self.strong_confidence <= 1.0:
            raise ValueError("confidences must be from 0 to 1, the weak one no higher than the strong one")
        if not (0.0 < self.strong_overlap < 1.0 and 0.0 < self.weak_overlap < 1.0):
            raise ValueError("overlaps must be between 0 and 1")
        if self.measurement_noise <= 0.0 or self.memory_frames < 0:
            raise ValueError("the measurement noise must be above 0, and the memory not negative")


class BoxTrack(Track):
    """A filter each for the centre's two coordinates, the width and the height."""

    __slots__ = ("height", "width", "x", "y")

    def __init__(self, box: Box, appearance: Appearance | None) -> None:
        left, top, width, height, confidence = box
        super().__init__(confidence, appearance)
        across, down = (0.1 * width) ** 2, (0.1 * height) ** 2
        self.x, self.width = Axis(left + 0.5 * width, across, across), Axis(width, across, 0.1 * across)
        self.y, self.height = Axis(top + 0.5 * height, down, down), Axis(height, down, 0.1 * down)

    @property
    def box(self) -> Box:
        """The filtered box, with the ID confidence."""
        width, height = self.width.position, self.height.position
        return self.x.position - 0.5 * width, self.y.position - 0.5 * height, width, height, self.confidence

    def predict(self, settings: BoxSettings) -> None:
        if self.misses:
            self.width.velocity = self.height.velocity = 0.0  # Or a box that shrank as it was covered would vanish.
        for centre, size in ((self.x, self.width), (self.y, self.height)):
            position_noise = (settings.position_noise * size.position) ** 2
            velocity_noise = (settings.velocity_noise * size.position) ** 2
            centre.predict(1.0, 0.0, position_noise, velocity_noise)
            size.predict(1.0, 0.0, position_noise, velocity_noise)

    def observe(self, box: Box, settings: BoxSettings) -> None:
        left, top, width, height, confidence = box
        noise = settings.measurement_noise**2 / confidence**4  # A doubtful box is also a loose one.
        across, down = noise * width * width, noise * height * height
        self.x.correct(left + 0.5 * width, across)
        self.width.correct(width, across)
        self.y.correct(top + 0.5 * height, down)
        self.height.correct(height, down)


class BoxTracker:
    """Call `step` once for every frame, empty ones too."""

    def __init__(self, settings: BoxSettings | None = None) -> None:
        self.settings = settings or BoxSettings()
        self.tracks: list[BoxTrack] = []
        self._numbers = count(1)

    def step(self, boxes: Sequence[Box], appearances: Sequence[Iterable[float] | None] | None = None) -> list[BoxTrack]:
        """The tracks seen in this frame. Those that have not passed the vote yet have the number 0."""
        settings = self.settings
        looks = [None] * len(boxes) if appearances is None else appearances_of(boxes, appearances)
        strong: list[_Detection] = []
        weak: list[_Detection] = []
        for box, appearance in zip(boxes, looks, strict=True):
            if box[4] > settings.weak_confidence and box[2] > 0.0 and box[3] > 0.0:
                (strong if box[4] >= settings.strong_confidence else weak).append((box, appearance))
        for track in self.tracks:
            track.predict(settings)

        known = [track for track in self.tracks if track.number]
        newcomers = [track for track in self.tracks if not track.number]
        known, strong = self._associate(known, strong, settings.strong_overlap)
        lost = [track for track in known if track.misses >= WEAK_FRAMES]
        recent = [track for track in known if track.misses < WEAK_FRAMES]
        recent, _ = self._associate(recent, weak, settings.weak_overlap)
        newcomers, strong = self._associate(newcomers, strong, settings.strong_overlap)
        for track in lost + recent + newcomers:
            track.miss()

        self.tracks = [
            track for track in self.tracks if track.misses <= (settings.memory_frames if track.number else 1)
        ]
        self.tracks += [BoxTrack(box, appearance) for box, appearance in strong]
        seen = [track for track in self.tracks if not track.misses]
        for track in seen:
            if not track.number and track.elected:
                track.number = next(self._numbers)
        return seen

    def _associate(
        self, tracks: list[BoxTrack], detections: list[_Detection], least_overlap: float
    ) -> tuple[list[BoxTrack], list[_Detection]]:
        """Match and update what can be, and return the tracks and the detections that are left."""
        if not tracks or not detections:
            return tracks, detections
        detections.sort(key=lambda detection: detection[0][0])
        matches = match(self._candidates(tracks, detections, least_overlap))
        for cost, row, column in matches:
            box, appearance = detections[column]
            tracks[row].observe(box, self.settings)
            tracks[row].hit(box[4], cost, appearance)
        rows, columns = {row for _, row, _ in matches}, {column for _, _, column in matches}
        return (
            [track for row, track in enumerate(tracks) if row not in rows],
            [detection for column, detection in enumerate(detections) if column not in columns],
        )

    def _candidates(
        self, tracks: list[BoxTrack], detections: list[_Detection], least_overlap: float
    ) -> list[Candidate]:
        """Detections are in order of left edge, so each track looks only at those that can overlap it enough."""
        lefts = [box[0] for box, _ in detections]
        widest = max(box[2] for box, _ in detections)
        candidates = []
        for row, track in enumerate(tracks):
            left, top, width, height, _ = track.box
            if width <= 0.0 or height <= 0.0:
                continue
            right, bottom = left + width, top + height
            first = bisect_left(lefts, left - min(widest, width / least_overlap))
            for column in range(first, bisect_left(lefts, right, first)):
                (box_left, box_top, box_width, box_height, confidence), appearance = detections[column]
                box_right, box_bottom = box_left + box_width, box_top + box_height
                if box_right <= left or box_bottom <= top or box_top >= bottom:
                    continue
                across = (right if right < box_right else box_right) - (left if left > box_left else box_left)
                down = (bottom if bottom < box_bottom else box_bottom) - (top if top > box_top else box_top)
                overlap = across * down / (width * height + box_width * box_height - across * down)
                if overlap > least_overlap and (cost := track.cost(1.0 - overlap, confidence, appearance)) < 1.0:
                    candidates.append((cost, row, column))
        return candidates
