"""Delay embedding, and the checks that every function here makes of its windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from rotorscope.errors import InputError

MAX_POINTS = 131_072
"""The most embedded points in a window whose every pair is compared."""
NOT_FINITE = "The signal holds NaN or infinite values. Remove them, or cut around them."


def require_count(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} is {value!r}. Give a whole number, {least} or more.")
    return int(value)


def count_points(samples: int, dimension: int, delay: int) -> int:
    """How many embedded points a window of this many samples has."""
    span = (require_count("dimension", dimension) - 1) * require_count("delay", delay)
    if samples < span + 2:
        raise InputError(
            f"A window of {samples} samples is too short: dimension {dimension} with delay {delay} needs "
            f"at least {span + 2}. Use a longer window, or a smaller dimension or delay."
        )
    return samples - span


def require_comparable(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(
            f"A window of {points:,} points is past the limit of {MAX_POINTS:,}. Cut it into shorter windows."
        )


def as_windows(windows: ArrayLike) -> np.ndarray:
    """Real numbers with time on the last axis, and at least one axis before it."""
    array = np.asarray(windows)
    if array.ndim == 0 or array.dtype.kind not in "fiub":
        raise InputError(
            f"Got {array.dtype} of shape {array.shape}. Give real numbers of shape (windows, samples)."
        )
    return array[None] if array.ndim == 1 else array


def embed(windows: ArrayLike, *, dimension: int, delay: int) -> np.ndarray:
    """A read-only view (windows, points, dimension), whose point i is x[i], x[i + delay] and so on."""
    array = as_windows(windows)
    samples = array.shape[-1]
    span = samples - count_points(samples, dimension, delay) + 1
    return sliding_window_view(array, span, axis=-1)[..., ::delay]
