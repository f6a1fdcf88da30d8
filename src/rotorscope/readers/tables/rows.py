"""Parsing rows of samples.

`careful_rows` defines what a table means. The quick parsers take only rows that are entirely regular, and
give None for anything else.
"""

import math
import re
import sys
import warnings
from collections.abc import Sequence

import numpy as np

from rotorscope.errors import InputError
from rotorscope.readers.failures import truncated
from rotorscope.readers.tables.cells import (
    MISSING,
    SPREADSHEET_ERROR,
    TWO_WAY_NUMBER,
    number,
    time_of_day,
    times_of_day,
)
from rotorscope.readers.tables.layout import SPACES, Layout, split_rows

_POLARS_PIECE_BYTES = 1 << 18
_SUMMARY = re.compile(r"(total|sum|mean|average|min|max|rms|std|peak)s?:?", re.IGNORECASE)


class RowError(InputError):
    """A row that is not a row of samples. `line` counts from the start of the piece that was parsed."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class _PolarsBudget:
    """Polars is the quickest parser, but its import only pays once this much has been read, in any files."""

    remaining = 16 << 20

    def repays(self, piece_bytes: int, file_bytes: int) -> bool:
        self.remaining -= piece_bytes
        return piece_bytes > _POLARS_PIECE_BYTES and ("polars" in sys.modules or file_bytes > self.remaining)


_POLARS = _PolarsBudget()


def parse_rows(data: bytes, layout: Layout, file_bytes: int) -> np.ndarray:
    """Whole lines, from a file of this size, as (rows, used columns)."""
    plain = _with_decimal_points(data, layout)
    if plain is not None:
        quickest = layout.separator != SPACES and _POLARS.repays(len(data), file_bytes)
        for parser in (polars_rows, numpy_rows) if quickest else (numpy_rows,):
            if (rows := parser(plain, layout)) is not None:
                return rows
    return careful_rows(data, layout)


def _with_decimal_points(data: bytes, layout: Layout) -> bytes | None:
    if layout.decimal == ".":
        return data
    # A point among decimal commas may mark thousands, unless a date or text can account for it.
    if layout.separator == "," or (b"." in data and not layout.stamps and layout.used[-1] < len(layout.used)):
        return None
    return data.replace(b",", b".")


def numpy_rows(data: bytes, layout: Layout) -> np.ndarray | None:
    spaced = layout.separator == SPACES
    lines = data.decode("latin-1").splitlines() if data.isascii() else data.splitlines()
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            rows = np.loadtxt(
                lines,
                delimiter=None if spaced else layout.separator,
                usecols=layout.used,
                converters=dict.fromkeys(layout.stamps, _stamp) or None,
                comments=None,
                quotechar='"',
                ndmin=2,
                encoding="latin-1",
            )
    except ValueError:
        return None
    # With `usecols`, NumPy does not notice rows that have extra cells.
    cells = len(data.split()) if spaced else data.count(layout.separator.encode()) + len(rows)
    return rows if cells == len(rows) * layout.fields else None


def _stamp(cell: str) -> float:
    if (seconds := time_of_day(cell)) is None:
        raise ValueError(cell)
    return seconds


def polars_rows(data: bytes, layout: Layout) -> np.ndarray | None:
    import polars as pl

    # Polars takes spaces before a number but not after it.
    if not layout.stamps and b" " in data[:4096]:
        for mark in (layout.separator.encode(), b"\r", b"\n"):
            data = data.replace(b" " + mark, mark)
    numeric = set(layout.used) - set(layout.stamps)
    schema = {str(index): pl.Float64 if index in numeric else pl.String for index in range(layout.fields)}
    try:
        frame = pl.read_csv(data, has_header=False, separator=layout.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if any(frame[str(index)].has_nulls() for index in layout.used):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    if layout.stamps and len(frame):
        frame = frame.with_columns(times_of_day(str(i), frame[0, i] or "") for i in layout.stamps)
    frame = frame[:, list(layout.used)]
    return None if any(column.has_nulls() for column in frame) else frame.to_numpy()


def careful_rows(data: bytes, layout: Layout, *, extra_cells: bool = False) -> np.ndarray:
    lines = _decoded(data.splitlines(keepends=True), layout)
    rows = []
    for line, cells in split_rows(lines, layout.separator):
        if cells[0].startswith("#") and not SPREADSHEET_ERROR.fullmatch(cells[0]):
            continue
        extra = not extra_cells and any(re.match(r"[-+.]*\d", cell) for cell in cells[layout.fields :])
        if extra or len(cells) <= layout.used[-1]:
            raise RowError(line, f"has {len(cells)} cell(s) where other rows have {layout.fields}")
        rows.append([_value(cells[index], index, layout, line) for index in layout.used])
    return np.array(rows, dtype=np.float64).reshape(-1, len(layout.used))


def _value(cell: str, index: int, layout: Layout, line: int) -> float:
    value = time_of_day(cell) if index in layout.stamps else number(cell)
    if value is None:
        if cell.lower() in MISSING:
            return math.nan
        raise RowError(line, f"has {cell[:40]!r} in column {index + 1}, which is not a plain number")
    if layout.decimal not in cell and TWO_WAY_NUMBER.fullmatch(cell):
        raise RowError(line, f"has {cell!r} in column {index + 1}, which may have a thousands separator")
    return value


def footer_length(tail: bytes, layout: Layout) -> int:
    """Bytes of totals or remarks below the last row of samples. Raises if that row was cut short."""
    lines = tail.splitlines(keepends=True)[-32:]
    rows = list(split_rows(_decoded(lines, layout), layout.separator))
    while rows and _is_remark(rows[-1][1], layout):
        rows.pop()
    if len(rows) < 2:
        return 0
    last_line = rows[-1][0]
    if not lines[last_line - 1].endswith((b"\n", b"\r")) and _breaks_off(
        [cells for _, cells in rows], layout
    ):
        raise truncated("its last row breaks off")
    return sum(map(len, lines[last_line:]))


def _breaks_off(rows: Sequence[list[str]], layout: Layout) -> bool:
    """The last cell is missing, or has fewer decimals than all those above it."""
    final = layout.used[-1]
    *above, last = (cells[final] if len(cells) > final else "" for cells in rows)
    decimals = {len(cell.partition(layout.decimal)[2]) for cell in above}
    fixed = len(above) > 16 and len(decimals) == 1
    return not last or (fixed and len(last.partition(layout.decimal)[2]) < min(decimals))


def _is_remark(cells: list[str], layout: Layout) -> bool:
    first = next(cell for cell in cells if cell)
    if first.lower() in MISSING or SPREADSHEET_ERROR.fullmatch(first) or number(first) is not None:
        return False
    if _SUMMARY.fullmatch(first) or first[0] in "#*%=\x1a":
        return True
    has_numbers = any(number(cell) is not None for cell in cells)
    return first[0].isalpha() and (len(cells) < layout.fields or not has_numbers)


def _decoded(lines: Sequence[bytes], layout: Layout) -> list[str]:
    return [line.decode(layout.encoding, errors="replace") for line in lines]
