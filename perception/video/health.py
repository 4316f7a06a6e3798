"""Whether a camera can still see. One that can't must never be taken to show an empty table."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from passline.perception.video.reading import Picture

_THUMBNAIL_PX = (320, 180)
_BLACK = 20  # grey levels, which all but a thousandth of the picture is below
_STILL, _STIRRED = 4, 30  # grey levels: the most that any pixel has changed by
_LIVELY_FRAMES = 10  # of a sensor's noise in a row. A frozen picture that is encoded anew flickers at key frames only
_STUCK_S = 1.0
_CLOCK_ROWS, _TICK_S = _THUMBNAIL_PX[1] // 8, 1.5  # at the top and bottom, where a camera writes the time
_LONGEST_REPEAT_S = 30.0  # a codec may repeat a quiet scene exactly, but not across its key frames
_LEAST_DETAIL, _FOGGED = 0.1, 0.3  # grey levels a pixel, and a share of what is usual
_SHARPEST = 5.0  # an edge counts for no more, so that a glowing piece doesn't outweigh the hall
_PLAY_PX = 6  # of the half-size thumbnail: how far around its place the usual view is looked for
_LEAST_LIKENESS, _BETTER_ELSEWHERE = 0.1, 0.75
_LEARNING = 0.005


class Health:
    """Takes the first clear picture for the calibrated one, and follows slow changes of light from there."""

    def __init__(self, is_rough: bool = False) -> None:
        """A rough calibration is none the worse for a shift of a pixel of the thumbnail."""
        self._in_place = slice(_PLAY_PX - is_rough, _PLAY_PX + is_rough + 1)
        self._last: Picture | None = None
        self._usual: NDArray[np.float32] | None = None
        self._changed_at = -math.inf
        self._trouble: str | None = None
        self._still: Picture | None = None
        self._still_since, self._has_lasted = 0.0, False
        self._lively_frames, self._ticked_at = 0, -math.inf

    def trouble(self, time_s: float, picture: Picture, should_move: bool, was_moving: bool = False) -> str | None:
        """None if it can see, or else "black", "fogged", "moved" or "frozen".

        `should_move` is the engine's word, and `was_moving` only that of the last frames.
        """
        thumbnail = np.asarray(cv2.cvtColor(cv2.resize(picture, _THUMBNAIL_PX), cv2.COLOR_BGR2GRAY), np.uint8)
        change = math.inf if self._last is None else cv2.norm(thumbnail, self._last, cv2.NORM_INF)
        self._last = thumbnail
        self._judge(thumbnail)
        if change:
            self._changed_at = time_s
        # A piece that stops leaves a codec some frames of touching up. A stream that stops leaves none.
        is_repeated = not change and (was_moving or time_s - self._changed_at > _LONGEST_REPEAT_S)
        is_stuck = self._is_stuck(time_s, thumbnail, change, should_move)
        return self._trouble or ("frozen" if is_repeated or is_stuck else None)

    def _is_stuck(self, time_s: float, thumbnail: Picture, change: float, should_move: bool) -> bool:
        """Still while a piece should move. Once that has lasted, it holds until the picture comes to life.

        A codec can take out all noise. A clock that ticks in a still picture is then the only sign of life.
        """
        self._lively_frames = self._lively_frames + 1 if change > _STILL else 0
        if self._still is None:
            if should_move and change <= _STILL:
                self._still, self._still_since, self._has_lasted, self._ticked_at = thumbnail, time_s, False, -math.inf
            return self._still is not None
        stirred = cv2.absdiff(thumbnail, self._still) > _STIRRED
        if self._lively_frames >= _LIVELY_FRAMES or stirred[_CLOCK_ROWS:-_CLOCK_ROWS].any():
            self._still = None
        elif stirred.any():
            self._still, self._ticked_at = thumbnail, time_s
        elif should_move:
            self._has_lasted = time_s - self._still_since >= _STUCK_S
        elif not self._has_lasted:
            self._still = None
        return self._still is not None and time_s - self._ticked_at > _TICK_S

    def _judge(self, thumbnail: Picture) -> None:
        smooth = cv2.pyrDown(thumbnail).astype(np.float32)
        detail = np.asarray(np.clip(smooth - cv2.blur(smooth, (5, 5)), -_SHARPEST, _SHARPEST), np.float32)
        usual = detail if self._usual is None else self._usual
        if np.count_nonzero(thumbnail > _BLACK) < thumbnail.size / 1000:
            self._trouble = "black"
        elif np.abs(detail).mean() < max(_LEAST_DETAIL, _FOGGED * float(np.abs(usual).mean())):
            self._trouble = "fogged"
        else:
            likeness = cv2.matchTemplate(detail, usual[_PLAY_PX:-_PLAY_PX, _PLAY_PX:-_PLAY_PX], cv2.TM_CCORR_NORMED)
            in_place, best = float(likeness[self._in_place, self._in_place].max()), float(likeness.max())
            self._trouble = "moved" if in_place < max(_LEAST_LIKENESS, _BETTER_ELSEWHERE * best) else None
            if self._usual is None or (not self._trouble and in_place == best):
                self._usual = usual + _LEARNING * (detail - usual)
