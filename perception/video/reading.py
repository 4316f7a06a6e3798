"""Frames with their true times, from a video file."""

import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Self

import av
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""Rows, columns, and blue, green and red."""

_MOST_PIXELS = 8192 * 8192
_SHORTFALL_S = 1.0  # by which the frames may end before the file says they do


class VideoError(ValueError):
    """The pictures can't be read. The message names the file and says why."""


def check_size(path: Path, width_px: int, height_px: int) -> None:
    if width_px * height_px > _MOST_PIXELS:
        raise VideoError(f"{path} has frames of {width_px}x{height_px}; the limit is 8192x8192")


def scale_between(size_px: tuple[int, int], declared_px: tuple[int, int]) -> tuple[float, float]:
    """Across and down. Raises VideoError unless the two have one shape."""
    (width, height), (known_width, known_height) = size_px, declared_px
    if not math.isclose(width / height, known_width / known_height, rel_tol=0.01):
        raise VideoError(f"its frames are {width}x{height}, but the line says {known_width}x{known_height}")
    return width / known_width, height / known_height


class Frame:
    """`time_s` counts from the video's start. Turning a frame into a picture costs, so that waits until asked for."""

    __slots__ = ("_picture", "decoded", "time_s")

    def __init__(self, time_s: float, decoded: av.VideoFrame) -> None:
        self.time_s, self.decoded = time_s, decoded
        self._picture: Picture | None = None

    @classmethod
    def of(cls, time_s: float, picture: Picture) -> Self:
        frame = cls(time_s, av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), format="bgr24"))
        frame._picture = picture
        return frame

    @property
    def size_px(self) -> tuple[int, int]:
        return self.decoded.width, self.decoded.height

    def picture(self) -> Picture:
        if self._picture is None:
            self._picture = np.asarray(self.decoded.to_ndarray(format="bgr24"), np.uint8)
        return self._picture


class VideoFile:
    """Iterating gives each frame, and raises VideoError after the last good one if the file is cut short."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise VideoError(f"there is no video {path}")
        with self._open() as container:
            if not container.streams.video:
                raise VideoError(f"{path} has no pictures in it")
            stream = container.streams.video[0]
            self.size_px = stream.codec_context.width, stream.codec_context.height
            self.rate_hz = float(stream.average_rate or stream.guessed_rate or 25)
            self.duration_s = (container.duration or 0) / av.time_base
            created = container.metadata.get("creation_time")
        check_size(path, *self.size_px)
        try:
            self.created = datetime.fromisoformat(created) if created else None
        except ValueError:
            self.created = None

    def _open(self) -> av.container.InputContainer:
        try:
            # A playlist is a file too, and must not send us to the addresses in it.
            return av.open(str(self.path.resolve()), container_options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            raise VideoError(f"{self.path} is not a video, or its end is missing: {error.strerror}") from None

    def __iter__(self) -> Iterator[Frame]:
        first_s, time_s, read_to_s = None, 0.0, 0.0
        with self._open() as container:
            stream, number, corrupt = container.streams.video[0], 0, 0
            try:
                for packet in container.demux():
                    if packet.pts is not None and packet.time_base:  # sound may go on after the pictures
                        read_to_s = max(read_to_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                    for decoded in stream.decode(packet) if packet.stream is stream else ():
                        stamp_s = number / self.rate_hz if decoded.pts is None else decoded.time
                        first_s, number = stamp_s if first_s is None else first_s, number + 1
                        if stamp_s - first_s < time_s - _SHORTFALL_S:
                            raise VideoError(f"the clock of {self.path} goes back after {time_s:.1f} s: split it there")
                        time_s = stamp_s - first_s
                        corrupt += decoded.is_corrupt
                        if not decoded.is_corrupt:
                            yield Frame(time_s, decoded)
            except av.FFmpegError as error:
                raise VideoError(f"{self.path} is damaged after {time_s:.1f} s: {error.strerror}") from None
        if first_s is None:
            raise VideoError(f"{self.path} has no frame that can be decoded")
        if max(read_to_s, time_s) < self.duration_s - _SHORTFALL_S:
            raise VideoError(f"{self.path} is cut short: it ends after {time_s:.1f} s of its {self.duration_s:.1f} s")
        if corrupt:
            raise VideoError(f"{self.path} has {corrupt} damaged frames, which were passed over")
