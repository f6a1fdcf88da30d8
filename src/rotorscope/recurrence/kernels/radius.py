"""The radius within which points recur.

A rate needs the k-th smallest of all distances. A sample of pairs brackets it, one pass over all pairs
keeps the few inside the bracket, and the exact value is picked from those. Squared distances are ordered
by their bit patterns, which as integers sort like the floats do.
"""

import numpy as np

from rotorscope.recurrence.kernels.lanes import (
    WIDTH,
    bits_at_most,
    count_bits,
    inlined,
    kernel,
    lowest_bit,
    store,
)
from rotorscope.recurrence.kernels.windows import PADDING, Prepared, squared_distances
from rotorscope.recurrence.threshold import TIE_MARGIN, Threshold

_INFINITY = 0x7F800000
_SMALLEST = np.finfo(np.float32).smallest_normal
_BINS = 512
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's MMIX


def recurrence_limits(
    prepared: Prepared, threshold: Threshold, points: int, dimension: int, delay: int, theiler: int = 0
) -> np.ndarray:
    """For each prepared row, the smallest squared distance that does not recur, as float32."""
    if threshold.threshold is not None:
        squared = _squared(float(threshold.threshold) * prepared.scales, dimension)
    elif threshold.threshold_std is not None:
        deviations = prepared.rows[:, :-PADDING].std(axis=1, dtype=np.float64)
        squared = _squared(float(threshold.threshold_std) * deviations, dimension)
    else:
        rank = threshold.recurrent_pairs(points, theiler)
        squared = ranked_squared_distances(prepared.rows, points, dimension, delay, max(theiler, 1), rank)
        squared *= TIE_MARGIN
    return np.nextafter(np.maximum(squared, _SMALLEST), np.inf)


def _squared(radii: np.ndarray, dimension: int) -> np.ndarray:
    # Prepared samples lie within 1 of zero, so a larger radius than this changes nothing.
    return np.square(np.minimum(radii, 2.0 * dimension)).astype(np.float32)


@kernel
def ranked_squared_distances(
    rows: np.ndarray, points: int, dimension: int, delay: int, least_lag: int, rank: int
) -> np.ndarray:
    """Each row's rank-th smallest squared distance among pairs `least_lag` or more apart; 0 for rank 0."""
    pairs = (points - least_lag) * (points - least_lag + 1) // 2
    sample = np.empty(int(0.4 * pairs ** (2 / 3)) + 1, np.float32)
    kept = np.empty(40 * len(sample) + 2 * WIDTH, np.float32)
    sample_bits, kept_bits = sample.view(np.int32), kept.view(np.int32)
    expected = rank / pairs * len(sample)
    margin = 3 * np.sqrt(expected * (1 - rank / pairs)) + 2
    first, last = int(expected - margin), int(expected + margin) + 1
    found = np.empty(len(rows), np.int32)
    for n in range(len(rows)):
        _sample_pairs(rows[n], points, dimension, delay, least_lag, sample)
        low = _select(sample_bits, len(sample), first, kept_bits) - 1 if first >= 1 else -1
        high = _select(sample_bits, len(sample), last, kept_bits) if last <= len(sample) else _INFINITY
        floor, ceiling = -1, _INFINITY if rank else 0
        while ceiling - floor > 1:
            below, inside = _keep_between(rows[n], points, dimension, delay, least_lag, low, high, kept)
            if rank <= below:
                ceiling = low
            elif rank > below + inside:
                floor = high
            elif inside > len(kept) - 2 * WIDTH:
                floor, ceiling = low, high
            else:
                ceiling = _select(kept_bits, inside, rank - below, kept_bits)
                break
            # The bracket missed, or held too many ties: bisect.
            low, high = floor, (floor + ceiling) // 2
        found[n] = ceiling
    return found.view(np.float32)


@inlined
def _sample_pairs(
    row: np.ndarray, points: int, dimension: int, delay: int, least_lag: int, sample: np.ndarray
) -> None:
    span = points - least_lag
    state = np.uint64(1)
    for index in range(len(sample)):
        state = state * _MULTIPLIER + _INCREMENT
        drawn = np.int64(state)
        a, b = ((drawn >> 40) & 0xFFFFFF) * span >> 24, ((drawn >> 16) & 0xFFFFFF) * (span + 1) >> 24
        i, j = min(a, b), max(a, b - 1) + least_lag
        total = np.float32(0)
        for axis in range(dimension):
            gap = row[np.uint64(i + axis * delay)] - row[np.uint64(j + axis * delay)]
            total += gap * gap
        sample[index] = total


@inlined
def _keep_between(
    row: np.ndarray,
    points: int,
    dimension: int,
    delay: int,
    least_lag: int,
    low: int,
    high: int,
    kept: np.ndarray,
) -> tuple[int, int]:
    """Count the pairs up to `low` and those in (low, high], and keep the latter while there is room."""
    # Pattern -1 is a NaN, which nothing is at most.
    lower, upper = np.int32(low).view(np.float32), np.int32(high).view(np.float32)
    room = len(kept) - 2 * WIDTH
    below = inside = 0
    for i in range(points - least_lag):
        for j in range(i + least_lag, points, 2 * WIDTH):
            left = squared_distances(row, i, dimension, delay, (row, j, delay), 0)
            right = squared_distances(row, i, dimension, delay, (row, j + WIDTH, delay), 0)
            under = bits_at_most(left, lower) | bits_at_most(right, lower) << WIDTH
            between = (bits_at_most(left, upper) | bits_at_most(right, upper) << WIDTH) ^ under
            store(kept, room, left)
            store(kept, room + WIDTH, right)
            below += count_bits(under)
            slot = inside
            inside += count_bits(between)
            while between and inside <= room:
                kept[np.uint64(slot)] = kept[np.uint64(room + lowest_bit(between))]
                slot += 1
                between &= between - 1
    return below, inside


@kernel
def _select(values: np.ndarray, count: int, rank: int, scratch: np.ndarray) -> int:
    """The rank-th smallest of values[:count], by narrowing histograms. `scratch` may be `values`."""
    histogram = np.empty(_BINS, np.int32)
    while True:
        low = high = values[0]
        for i in range(count):
            low, high = min(low, values[i]), max(high, values[i])
        if low == high:
            return int(low)
        shift = 0
        while (high - low) >> shift >= _BINS:
            shift += 1
        for chosen in range(_BINS):
            histogram[chosen] = 0
        for i in range(count):
            histogram[np.uint64((values[i] - low) >> shift)] += 1
        chosen = 0
        while rank > histogram[chosen]:
            rank -= histogram[chosen]
            chosen += 1
        left = 0
        for i in range(count):
            if (values[i] - low) >> shift == chosen:
                scratch[left] = values[i]
                left += 1
        values, count = scratch, left
