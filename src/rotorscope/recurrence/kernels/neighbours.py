"""Nearest neighbours in every embedding dimension at once, for Cao's method."""

import numpy as np

from rotorscope.recurrence.kernels.lanes import (
    WIDTH,
    absolute,
    bits_at_most,
    filled,
    kernel,
    load,
    lowest_bit,
    maximum,
    store,
)

# In a signal scaled to 0..1, points nearer than this differ only by rounding.
_SAME = np.float32(1e-6)


def nearest_neighbours(
    series: np.ndarray, references: np.ndarray, dimensions: int, delay: int, theiler: int
) -> tuple[np.ndarray, np.ndarray]:
    """The times of the references' nearest distinct points, and their distances by the maximum norm.

    Both are (references, dimensions). A neighbour is `theiler` or more samples away. Without one, the time is
    the reference's own and the distance is infinite.
    """
    points = len(series) - (dimensions - 1) * delay
    times = np.argsort(series[:points])
    coordinates = np.full((dimensions, points + WIDTH), np.nan, np.float32)
    for axis in range(dimensions):
        coordinates[axis, :points] = series[axis * delay :][times]
    places = np.empty_like(times)
    places[times] = np.arange(points)
    neighbours = np.repeat(references[:, None], dimensions, axis=1)
    distances = np.full(neighbours.shape, np.inf, np.float32)
    _search(coordinates, times, places[references], theiler, neighbours, distances)
    return neighbours, distances


@kernel
def _search(
    coordinates: np.ndarray,
    times: np.ndarray,
    places: np.ndarray,
    theiler: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Scan outwards through points sorted by their first coordinate, until that alone is too far."""
    dimensions, stride = coordinates.shape
    lanes = np.empty(WIDTH, np.float32)
    for n in range(len(places)):
        place = np.uint64(places[n])
        home, reach = places[n] - places[n] % WIDTH, np.float32(np.inf)
        up, down, rising = home, home - WIDTH, True
        while up < len(times) or down >= 0:
            rising = down < 0 or (up < len(times) and (up == home or not rising))
            start = up if rising else down
            up, down = (up + WIDTH, down) if rising else (up, down - WIDTH)
            gaps = filled(0)
            for axis in range(dimensions):
                gaps = maximum(
                    gaps, absolute(coordinates[axis, place] - load(coordinates, axis * stride + start))
                )
                if not bits_at_most(gaps, reach):
                    if axis == 0:
                        up, down = (len(times), down) if rising else (up, -1)
                    break
                closer = bits_at_most(gaps, distances[n, axis] - _SAME)
                if not closer:
                    continue
                closer &= ~bits_at_most(gaps, _SAME)
                was_farthest = distances[n, axis] == reach
                store(lanes, 0, gaps)
                while closer:
                    lane = lowest_bit(closer)
                    if abs(times[start + lane] - times[place]) >= theiler:
                        neighbours[n, axis], distances[n, axis] = times[start + lane], lanes[lane]
                        closer &= bits_at_most(gaps, lanes[lane] - _SAME)
                    closer &= ~(1 << lane)
                if was_farthest:
                    reach = np.float32(0)
                    for other in range(dimensions):
                        reach = max(reach, distances[n, other])
