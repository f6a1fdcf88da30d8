"""The binary plot at a byte a cell, computing each pair once."""

import numpy as np

from rotorscope.recurrence.kernels.lanes import WIDTH, kernel, load, sign_bytes, store, store_word
from rotorscope.recurrence.kernels.windows import squared_distances

# For each byte, its eight bits as eight bytes.
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


@kernel
def full_binary(
    rows: np.ndarray, limits: np.ndarray, points: int, dimension: int, delay: int, out: np.ndarray
) -> None:
    """Fill flat `out`, which has WIDTH spare bytes: a line's last store spills into the next line."""
    columns = np.empty((points + WIDTH) * dimension, np.float32)
    # Bit j % 8 of packed[j // 8, i] is cell (i, j), so line j reads its mirror image from one row.
    stride = points | 1
    packed = np.empty((points + WIDTH) // 8 * stride, np.uint8)
    for n in range(len(rows)):
        row, limit = rows[n], limits[n]
        for j in range(0, points, WIDTH):
            for axis in range(dimension):
                store(columns, j * dimension + axis * WIDTH, load(row, j + axis * delay))
        for i in range(points):
            line, j = (n * points + i) * points, i - i % WIDTH
            target, source, bit = np.uint64(line), np.uint64(i // 8 * stride), np.uint8(1 << i % 8)
            for earlier in range(np.uint64(j)):
                out[target + earlier] = np.uint8(packed[source + earlier] & bit) != 0
            at = j // 8 * stride + i
            while j < points:
                others = columns, j * dimension, WIDTH
                signs = sign_bytes(squared_distances(row, i, dimension, delay, others, limit))
                for part in range(WIDTH // 8):
                    packed[np.uint64(at)] = signs[part]
                    store_word(out, line + j + 8 * part, _SPREAD[signs[part]])
                    at += stride
                j += WIDTH
