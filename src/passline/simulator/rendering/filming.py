"""Films a simulated line through one of its cameras."""

from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np

from passline.calibrating import setup_of
from passline.dsl.model import Camera, Plant, Stand
from passline.perception.detection.strips import Strip
from passline.perception.video.writing import VideoWriter
from passline.simulator.records import Frame
from passline.simulator.rendering.metal import Bar, Finish
from passline.simulator.rendering.scenery import Table
from passline.simulator.rendering.stage import Stage
from passline.simulator.rendering.viewpoints import Viewpoint

_WIDTH_PX = 960  # a stream of any size will do, and this one is four times as quick to draw as 1080p
_QUALITY = 25


class Film:
    """Pieces glow in the areas that have a stand. The file is named for the camera and its first frame's stamp."""

    def __init__(
        self,
        folder: Path,
        camera: Camera,
        plant: Plant,
        seed: int,
        rate_hz: float,
        width_px: int = _WIDTH_PX,
        preset: str = "ultrafast",
    ) -> None:
        setup = setup_of(camera)
        if setup.frame_px is None:
            raise ValueError(f"camera {camera.name} can't be filmed without its size, as in `frame (1920, 1080)`")
        self._folder, self._name, self._seed, self._rate_hz = folder, camera.name, seed, rate_hz
        width, height = setup.frame_px
        self._size_px = width_px, 2 * round(width_px * height / width / 2)
        whole = Viewpoint.of(setup.calibration, setup.frame_px, camera.pose.focal_px if camera.pose else None)
        whole = whole.reframed(0, 0, width, height, self._size_px)
        strips = [Strip(setup.calibration, lane, setup.frame_px) for lane in setup.lanes]
        tables = [Table(s.lane.y_m, s.from_m, s.to_m, s.width_m, camera.piece_width) for s in strips]
        self._tables = {strip.lane.area: table for strip, table in zip(strips, tables, strict=True)}
        self._hot_areas = {stand.area for stand in plant.each(Stand)}
        # Only the rows that show the tables are drawn anew for each frame.
        corners = [(x, t.y_m + side * t.width_m, 0) for t in tables for x in t.drawn_m for side in (-0.7, 0.7)]
        rows = whole.pixels(corners)[:, 1].clip(0, self._size_px[1])
        top, bottom = int(rows.min()), int(rows.max())
        band = whole.reframed(0, top, width_px, bottom - top, (width_px, bottom - top))
        chance = [seed % 2**32, crc32(camera.name.encode())]
        self._picture, self._rows = Stage(np.random.default_rng(chance), whole, tables).picture([]), slice(top, bottom)
        self._stage = Stage(np.random.default_rng(chance), band, tables)
        self._finish = lru_cache(maxsize=256)(self._new_finish)
        self._writer: VideoWriter | None = None
        self._start, self._preset = 0.0, preset

    def _new_finish(self, piece: str, area: str) -> Finish:
        return Finish.random(
            np.random.default_rng([self._seed % 2**32, crc32(piece.encode())]), area in self._hot_areas
        )

    def add(self, frame: Frame) -> None:
        if self._writer is None:
            self._start, start = frame.time, datetime.fromtimestamp(round(frame.time, 3), UTC)
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._folder / f"{self._name}_{start:%Y%m%dT%H%M%S}.{round(start.microsecond / 1000):03}Z.mp4"
            self._writer = VideoWriter(path, self._size_px, self._rate_hz, start, _QUALITY, self._preset)
        bars = [Bar(self._tables[area], tail, head, self._finish(name, area)) for name, area, tail, head in frame.metal]
        self._picture[self._rows] = self._stage.picture(bars, frame.time - self._start)
        self._writer.write(frame.time - self._start, self._picture)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
