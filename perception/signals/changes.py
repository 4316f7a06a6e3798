"""Reduces a signal to its changes, and to the samples that show how exactly each change can be dated."""

import numpy as np

from passline.perception.signals.arrow import Cells, Ints, Mask, mask, pc


def differs_from_previous(cells: Cells) -> Mask:
    """For each cell but the first. Cells are compared as written, so only those that are kept need parsing."""
    later, earlier = cells[1:], cells[:-1]
    differs = mask(pc.not_equal(later, earlier))
    if cells.null_count:
        differs = differs | mask(pc.xor(later.is_null(), earlier.is_null()))
    return differs


def worth_keeping(times_us: Ints, differs: Mask) -> Ints:
    """Indices of the first sample, each change, and the last samples at the two times before each change.

    The end counts as a change, since the next chunk may begin with one. So no state passes between chunks.
    """
    changes = differs.nonzero()[0] + 1
    if len(changes) == len(differs):
        return np.arange(len(times_us))
    before = np.concatenate([times_us.searchsorted(times_us[changes]), [len(times_us)]]) - 1
    before = before[before >= 0]
    before_that = times_us.searchsorted(times_us[before]) - 1
    keep = np.zeros(len(times_us), bool)
    keep[0] = keep[changes] = keep[before] = keep[before_that[before_that >= 0]] = True
    return keep.nonzero()[0]
