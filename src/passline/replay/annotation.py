"""Draws what the tracker believes on a camera's frames, and writes them as a video."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np

from passline.calibrating import calibration_of
from passline.dsl.model import Camera
from passline.engine.cameras import Expected
from passline.engine.world import World
from passline.perception.cameras.projection import corners_px
from passline.perception.video.lookout import Sight
from passline.perception.video.reading import Frame, Picture
from passline.perception.video.writing import VideoWriter

_BOX, _SURE, _UNSURE, _BLIND = (200, 200, 200), (255, 220, 60), (0, 230, 255), (80, 80, 255)  # blue, green, red
_TEXT_HEIGHTS = 42  # in a frame's height
_QUALITY = 26


class Annotator:
    def __init__(self, path: Path, cameras: Sequence[Camera], rate_hz: float) -> None:
        self._path, self._cameras, self._rate_hz = path, cameras, rate_hz
        self._calibrations = {camera.name: calibration_of(camera) for camera in cameras if camera.lanes}
        self._writer: VideoWriter | None = None
        self._start = 0.0
        self._font = cv2.FontFace("sans")

    def write(self, stamp: float, frame: Frame, world: World, sights: Mapping[str, Sight]) -> None:
        if self._writer is None:
            self._start, created = stamp, datetime.fromtimestamp(stamp, UTC)
            self._writer = VideoWriter(self._path, frame.size_px, self._rate_hz, created, _QUALITY)
        picture = frame.picture().copy()
        for row, camera in enumerate(self._cameras):
            scale = frame.size_px[0] / camera.frame[0] if camera.frame else 1.0
            sight = sights.get(camera.name, Sight([]))
            for left, top, width, height, _ in sight.boxes:
                cv2.rectangle(picture, [round(scale * each) for each in (left, top, width, height)], _BOX)
            if sight.blind:
                self._text(picture, f"{camera.name} is blind: {sight.blind}", (0, 0), row, _BLIND)
            expected = world.watch.expected(camera.name)
            for lane in camera.lanes:
                for number, piece in enumerate(expected[lane.area]):
                    self._piece(picture, camera, lane.y, piece, scale, number % 3)
        self._writer.write(stamp - self._start, picture)

    def _piece(self, picture: Picture, camera: Camera, y_m: float, seen: Expected, scale: float, row: int) -> None:
        fields = seen.piece.fields
        outline = corners_px(self._calibrations[camera.name], seen.tail_m, seen.head_m, y_m, 2 * camera.piece_width)
        corners = (scale * np.array(outline)).clip(-1e5, 1e5).astype(np.int32)
        colour = _SURE if fields["identity"] == "confirmed" else _UNSURE
        cv2.polylines(picture, [corners], True, colour, max(1, len(picture) // 400), cv2.LINE_AA)
        confidence = 1.0 if fields["confidence"] is None else fields["confidence"]
        state = f"{fields['state']} {confidence:.0%}" if fields["state"] else None
        words = filter(None, (seen.piece.name, state, fields["identity"] or "unknown"))
        left, bottom = corners[:, 0].min(), corners[:, 1].max()
        self._text(picture, ", ".join(words), (int(left), int(bottom) + 4), row, colour)

    def _text(self, picture: Picture, text: str, corner: tuple[int, int], row: int, colour: tuple[int, ...]) -> None:
        height, width = picture.shape[:2]
        size = max(11, height // _TEXT_HEIGHTS)
        wide, high = cv2.getTextSize((width, height), text, (0, size), self._font, size)[2] + 6, size + 8
        left, top = max(0, min(corner[0], width - wide)), max(0, min(corner[1] + row * high, height - high))
        cv2.rectangle(picture, (left, top, wide, high), (25, 25, 25), cv2.FILLED)
        cv2.putText(picture, text, (left + 3, top + size + 1), colour, self._font, size)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
