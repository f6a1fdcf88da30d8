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


@kernel
def nearest_neighbours(
    row: np.ndarray,
    points: int,
    references: np.ndarray,
    dimensions: int,
    delay: int,
    theiler: int,
    same: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and maximum-norm distances, each (references, dimensions). The distance is inf if none.

    A neighbour is at least `theiler` samples away in time and more than `same` away in space.
    """
    indices = np.empty((len(references), dimensions), np.int64)
    nearest = np.empty((len(references), dimensions), np.float32)
    lanes = np.empty(WIDTH, np.float32)
    for n in range(len(references)):
        i = references[n]
        for axis in range(dimensions):
            indices[n, axis], nearest[n, axis] = i, np.inf
        reach = np.float32(np.inf)
        for start in range(0, points, WIDTH):
            distances = filled(0)
            for axis in range(dimensions):
                gaps = absolute(load(row, start + axis * delay) - row[np.uint64(i + axis * delay)])
                distances = maximum(distances, gaps)
                # Distances only grow with the dimension.
                if not bits_at_most(distances, reach):
                    break
                # Just short of the best so far, so that ties cost nothing.
                closer = bits_at_most(distances, nearest[n, axis] - same)
                if closer:
                    store(lanes, 0, distances)
                    while closer:
                        lane = lowest_bit(closer)
                        closer &= closer - 1
                        j = start + lane
                        if same < lanes[lane] < nearest[n, axis] and j < points and abs(i - j) >= theiler:
                            indices[n, axis], nearest[n, axis] = j, lanes[lane]
                    reach = np.float32(0)
                    for other in range(dimensions):
                        reach = max(reach, nearest[n, other])
    return indices, nearest
