"""What the pool and its surroundings look like: a sample of each one's colours, and the features that part them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from passline.perception.melt import features
from passline.perception.melt.features import BINS, Floats
from passline.perception.melt.geometry import Cells, Image, image
from passline.perception.melt.parts import Parts

_SAMPLE = 1000
_TINT_SD = np.float32(2.0)  # no two pools are quite alike, so a feature must part them by more than this
_RESELECT_EVERY = 8  # updates
_RANKED_ON_EVERY = 2  # of the colours in the sample
_GOOD_SEPARATION = 0.6
_MOST_FEATURES = 3
_MOST_LOG_ODDS, _BINS_PER_LOG_ODDS = 4.0, 4.0
_LEAST_LEARNT_LIKENESS = 40
_SAME_HUE, _OTHER_HUE = 4.0, 20.0  # levels
_TAILS = (np.eye(BINS) + np.exp(-features.BINS_APART / 5) / 200).astype(np.float32)


class ColourModel:
    """Keeping colours rather than one histogram lets the feature change with nothing forgotten.

    `separation` is from 0 to 1: how much more like the pool its own colours are than those of its surroundings.
    """

    def __init__(self, patch: Image, box: Cells, parts: Parts) -> None:
        self._parts, self._chance, self._updates = parts, np.random.default_rng(0), 0
        self._target = self._tinted(self._draw(patch[box], _SAMPLE))
        self._background = self._tinted(self._draw(_around(patch, box), _SAMPLE))
        self._select()

    def bins(self, patch: Image) -> Image:
        bins = cv2.transform(patch, self._maps)
        if len(self.features) > 1:
            bins = cv2.transform(cv2.LUT(bins, self._odds), _SUM)
        bins = image(cv2.threshold(cv2.extractChannel(bins, 0), BINS - 1, 0, cv2.THRESH_TRUNC)[1])
        if self._parts.more_features:
            np.putmask(bins, self.is_foreign(patch), self._least_like)
        return bins

    def is_foreign(self, patch: Image) -> NDArray[np.bool_]:
        """Far darker than the pool, or of another hue. A feature is blind to two of colour's three dimensions."""
        return np.equal(cv2.inRange(cv2.transform(patch, self._bounds), _LOWEST, _HIGHEST), 0)

    def usual(self, in_view: float) -> float:
        """The mean likeness, from 0 to 1, of a box with that share of the pool in it."""
        return self.usual_outside + in_view * self.separation

    @property
    def is_shadow(self) -> bool:
        """Whether the target is only a darker part of its surroundings, as an empty mould is."""
        inside, outside = _median(self._target), np.array(self.backdrop)
        shade = inside @ outside / (outside @ outside + 1)
        return bool(shade < 1 and np.linalg.norm(inside - shade * outside) < _SAME_HUE)

    def likeness(self, bins: Image) -> Image:
        """For each cell, the chance from 0 to 255 that its colour is the pool's."""
        return image(cv2.LUT(bins, self._chances))

    def learn(self, patch: Image, box: Cells, share: float, everything: bool = False) -> None:
        """Eq. 18: that share of the model gives way to what is in the box, but for what is clearly something else."""
        inside = self._draw(patch[box], round(share * _SAMPLE))
        if not everything:
            inside = inside[self.likeness(self.bins(inside[None]))[0] > _LEAST_LEARNT_LIKENESS]
        self._replace(inside, self._draw(_around(patch, box), round(2 * share * _SAMPLE)))
        self._updates += 1
        self._refresh(reselect=self._updates % _RESELECT_EVERY == 0)

    def adopt(self, patch: Image, box: Cells, is_metal: NDArray[np.bool_], share: float) -> None:
        """Makes room for another pool, with its mould."""
        count = round(share * _SAMPLE)
        self._replace(self._draw(patch[box][is_metal], count), self._draw(_around(patch, box), count))
        self._refresh(reselect=True)

    def relight(self, gains: Floats) -> None:
        """The light has changed by these factors of blue, green and red."""
        self._target *= gains
        self._background *= gains
        self._maps[:, :3] /= gains
        self._bounds[:, :3] /= gains

    def _replace(self, inside: Image, outside: Image) -> None:
        for sample, colours in ((self._target, inside), (self._background, outside)):
            sample[self._places(_SAMPLE, len(colours))] = self._tinted(colours)

    def _places(self, among: int, count: int) -> NDArray[np.intp]:
        return (self._chance.random(count) * among).astype(np.intp)

    def _draw(self, cells: Image, count: int) -> Image:
        colours = cells.reshape(-1, 3)
        return colours[self._places(len(colours), count)]

    def _tinted(self, colours: Image) -> Floats:
        return colours + _TINT_SD * self._chance.standard_normal(colours.shape, np.float32)

    def _refresh(self, reselect: bool) -> None:
        if reselect and self._parts.reselection:
            self._select()
        else:
            self._describe()

    def _select(self) -> None:
        self.backdrop: list[float] = _median(self._background).tolist()
        self.ranking = features.rank(self._target[::_RANKED_ON_EVERY], self._background[::_RANKED_ON_EVERY])
        self._bounds, self.contrast = _bounds(self._target), _contrast(self._target, self._background)
        self._use([int(self.ranking.ratios.argmax())])
        if self.separation < _GOOD_SEPARATION and self._parts.more_features:
            self._use(self.ranking.unlike(_MOST_FEATURES))

    def _use(self, chosen: list[int]) -> None:
        self.features, self._maps = chosen, self.ranking.maps[(chosen * 3)[:3]]  # OpenCV is quicker with three rows
        self._target_weights: Floats | None = None
        self._describe()

    def _describe(self) -> None:
        bins = [
            features.binned(sample, self._maps[: len(self.features)]) for sample in (self._target, self._background)
        ]
        target, background = features.histograms(np.vstack(self._joined(*bins) if len(self.features) > 1 else bins))
        if self._target_weights is None:
            self._target_weights = features.target_weights(target, background)
        self.histogram = self.weighted = target
        if self._parts.weights == "model":
            self.weighted = target * features.background_weights(background) * self._target_weights
        tailed = _tailed(target)
        chances = tailed / (tailed + _tailed(background))
        self._chances = np.zeros(256, np.uint8)
        self._chances[:BINS], self._least_like = 255 * chances, chances.argmin().astype(np.uint8)
        self.usual_outside = float(chances @ background)
        self.separation = max(float(chances @ target) - self.usual_outside, 1e-3)

    def _joined(self, *bins: features.Bins) -> list[features.Bins]:
        """Several features become one: the sum of their log odds."""
        target, background = (_tailed(features.histograms(rows)) for rows in bins)
        odds = np.log(target / background).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS) * np.float32(_BINS_PER_LOG_ODDS)
        self._odds = (odds.T * _LEVELS_PER_BIN + 128.5).astype(np.uint8)[_BIN_OF_LEVEL][None]
        sums = (sum(each.take(row) for each, row in zip(odds, rows, strict=True)) for rows in bins)
        return [np.clip(each + (BINS / 2 + 0.5), 0, BINS - 1).astype(np.int16) for each in sums]


# The odds are kept in bytes, about 128, since OpenCV adds those up several times as quickly.
_LEVELS_PER_BIN = 127 / (_MOST_LOG_ODDS * _BINS_PER_LOG_ODDS)
_BIN_OF_LEVEL = np.minimum(np.arange(256), BINS - 1)
_SUM = np.array([[1, 1, 1, BINS / 2 * _LEVELS_PER_BIN - 3 * 128]] * 3, np.float32) / _LEVELS_PER_BIN


def _median(sample: Floats) -> Floats:
    return np.sort(sample.T)[:, _SAMPLE // 2]


def _bounds(target: Floats) -> Floats:
    """Takes a colour to three numbers, which are all from 1 to 254 if it could be the pool's. Glare always could."""
    values = np.sort(_TONES @ target.T)
    low, high = values[:, _SAMPLE // 50], values[:, -_SAMPLE // 50]
    spare = _OTHER_HUE + (high - low) / 2
    low, high = np.minimum(low, 0) - spare, np.maximum(high, 0) + spare
    low[0], high[0] = 0.6 * values[0, _SAMPLE // 50] - 5, 270
    scales = 254 / (high - low)
    return np.column_stack((_TONES * scales[:, None], 0.5 - low * scales)).astype(np.float32)


_TONES = np.array([(1 / 3, 1 / 3, 1 / 3), (1, 0, -1), (-0.5, 1, -0.5)], np.float32)  # brightness, and two of hue
_LOWEST, _HIGHEST = (1, 1, 1), (254, 254, 254)


def _contrast(target: Floats, background: Floats) -> Floats:
    """Fisher's weights for blue, green and red, scaled so that the pool is 1 above its surroundings."""
    means = [_EVENLY @ sample for sample in (target, background)]
    deviations = np.concatenate((target - means[0], background - means[1]))
    apart = means[0] - means[1]
    weights = np.linalg.solve(deviations.T @ deviations / len(deviations) + _OTHER_HUE**2 / 4 * np.eye(3), apart)
    return np.asarray(weights / (weights @ apart + 1e-6), np.float32)


_EVENLY = np.full(_SAMPLE, 1 / _SAMPLE, np.float32)


def _around(patch: Image, box: Cells) -> Image:
    rows, columns = box
    sides = (patch[: rows.start], patch[rows.stop :], patch[rows, : columns.start], patch[rows, columns.stop :])
    return np.concatenate([side.reshape(-1, 3) for side in sides])


def _tailed(histogram: Floats) -> Floats:
    """A colour that neither side has shown goes to the nearer, and one far from both to neither."""
    return histogram @ _TAILS + np.float32(5e-5)
