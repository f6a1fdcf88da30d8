"""Numbers and times of day, as they are written in cells."""

import re
import unicodedata
from typing import TYPE_CHECKING

from rotorscope.units import known_unit

if TYPE_CHECKING:
    import polars as pl

MISSING = frozenset(("", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"))
# Thousands to some and a fraction to others.
TWO_WAY_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
SPREADSHEET_ERROR = re.compile(r"###+|#N/A|#\S+[!?]")

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?")
_NUMBER_THEN_UNIT = re.compile(r"(.*?[\d.])\s*([^\d\s.,].*|1/min)")
# Only the time of day is read, so the order of day and month never matters.
_TIME_OF_DAY = r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d)(?:[.,:](\d+))?"
_STAMP = re.compile(_TIME_OF_DAY)


def number(cell: str) -> float | None:
    """A number with a decimal point or comma. Thousands marks are allowed where they cannot be a decimal."""
    if "_" in cell:
        return None
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        text = unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
    if not TWO_WAY_NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped["mark"], "")
    return number(text) if text != cell else None


def quantity(cell: str, *, large: bool) -> tuple[float | None, str | None]:
    """A number and its unit, if it has one. Where values are `large`, 12.000 could be either and is None."""
    text, unit = cell.strip(), None
    if (
        number(text) is None
        and (match := _NUMBER_THEN_UNIT.fullmatch(text[:100]))
        and (unit := known_unit(match[2]))
    ):
        text = match[1]
    value = number(text)
    if value and large and unit != "kHz" and TWO_WAY_NUMBER.fullmatch(text) and (value < 100 or "," in text):
        return None, None
    return value, unit


def time_of_day(cell: str) -> float | None:
    """Seconds since midnight. A bare 12:30 could be hours or minutes, and is None."""
    match = _STAMP.search(cell)
    if not match or not (match[1] or match[4]):
        return None
    return int(match[1] or 0) * 3600 + int(match[2]) * 60 + int(match[3]) + float(f"0.{match[4] or 0}")


def times_of_day(column: str) -> "pl.Expr":
    """`time_of_day` for a whole column."""
    import polars as pl

    hours, minutes, seconds, fraction = (pl.field(str(group)) for group in range(1, 5))
    whole = hours.fill_null("0").cast(int) * 3600 + minutes.cast(int) * 60 + seconds.cast(int)
    total = whole + ("0." + fraction.fill_null("0")).cast(float)
    parts = pl.col(column).str.extract_groups(_TIME_OF_DAY)
    return parts.struct.with_fields(total=total).struct.field("total").alias(column)
