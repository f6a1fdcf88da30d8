"""Samples that stay on disk until a block is asked for. None keeps a file open, and all can be pickled."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np

from rotorscope.readers.failures import naming, truncated
from rotorscope.recording import Samples


def bounds(rows: slice, length: int) -> tuple[int, int]:
    start, stop, _ = rows.indices(length)
    return start, max(start, stop)


@dataclass(frozen=True)
class RawRows:
    """Uncompressed rows, `stride` bytes apart. A memory map would count all it had touched as resident."""

    path: Path
    offset: int
    dtype: np.dtype
    length: int
    stride: int
    width: int = 1

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice, /) -> np.ndarray:
        start, stop = bounds(rows, self.length)
        size = (stop - start - 1) * self.stride + self.width * self.dtype.itemsize if stop > start else 0
        data = np.fromfile(self.path, np.uint8, size, offset=self.offset + start * self.stride)
        if len(data) < size:
            raise truncated("it has become shorter since it was opened")
        return np.ndarray((stop - start, self.width), self.dtype, data, 0, (self.stride, self.dtype.itemsize))


class Consecutive:
    """Pieces of equal width, one after another."""

    def __init__(self, pieces: Sequence[Samples]) -> None:
        self.pieces = pieces
        self.starts = [0, *accumulate(map(len, pieces))]

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, rows: slice, /) -> np.ndarray:
        start, stop = bounds(rows, len(self))
        first = min(bisect_right(self.starts, start), len(self.pieces)) - 1
        last = max(first, bisect_right(self.starts, stop - 1) - 1)
        blocks = [
            self.pieces[index][max(0, start - self.starts[index]) : stop - self.starts[index]]
            for index in range(first, last + 1)
        ]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Columns of equal length, each a source and a position in it."""

    columns: Sequence[tuple[Samples, int]]

    def __len__(self) -> int:
        return len(self.columns[0][0])

    def __getitem__(self, rows: slice, /) -> np.ndarray:
        blocks = []
        for _, neighbours in groupby(self.columns, key=lambda column: id(column[0])):
            sources, indices = zip(*neighbours, strict=True)
            block, first = sources[0][rows], indices[0]
            adjacent = indices == tuple(range(first, first + len(indices)))
            blocks.append(block[:, first : first + len(indices)] if adjacent else block[:, indices])
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class Named:
    """Damage may come to light long after a file was opened, and the error must still name it."""

    source: Samples
    name: str

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: slice, /) -> np.ndarray:
        with naming(self.name):
            return self.source[rows]
