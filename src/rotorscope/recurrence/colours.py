"""Matplotlib's `rainbow` colour map, as formulas."""

import numpy as np

from rotorscope.recurrence.threshold import TIE_MARGIN

STEPS = 256
"""The map's number of colours. Distance d, as a share of the largest, gets colour floor(256 d)."""
LEVELS = STEPS + 1
"""Amplitude levels of the histograms, one step apart from a window's least sample to its greatest."""
LARGEST_DISTANCE = STEPS * TIE_MARGIN
"""In steps. With the margin, distances that fall just on a step all get the same colour."""


def suits_histograms(points: int, size: int, dimension: int) -> bool:
    """Whether a rainbow plot is drawn from amplitude histograms, and not pair by pair."""
    return dimension == 1 and size != points


def rainbow(index: np.ndarray) -> np.ndarray:
    """Red, green and blue, on a new first axis, of colours numbered from 0 to 255."""
    position = index / (STEPS - 1)
    red = np.minimum(np.abs(2 * position - 0.5), 1)
    return np.stack([red, np.sin(np.pi * position), np.cos(np.pi / 2 * position)])


def gap_colours() -> np.ndarray:
    """(3, LEVELS, LEVELS): the mean colour of a pair of samples near two amplitude levels."""
    gaps = np.abs(np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)))
    # The map rounds distances down, by half a step on average.
    return rainbow(np.maximum(gaps - 0.5, 0))
