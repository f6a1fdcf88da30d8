"""Windows as the kernels take them, and the distances between their points."""

import math
from typing import NamedTuple

import numpy as np

from rotorscope.errors import InputError
from rotorscope.recurrence.embedding import NOT_FINITE
from rotorscope.recurrence.kernels.lanes import WIDTH, Lanes, filled, inlined, kernel, load

PADDING = 2 * WIDTH


class Prepared(NamedTuple):
    rows: np.ndarray
    """float32 (windows, samples + PADDING). The padding is NaN, so points past the end never recur."""
    scales: np.ndarray
    """The power of two that each window was multiplied by."""
    low: np.ndarray
    high: np.ndarray
    """The least and the greatest sample of each row."""


def prepare(windows: np.ndarray) -> Prepared:
    """Take the offset and scale out of each window, so that float32 holds its squared distances."""
    dtype = np.float32 if windows.dtype == np.float32 else np.float64
    flat = np.ascontiguousarray(windows, dtype).reshape(-1, windows.shape[-1])
    flat.flags.writeable = False  # On our own view. Numba would compile again for each value of the flag.
    count, samples = flat.shape
    rows = np.empty((count, samples + PADDING), np.float32)
    prepared = Prepared(rows, np.empty(count), np.empty(count, np.float32), np.empty(count, np.float32))
    if not _normalise(flat, *prepared):
        raise InputError(NOT_FINITE)
    return prepared


@kernel
def _normalise(
    windows: np.ndarray, rows: np.ndarray, scales: np.ndarray, lows: np.ndarray, highs: np.ndarray
) -> bool:
    samples = windows.shape[1]
    for n in range(len(windows)):
        # Four running extremes, because each step of one waits for the last.
        low = high = other_low = other_high = windows[n, 0]
        for i in range(samples // 2 + 1):
            front, back = windows[n, i], windows[n, np.uint64(samples - 1 - i)]
            low, high = min(low, front), max(high, front)
            other_low, other_high = min(other_low, back), max(other_high, back)
        low, high = min(low, other_low), max(high, other_high)
        finite = 0
        for i in range(samples):
            finite += abs(windows[n, i]) < np.inf
        if finite < samples:
            return False
        # The offset is zero or a sample, and the scale a power of two, so equal distances stay equal.
        offset = min(max(0.0, low), high)
        scale = math.ldexp(1.0, min(-math.frexp(max(high - offset, offset - low))[1], 1000))
        for i in range(samples):
            rows[n, i] = (windows[n, i] - offset) * scale
        for i in range(PADDING):
            rows[n, np.uint64(samples + i)] = np.nan
        scales[n], lows[n], highs[n] = scale, (low - offset) * scale, (high - offset) * scale
    return True


@inlined
def squared_distances(
    row: np.ndarray, point: int, dimension: int, delay: int, others: tuple, less: float
) -> Lanes:
    """The squared distances from one point of a row to WIDTH others, minus `less`.

    `others` is an array, the index there of their first coordinates, and the step to each next coordinate.
    """
    array, first, step = others
    total = filled(-less)
    for axis in range(dimension):
        gap = row[np.uint64(point + axis * delay)] - load(array, first + axis * step)
        total = total + gap * gap
    return total
