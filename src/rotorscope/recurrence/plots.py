"""Binary, distance and rainbow recurrence plots.

Each takes windows of shape (windows, samples), or with more leading axes, which it keeps. Distances are
Euclidean. Row 0 is the window's start. A `size` resizes the plot, down or up.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from rotorscope.errors import InputError
from rotorscope.recurrence.colours import LARGEST_DISTANCE, suits_histograms
from rotorscope.recurrence.embedding import as_windows, count_points, require_comparable
from rotorscope.recurrence.resizing import area_footprints, box_footprints, plot_size
from rotorscope.recurrence.threshold import Threshold

MAX_VALUES = 1 << 31
"""The most values that one call returns."""


def binary_plot(
    windows: ArrayLike,
    *,
    dimension: int,
    delay: int,
    threshold: float | None = None,
    threshold_std: float | None = None,
    recurrence_rate: float | None = None,
    size: int | None = None,
) -> np.ndarray:
    """1 where two points are at most a radius apart: uint8 (windows, points, points).

    With `size`, the share of recurrent cells in each pixel: float32 (windows, size, size).

    The radius is `threshold` in the signal's unit, `threshold_std` standard deviations of the window, or
    whatever makes `recurrence_rate` of the window's plot recur. The default is a rate of 0.1.
    """
    from rotorscope.recurrence.kernels import full_binary, lanes, pairs, radius
    from rotorscope.recurrence.kernels.windows import prepare

    rule = Threshold(threshold, threshold_std, recurrence_rate)
    array, points, shape = _check(windows, dimension, delay, size)
    require_comparable(points)
    prepared, embedding = prepare(array), (int(dimension), int(delay))
    limits = radius.recurrence_limits(prepared, rule, points, *embedding)
    if size is None:
        cells = np.empty(math.prod(shape) + lanes.WIDTH, np.uint8)
        full_binary.full_binary(prepared.rows, limits, points, *embedding, cells)
        return cells[: -lanes.WIDTH].reshape(shape)
    out = np.empty((len(limits), 1, *shape[-2:]), np.float32)
    pairs.resized_binary(prepared.rows, limits, tuple(area_footprints(points, shape[-1])), *embedding, out)
    return out.reshape(shape)


def distance_plot(
    windows: ArrayLike, *, dimension: int = 1, delay: int = 1, size: int | None = None
) -> np.ndarray:
    """The distance between each pair of points, in the signal's unit: float32 (windows, size, size)."""
    from rotorscope.recurrence.kernels import pairs
    from rotorscope.recurrence.kernels.windows import prepare

    array, points, shape = _check(windows, dimension, delay, size)
    require_comparable(points)
    prepared, embedding = prepare(array), (int(dimension), int(delay))
    gains = (1 / prepared.scales).astype(np.float32)
    out = np.empty((len(gains), 1, *shape[-2:]), np.float32)
    pairs.resized_distance(prepared.rows, gains, tuple(area_footprints(points, shape[-1])), *embedding, out)
    return out.reshape(shape)


def rainbow_plot(
    windows: ArrayLike, *, size: int | None = 32, dimension: int = 1, delay: int = 1
) -> np.ndarray:
    """Distances over their maximum in the `rainbow` colour map: float32 (windows, 3, size, size) in 0..1.

    It is resized as by Pillow's box filter. `size=None` gives a pixel for each pair of points.
    """
    from rotorscope.recurrence.kernels import histograms, pairs, radius
    from rotorscope.recurrence.kernels.windows import prepare

    array, points, shape = _check(windows, dimension, delay, size, planes=(3,))
    prepared, embedding = prepare(array), (int(dimension), int(delay))
    under = tuple(box_footprints(points, shape[-1]))
    out = np.empty((len(prepared.rows), *shape[-3:]), np.float32)
    if suits_histograms(points, shape[-1], dimension):
        histograms.rainbow_by_histograms(prepared.rows, prepared.low, prepared.high, points, under, out)
    elif dimension == 1:
        pairs.full_rainbow(prepared.rows, _steps_per_unit(prepared.high - prepared.low), out)
    else:
        require_comparable(points)
        squared = radius.ranked_squared_distances(prepared.rows, points, *embedding, 1, math.comb(points, 2))
        pairs.resized_rainbow(prepared.rows, _steps_per_unit(np.sqrt(squared)), under, *embedding, out)
    return out.reshape(shape)


def _steps_per_unit(largest: np.ndarray) -> np.ndarray:
    return np.divide(LARGEST_DISTANCE, largest, out=np.zeros_like(largest), where=largest > 0)


def _check(
    windows: ArrayLike, dimension: int, delay: int, size: int | None, planes: tuple[int, ...] = ()
) -> tuple[np.ndarray, int, tuple[int, ...]]:
    """The windows as an array, the points in each, and the shape of the result."""
    array = as_windows(windows)
    points = count_points(array.shape[-1], dimension, delay)
    side = plot_size(points, size)
    shape = (*array.shape[:-1], *planes, side, side)
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"Plots of shape {shape} are past the limit of {MAX_VALUES:,} values a call. "
            "Encode fewer windows at a time, or give a smaller size."
        )
    return array, points, shape
