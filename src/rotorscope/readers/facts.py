"""Rate, speed, unit and channel names, from the named values that files store beside a signal."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rotorscope.readers.columns import split_unit, words
from rotorscope.readers.tables.cells import quantity
from rotorscope.units import HERTZ, SECONDS

RATE_NAME = re.compile(
    r"(fs|sr|fsamp|[sf]rate|sfreq|rate|(sampl(e|ing)|scan)(rate|freq(uency)?)|abtastrate)(k?hz)?"
)
_INTERVAL_NAME = re.compile(r"(dt|ts|deltat|timestep|sampl(e|ing)(interval|period))[mun]?s?")
_SPEED_NAME = re.compile(
    r"((shaft|motor|rotor|rotation(al)?|running|nominal)?speed|shaft|motor|drehzahl)?(rpm)?"
)
_UNIT_NAME = re.compile(r"(y|signal|engineering)?units?(string)?")
_CHANNELS_NAME = re.compile(r"(channel|column|ch)(s|names|labels)|names")


@dataclass(frozen=True)
class Facts:
    rate: float | None = None
    rpm: float | None = None
    units: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    def unit(self, index: int = 0, width: int = 1) -> str | None:
        return (
            self.units[index] if len(self.units) == width else self.units[0] if len(self.units) == 1 else None
        )


def read_facts(*levels: Iterable[tuple[str, Any]], signal: str = "") -> Facts:
    """Facts about `signal`. The first level to state one wins, unless it states two different values."""
    facts: dict[str, Any] = {}
    for level in levels:
        stated: dict[str, set[Any]] = {}
        for key, value in level:
            if fact := _fact(key, value, signal):
                stated.setdefault(fact[0], set()).add(fact[1])
        facts = {name: values.pop() if len(values) == 1 else None for name, values in stated.items()} | facts
    return Facts(**{name: value for name, value in facts.items() if value})


def rate_from_interval(seconds: float) -> float:
    """Intervals are often written with six digits, which makes 12000 Hz look like 12000.005."""
    near = float(f"{1 / seconds:.5g}")
    return near if math.isclose(near, 1 / seconds, rel_tol=5e-6) else 1 / seconds


def _fact(key: str, value: Any, signal: str) -> tuple[str, Any] | None:
    heading, key_unit = split_unit(key)
    parts = words(heading)
    # A name such as X105RPM or accel_fs is about the signals whose names begin alike.
    shared = next(
        (i for i, (a, b) in enumerate(zip(parts[:-1], words(signal), strict=False)) if a != b), None
    )
    skipped = min(len(parts) - 1, len(words(signal))) if shared is None else shared
    for name in dict.fromkeys(("".join(parts), "".join(parts[skipped:]))):
        if _UNIT_NAME.fullmatch(name):
            return ("units", texts) if (texts := _texts(value)) else None
        if _CHANNELS_NAME.fullmatch(name):
            return ("names", texts) if (texts := _texts(value)) else None
        if not name or not any(kind.fullmatch(name) for kind in (RATE_NAME, _INTERVAL_NAME, _SPEED_NAME)):
            continue
        number, unit = _positive(value)
        unit = (
            unit or key_unit or ("rpm" if name.endswith("rpm") else "kHz" if name.endswith("khz") else None)
        )
        if number and RATE_NAME.fullmatch(name) and unit in (None, *HERTZ):
            return "rate", number * HERTZ[unit or "Hz"]
        if (
            number
            and _INTERVAL_NAME.fullmatch(name)
            and (unit in SECONDS or (unit is None and number < 0.02))
        ):
            return "rate", rate_from_interval(number * SECONDS[unit or "s"])
        if number and _SPEED_NAME.fullmatch(name) and unit == "rpm" and number < 1e6:
            return "rpm", number
    return None


def _positive(value: Any) -> tuple[float | None, str | None]:
    array = np.asarray(value)
    number, unit = None, None
    if array.size == 1 and array.dtype.kind in "fiu":
        number = float(array.item())
    elif len(texts := _texts(value)) == 1:
        number, unit = quantity(texts[0], large=True)
    return (number, unit) if number and 0 < number < math.inf else (None, None)


def _texts(value: Any) -> tuple[str, ...]:
    items = np.asarray(value, dtype=object).ravel()
    texts = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in items]
    return tuple(text.strip() for text in texts) if all(isinstance(text, str) for text in texts) else ()
