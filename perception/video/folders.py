"""A folder of pictures as a video."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import cv2
import numpy as np

from passline.perception.video.naming import pictures_in, time_in_name
from passline.perception.video.reading import Frame, Picture, VideoError, check_size

_SHORTEST_FRAME_S = 0.002  # anything quicker is a frame's number, read as the fraction of a second


def read_picture(path: Path) -> Picture:
    data = np.frombuffer(path.read_bytes(), np.uint8)
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except cv2.error:  # it is empty, or claims more pixels than OpenCV will decode
        picture = None
    if picture is None:
        raise VideoError(f"{path} is not a picture")
    check_size(path, picture.shape[1], picture.shape[0])
    return np.asarray(picture, np.uint8)


class FrameFolder:
    """Each name has the picture's time, or with `rate_hz` its number. A missing number is a lost frame."""

    def __init__(self, path: Path, zone: tzinfo, rate_hz: float | None = None) -> None:
        self.path = path
        files = pictures_in(path)
        if not files:
            raise VideoError(f"{path} has no pictures in it")
        stamps = [stamp for file in files if (stamp := time_in_name(file.stem, zone)) is not None]
        self.created = None
        if stamps:
            self.created = datetime.fromtimestamp(min(stamps), UTC)
        if rate_hz is None:
            is_counter = len(stamps) > 1 and max(stamps) - min(stamps) <= (len(stamps) - 1) * _SHORTEST_FRAME_S
            if len(set(stamps)) < len(files) or is_counter:
                raise VideoError(f"the names in {path} don't each have a time of their own: say how fast with --fps")
        else:
            stamps = [_number(file) / rate_hz for file in files]
        if len(set(stamps)) < len(files):
            raise VideoError(f"two pictures in {path} have the same number")
        self._files = sorted(zip(stamps, files, strict=True))
        self.duration_s = max(stamps) - min(stamps)
        self.rate_hz = rate_hz or (len(files) - 1) / (self.duration_s or 1) or 1.0

    def __iter__(self) -> Iterator[Frame]:
        """A picture that can't be read is passed over, and reported after the last."""
        faults = []
        for stamp, file in self._files:
            try:
                yield Frame.of(stamp - self._files[0][0], read_picture(file))
            except (VideoError, OSError) as error:
                faults.append(error)
        if faults:
            raise VideoError(f"{faults[0]}" + f", nor are {len(faults) - 1} more" * (len(faults) > 1))


def _number(file: Path) -> int:
    if not (numbers := re.findall(r"\d+", file.stem)):
        raise VideoError(f"{file} has neither a time nor a number in its name")
    return int(numbers[-1])
