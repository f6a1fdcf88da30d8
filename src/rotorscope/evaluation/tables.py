"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from rotorscope.errors import InputError
from rotorscope.files import StrPath, replacing

SPLIT_COLUMNS = ("fold", "side", "file", "label", "group", "start", "stop")
PREDICTION_COLUMNS = (
    *("method", "repeat", "fold", "snr_db", "file", "group", "label", "expected", "recording_verdict"),
    *("start", "stop", "verdict"),
)
_FORMULA_STARTS = ("=", "+", "-", "@")


def require_replaceable(path: StrPath) -> None:
    """Splits and predictions are CSV files, as are manifests and many recordings, which must not be lost."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target}: it is a folder. Give a file name to write to.")
    if target.is_file():
        headers = tuple(",".join(columns).encode() for columns in (SPLIT_COLUMNS, PREDICTION_COLUMNS))
        with target.open("rb") as file:
            opening = file.read(max(map(len, headers)))
        if opening and not opening.startswith(headers):
            raise InputError(
                f"{target}: it exists, and holds something other than saved splits or predictions. Give "
                "another name to write to."
            )


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with (
        replacing(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        csv.writer(file).writerows(map(_inert, row) for row in chain([header], rows))


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
