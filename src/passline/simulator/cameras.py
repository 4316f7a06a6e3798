"""What a detector's boxes would be, given where the pieces are."""

from random import Random

import numpy as np

from passline.calibrating import calibration_of
from passline.dsl.model import Camera, Lane
from passline.perception.cameras.calibration import CalibrationError
from passline.simulator.mechanics import Piece, Runway
from passline.simulator.records import Box, Frame, epoch_s
from passline.simulator.scenarios import Outage, Scenario

FRAME_MS = 200

_JITTER_PX = 1.2
_DROPOUT = 0.03
_JOINED = 0.27  # of each pair that touches, in each frame
_TOUCHING_M = 0.05
_LEAST_VISIBLE_M = 0.2
_GLARE = 0.01  # boxes a frame
_GLARE_LENGTH_M = (0.5, 3.0)
_GLARE_SPREAD_M = 0.3
_CONFIDENCE, _GLARE_CONFIDENCE = (9.0, 2.0), (4.0, 4.0)  # parameters of beta distributions


class Lens:
    """Chance is drawn frame by frame, as the plant runs. The geometry is done for a whole stretch at once."""

    def __init__(
        self, camera: Camera, runways: dict[str, Runway], delay_s: tuple[float, float], scenario: Scenario, seed: int
    ) -> None:
        self._camera, self._scenario = camera, scenario
        self._lanes = [(lane, runways[lane.area].pieces) for lane in camera.lanes]
        self._pixels_from_plant = calibration_of(camera).pixels_from_plant
        self._random = Random(f"{seed} camera {camera.name}")
        self._kept, self._glaring = (1 - _DROPOUT) * (1 - scenario.missing), _GLARE + scenario.redundant
        self.delay_ms = round(1000 * self._random.uniform(*delay_s))
        self.blind: list[Outage] = []
        self.is_filmed = False
        self._losses = Random(f"{seed} video {camera.name}")
        self._frames: list[Frame] = []
        self._sketches: list[float] = []  # for each box: tail, head, y, the jitter of its four edges, confidence
        self._homes: list[list[Box]] = []  # for each box: the boxes of its frame

    def shoot(self, now_ms: int) -> None:
        stamp_ms = now_ms + self.delay_ms
        if self.blind and stamp_ms >= self.blind[0].start_ms:
            if stamp_ms < self.blind[0].end_ms:
                return
            self.blind.pop(0)
        chance = self._random.random
        boxes: list[Box] = []
        for lane, pieces in self._lanes:
            if pieces:
                for tail_m, head_m in self._visible(lane, pieces):
                    if chance() < self._kept:
                        self._sketch(boxes, tail_m, head_m, lane.y, _CONFIDENCE)
        if chance() < self._glaring:
            self._sketch(boxes, *self._glare(), _GLARE_CONFIDENCE)
        frame = Frame(epoch_s(stamp_ms), self._camera.name, boxes)
        if self.is_filmed:
            metal = [(p.name, lane.area, p.tail_m, p.head_m) for lane, pieces in self._lanes for p in pieces]
            frame = frame._replace(metal=metal, is_lost=self._losses.random() < self._scenario.missing)
        self._frames.append(frame)

    def develop(self) -> list[Frame]:
        """The frames shot since it was last asked, with their boxes."""
        tail_m, head_m, y_m, *jitter_px, confidence = np.array(self._sketches).reshape(-1, 8).T
        aside_m = self._camera.piece_width / 2
        along = np.array([tail_m, head_m, head_m, tail_m])
        beside = np.array([y_m - aside_m, y_m - aside_m, y_m + aside_m, y_m + aside_m])
        across, down, depth = (a * along + b * beside + c for a, b, c in self._pixels_from_plant)
        across, down = across / depth, down / depth
        left, top, right, bottom = np.array([across.min(0), down.min(0), across.max(0), down.max(0)]) + jitter_px
        sides = np.array([left, top, np.maximum(1.0, right - left), np.maximum(1.0, bottom - top)]).round(1)
        for boxes, box in zip(self._homes, map(Box, *sides.tolist(), confidence.round(2).tolist()), strict=True):
            boxes.append(box)
        frames, self._frames, self._sketches, self._homes = self._frames, [], [], []
        return frames

    def _visible(self, lane: Lane, pieces: list[Piece]) -> list[tuple[float, float]]:
        spans: list[tuple[float, float]] = []
        start_m, end_m = lane.start, lane.end
        for piece in pieces:
            if piece.head_m < start_m or piece.tail_m > end_m:
                continue
            tail_m = piece.tail_m if piece.tail_m > start_m else start_m
            head_m = piece.head_m if piece.head_m < end_m else end_m
            if spans and spans[0][0] - head_m < _TOUCHING_M and self._random.random() < _JOINED:
                spans[0] = (tail_m, spans[0][1])
            elif head_m - tail_m >= _LEAST_VISIBLE_M or head_m - tail_m >= piece.length_m / 2:
                spans.insert(0, (tail_m, head_m))
        return spans

    def _glare(self) -> tuple[float, float, float]:
        random = self._random
        lane = random.choice(self._camera.lanes)
        longest_m = min(_GLARE_LENGTH_M[1], (lane.end - lane.start) / 2)
        tail_m = random.uniform(lane.start, lane.end - longest_m)
        head_m = tail_m + random.uniform(min(_GLARE_LENGTH_M[0], longest_m / 2), longest_m)
        aside_m = max(-3.0, min(3.0, random.gauss(0, 1))) * min(_GLARE_SPREAD_M, 1.5 * self._camera.piece_width)
        return tail_m, head_m, lane.y + aside_m

    def _sketch(
        self, boxes: list[Box], tail_m: float, head_m: float, y_m: float, sureness: tuple[float, float]
    ) -> None:
        gauss, sd_px = self._random.gauss, _JITTER_PX
        jitter_px = gauss(0.0, sd_px), gauss(0.0, sd_px), gauss(0.0, sd_px), gauss(0.0, sd_px)
        self._sketches += (tail_m, head_m, y_m, *jitter_px, self._random.betavariate(*sureness))
        self._homes.append(boxes)


def check_camera(camera: Camera) -> None:
    """Raises ValueError unless it can be calibrated and has all its lanes in front of it."""
    try:
        calibration = calibration_of(camera)
        for lane in camera.lanes:
            calibration.to_pixels(lane.start, lane.y)
            calibration.to_pixels(lane.end, lane.y)
    except CalibrationError as error:
        raise ValueError(f"camera {camera.name}: {error}") from error
