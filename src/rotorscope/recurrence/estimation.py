"""Choosing an embedding: the delay by mutual information, and the dimension by Cao's method."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from rotorscope.errors import InputError
from rotorscope.recurrence.embedding import NOT_FINITE, as_windows, require_count

MAX_SAMPLES = 65_536
"""The estimates read this many samples from the start of a longer signal."""
MAX_DIMENSION = 64

_LEAST_SAMPLES = 32
_BINS = 48
_SMOOTHING = np.exp(-0.5 * (np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) / 2.5) ** 2)
_SMOOTHING /= _SMOOTHING.sum(axis=0)
_REFERENCES = 1000
_SATURATED = 0.85
_RANDOM_BAND = 0.15


@dataclass(frozen=True, eq=False)
class DelayEstimate:
    delay: int
    at_minimum: bool
    """False if the curve gave no first minimum, so that `reason` names another rule."""
    reason: str
    mutual_information: np.ndarray = field(repr=False)
    """In bits. Item k is for a delay of k samples, from 0."""


@dataclass(frozen=True, eq=False)
class DimensionEstimate:
    dimension: int
    saturated: bool
    """False if E1 never levelled off."""
    deterministic: bool
    """False if E2 stays near 1, as it does for noise."""
    reason: str
    e1: np.ndarray = field(repr=False)
    e2: np.ndarray = field(repr=False)
    """Item k of both curves is for dimension k + 1."""


def estimate_delay(signal: ArrayLike, *, max_delay: int | None = None) -> DelayEstimate:
    """The delay, in samples, at the first minimum of the mutual information (Fraser and Swinney, 1986).

    Without such a minimum, it is where the autocorrelation falls below 1/e. By default the curve runs to
    four times that delay, and to 32 at least.
    """
    series = _series(signal)
    decorrelation = _decorrelation_time(series)
    wanted = max(32, 4 * decorrelation) if max_delay is None else require_count("max_delay", max_delay)
    curve = _mutual_information(series, min(wanted, len(series) // 2))
    if not series.any():
        return DelayEstimate(1, False, "The signal is constant, so every delay is alike.", curve)
    # Sampling noise alone makes the curve wander by about this much.
    minimum = _first_minimum(curve, rise=8 * decorrelation**0.5 / len(series) + 0.002 * curve[0])
    if decorrelation == 1 and minimum != 1:
        reason = "Neighbouring samples are already unlike (autocorrelation below 1/e), as in a map or noise."
        return DelayEstimate(1, False, reason, curve)
    if minimum is not None:
        return DelayEstimate(minimum, True, "The first minimum of the mutual information.", curve)
    longest = len(curve) - 1
    rule = "where the autocorrelation falls below 1/e" if decorrelation <= longest else "the longest tried"
    reason = f"The mutual information has no minimum up to {longest} samples, so this delay is {rule}."
    return DelayEstimate(min(decorrelation, longest), False, reason, curve)


def estimate_dimension(
    signal: ArrayLike, *, delay: int, max_dimension: int = 10, theiler: int | None = None
) -> DimensionEstimate:
    """The first dimension at which Cao's E1 levels off near 1 (Cao, 1997).

    Neighbours are at least `theiler` samples apart in time, by default one more than the delay. Points
    that coincide, as a coarse converter makes them, are not neighbours: the nearest distinct point is.
    """
    series, delay = _series(signal), require_count("delay", delay)
    theiler = delay + 1 if theiler is None else require_count("theiler", theiler)
    if require_count("max_dimension", max_dimension) > MAX_DIMENSION:
        raise InputError(f"max_dimension is {max_dimension}, past the limit of {MAX_DIMENSION}. Give less.")
    spare = _LEAST_SAMPLES // 2 + 2 * theiler
    highest = min(int(max_dimension), (len(series) - spare) // delay - 1)
    if highest < 1:
        raise InputError(
            f"A signal of {len(series)} samples is too short: Cao's method with delay {delay} needs at least "
            f"{spare + 2 * delay}. Give a longer signal or a smaller delay."
        )
    e1, e2 = _cao_curves(series, delay, highest, theiler)
    if not series.any():
        return DimensionEstimate(1, True, False, "The signal is constant, so one dimension holds it.", e1, e2)
    high = e1 >= _SATURATED
    level = high & np.append(high[1:], True)
    deterministic = bool(np.any(np.abs(e2 - 1) > max(_RANDOM_BAND, 4 / np.sqrt(len(series)))))
    if level.any():
        dimension, reason = int(level.argmax()) + 1, f"E1 levels off here, at {_SATURATED} or more."
    else:
        dimension, reason = highest, "E1 does not level off, so this is the highest dimension tried."
    if not deterministic:
        reason += " E2 stays near 1, so the signal looks like noise and no dimension unfolds it."
    return DimensionEstimate(dimension, bool(level.any()), deterministic, reason, e1, e2)


def _series(signal: ArrayLike) -> np.ndarray:
    """One signal, scaled to 0..1. A constant one is all 0."""
    array = as_windows(signal)
    if array.size != max(array.shape) or array.size < _LEAST_SAMPLES:
        raise InputError(
            f"Got samples of shape {np.shape(signal)}. Give one channel of {_LEAST_SAMPLES} samples or more."
        )
    series = array.reshape(-1)[:MAX_SAMPLES].astype(np.float64)
    if not np.isfinite(series).all():
        raise InputError(NOT_FINITE)
    return (series - series.min()) / (np.ptp(series) or 1)


def _decorrelation_time(series: np.ndarray) -> int:
    """The first lag at which the autocorrelation is 1/e or less."""
    centred = series - series.mean()
    limit = centred @ centred / np.e
    return next(lag for lag in range(1, len(series) + 1) if centred[lag:] @ centred[:-lag] <= limit)


def _mutual_information(series: np.ndarray, longest: int) -> np.ndarray:
    # A few impulses must not squeeze all the other samples into one bin.
    tail = len(series) // 200
    low, high = np.sort(series)[[tail, -1 - tail]]
    scaled = (series - low) / (high - low) if high > low else series
    bins = (scaled * _BINS).clip(0, _BINS - 1).astype(np.intp)
    rows = bins * _BINS
    curve = np.empty(longest + 1)
    for lag in range(longest + 1):
        counts = np.bincount(rows[: len(bins) - lag] + bins[lag:], minlength=_BINS**2)
        # Unsmoothed bins give false minima on periodic and coarsely quantised signals.
        joint = _SMOOTHING @ counts.reshape(_BINS, _BINS) @ _SMOOTHING.T / (len(bins) - lag)
        curve[lag] = _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint.ravel())
    return curve.clip(0)


def _entropy(shares: np.ndarray) -> float:
    return -float(shares @ np.log2(shares + 1e-300))


def _first_minimum(curve: np.ndarray, rise: float) -> int | None:
    """The lowest point before the curve first climbs by more than `rise`."""
    climbed = np.flatnonzero(curve[1:] - np.minimum.accumulate(curve[1:]) > rise)
    return int(curve[1 : climbed[0] + 1].argmin()) + 1 if len(climbed) else None


def _cao_curves(series: np.ndarray, delay: int, highest: int, theiler: int) -> tuple[np.ndarray, np.ndarray]:
    from rotorscope.recurrence.kernels.neighbours import nearest_neighbours
    from rotorscope.recurrence.kernels.windows import prepare

    dimensions = highest + 1
    points = len(series) - dimensions * delay
    references = np.sort(np.random.default_rng(0).permutation(points)[:_REFERENCES])
    row = prepare(series).rows[0]
    neighbours, distances = nearest_neighbours(row, points, references, dimensions, delay, theiler, 1e-6)
    ahead = delay * np.arange(1, dimensions + 1)
    next_gaps = np.abs(row[references[:, None] + ahead] - row[neighbours + ahead]).astype(np.float64)
    growth = np.maximum(next_gaps / distances, 1).mean(axis=0)
    spread = next_gaps.mean(axis=0)
    return growth[1:] / growth[:-1], np.divide(
        spread[1:], spread[:-1], np.ones(highest), where=spread[:-1] > 0
    )
