"""Resizing a plot by area: a pixel is the mean of the cells under it, part cells in proportion."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotorscope.errors import InputError
from rotorscope.recurrence.embedding import require_count

MAX_SIZE = 16_384
"""The most pixels along a plot's side."""


class Footprints(NamedTuple):
    """The points under each pixel of one side. Both arrays are (most points under a pixel, size)."""

    points: np.ndarray
    weights: np.ndarray
    """Whole numbers, so that sums of them are exact. Each pixel's add up to the number of points."""


def plot_size(points: int, size: int | None) -> int:
    """The pixels along a side: one a point, unless a size is given."""
    side = points if size is None else require_count("size", size)
    if side > MAX_SIZE:
        raise InputError(
            f"A plot of {side:,} pixels a side is past the limit of {MAX_SIZE:,}. Give a smaller size."
        )
    return side


@lru_cache(maxsize=16)
def footprints(points: int, size: int) -> Footprints:
    # On a line of length points x size, a point is `size` long and a pixel is `points` long.
    left = np.arange(size) * points
    right = left + points
    first, last = left // size, (right - 1) // size
    under = first + np.arange((last - first).max() + 1)[:, None]
    overlap = np.minimum(right, (under + 1) * size) - np.maximum(left, under * size)
    return Footprints(np.minimum(under, last), overlap.clip(0).astype(np.float32))
