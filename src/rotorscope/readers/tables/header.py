"""What stands above a table's numbers: titles, settings, column names and units."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from rotorscope.errors import InputError
from rotorscope.readers.facts import Facts, read_facts
from rotorscope.readers.tables.cells import MISSING, number, time_of_day
from rotorscope.readers.tables.layout import Layout, split_rows
from rotorscope.units import known_unit

_SETTING = re.compile(
    r"([^\W\d][\w ()\[\]/]{0,60}?)\s*[:=]\s*([^:=;\t]*?[^\s:=;,])(?=\s*(?:$|[;\t]|,\s|,+$|\s\w+\s*[:=]))"
)


@dataclass(frozen=True)
class Header:
    lines: int
    """How many lines come before the first row of samples."""
    names: dict[int, str]
    units: dict[int, str]
    facts: Facts
    warnings: list[str]


def read_header(lines: Sequence[str], layout: Layout) -> Header:
    count, above = _rows_above(lines, layout)
    names: list[str] = []
    units: list[str] = []
    for cells in reversed(above):
        if not names and _fits(cells, layout) and read_facts(settings([cells])) == Facts():
            if units or not _are_units(cells):
                names = cells
            else:
                units = cells
    if not names and not all(len(cell) > 1 or cell in ("g", "s") for cell in units if cell):
        names, units = units, []
    if len(names) == layout.fields - 1 and layout.used[-1] == len(names):
        # R leaves out the heading of its row names.
        names = ["", *names]
    facts = read_facts(settings(cells for cells in above if cells is not names and cells is not units))
    warnings = [
        f"Left out: {name} (no numbers)."
        for index, name in enumerate(names)
        if name and index not in layout.used and _is_blank(lines, layout, index)
    ]
    if (
        above
        and len(above[-1]) == layout.fields > 2
        and all(number(cell) is not None for cell in above[-1][1:])
    ):
        warnings.append(f"The row that begins with {above[-1][0]!r} was taken for part of the header.")
    return Header(count, dict(enumerate(names)), dict(enumerate(units)), facts, warnings)


def settings(rows: Iterable[Sequence[str]]) -> list[tuple[str, str]]:
    """Names and values, from rows such as `Rate,12000,Hz` and from text such as `# fs = 12 kHz`."""
    found = []
    for row in rows:
        cells = [cell for cell in row if cell]
        found += (
            _SETTING.findall(" ".join(cells)[:500])
            if len(cells) == 1
            else _SETTING.findall(",".join(cells)[:500])
        )
        for index, cell in enumerate(cells[:-1]):
            key, value, following = (
                cell.strip("#%:= "),
                cells[index + 1],
                "".join(cells[index + 2 : index + 3]),
            )
            if number(value) is not None:
                found.append((key, f"{value} {following}" if known_unit(following) else value))
            elif index == 0 and (known_unit(value) or value[0].isdigit()) and len(set(cells[1:])) == 1:
                found.append((key, value))
    return found


def _rows_above(lines: Sequence[str], layout: Layout) -> tuple[int, list[list[str]]]:
    above: list[list[str]] = []
    passed = 0
    for end, cells in split_rows(lines, layout.separator):
        if _is_sample(cells, layout):
            following = [row for _, row in islice(split_rows(lines[end:], layout.separator), 3)]
            if _numbers_the_columns(cells, following):
                return end, above
            # A row of settings may stand under its own names, above the table's header.
            if not (above and following and len(cells) > 1 and _fits(following[0], layout)):
                return passed, above
            if len(above[-1]) == len(cells):
                above += [list(pair) for pair in zip(above.pop(), cells, strict=True)]
        else:
            above.append(
                [cells[0].lstrip("#% "), *cells[1:]]
                if cells[0] not in ("#", "%")
                else _uncommented(cells, layout)
            )
        passed = end
    raise InputError(
        "its rows have different numbers of cells, and none is a whole row of samples. Export it again."
    )


def _uncommented(cells: list[str], layout: Layout) -> list[str]:
    """A lone # heads a column of row numbers, or else begins a comment."""
    return ["", *cells[1:]] if len(cells) == layout.fields else cells[1:] or [""]


def _is_sample(cells: Sequence[str], layout: Layout) -> bool:
    """The first filled cell decides, so that a damaged first row is refused and not taken for a header."""
    filled = [
        index for index in layout.used if index < len(cells) and cells[index].lower() not in MISSING - {"nan"}
    ]
    if not filled or cells[0].startswith(("#", "%")) or 2 * len(cells) <= layout.used[-1] + 1:
        return False
    if filled[0] in layout.stamps:
        return time_of_day(cells[filled[0]]) is not None and any(
            number(cells[i]) is not None for i in filled[1:]
        )
    if filled[0] > 0 and len(filled) < len(layout.used) and cells[0]:
        return False
    return number(cells[filled[0]]) is not None


def _numbers_the_columns(cells: Sequence[str], following: Sequence[Sequence[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    filled = [cell for cell in cells if cell]
    counted = filled in ([str(start + index) for index in range(len(filled))] for start in (0, 1))
    fractional = all(re.search("[.,]", row[len(cells) - 1]) for row in following if len(row) >= len(cells))
    return counted and (not cells[0] or (len(filled) > 1 and fractional))


def _fits(cells: Sequence[str], layout: Layout) -> bool:
    """Whether a row could head the columns: words over most of them, and no numbers."""
    over = [cells[index] for index in layout.used if index < len(cells) and cells[index]]
    wordy = all(number(cell) is None for cell in over) or (
        len(over) > 2
        and all(map(str.isdecimal, over[1:]))
        and number(over[0]) is None
        and len(set(over)) == len(over)
    )
    return (
        wordy
        and 2 * len(over) >= len(layout.used)
        and len(cells) >= max(layout.used[-1], min(2, len(layout.used)))
    )


def _are_units(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell not in ("", "-") and not re.fullmatch(r"(?i)units?:?", cell)]
    units = sum(bool(known_unit(cell)) or cell[0] + cell[-1] in ("[]", "()") for cell in filled)
    return 2 * units > len(filled) or not filled


def _is_blank(lines: Sequence[str], layout: Layout, index: int) -> bool:
    return all(
        index >= len(cells) or not cells[index] for _, cells in split_rows(lines[-2:], layout.separator)
    )
