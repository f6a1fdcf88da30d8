"""Units of vibration signals."""

from typing import Literal

Quantity = Literal["acceleration", "velocity", "displacement", "voltage"]

# Canonical spelling: the quantity, and the unit's size in SI.
UNITS: dict[str, tuple[Quantity, float]] = {
    "g": ("acceleration", 9.80665),
    "mg": ("acceleration", 9.80665e-3),
    "m/s2": ("acceleration", 1.0),
    "mm/s2": ("acceleration", 1e-3),
    "in/s2": ("acceleration", 0.0254),
    "m/s": ("velocity", 1.0),
    "mm/s": ("velocity", 1e-3),
    "in/s": ("velocity", 0.0254),
    "m": ("displacement", 1.0),
    "mm": ("displacement", 1e-3),
    "um": ("displacement", 1e-6),
    "mil": ("displacement", 2.54e-5),
    "V": ("voltage", 1.0),
    "mV": ("voltage", 1e-3),
}


def conversion_factor(source: str, target: str) -> float | None:
    """What to multiply by to go from one unit to another, or None if they measure different things."""
    if source == target:
        return 1.0
    if source in UNITS and target in UNITS and UNITS[source][0] == UNITS[target][0]:
        return UNITS[source][1] / UNITS[target][1]
    return None
