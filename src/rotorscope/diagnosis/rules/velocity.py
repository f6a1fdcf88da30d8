"""Broadband velocity and its ISO 20816-3 zone."""

from bisect import bisect_right

import numpy as np

from rotorscope.diagnosis.rules.spectra import Stretch
from rotorscope.evidence import Evidence
from rotorscope.recording import Recording
from rotorscope.units import UNITS

# mm/s RMS at the boundaries A/B, B/C and C/D.
ZONE_LIMITS = {
    "1-rigid": (2.3, 4.5, 7.1),
    "1-flexible": (3.5, 7.1, 11.0),
    "2-rigid": (1.4, 2.8, 4.5),
    "2-flexible": (2.3, 4.5, 7.1),
}
HIGHEST_HERTZ = 1000
_ZONES = {
    "A": "as for a new machine",
    "B": "fit for long-term running",
    "C": "not fit for long-term running",
    "D": "severe enough to cause damage",
}
_INTEGRATIONS = {"acceleration": 1, "velocity": 0, "displacement": -1}


def is_calibrated(recording: Recording) -> bool:
    return all(UNITS.get(channel.unit or "", ("",))[0] in _INTEGRATIONS for channel in recording.channels)


def velocity_lines(stretch: Stretch, recording: Recording) -> np.ndarray:
    """The line spectrum as velocity, in (mm/s)^2 if calibrated. Any other signal counts as acceleration."""
    angular = 2 * np.pi * np.maximum(stretch.hertz, stretch.hertz_per_bin)
    rows = []
    for lines, channel in zip(stretch.lines, recording.channels, strict=True):
        quantity, size = UNITS.get(channel.unit or "", ("acceleration", 1.0))
        rows.append(lines * (1000 * size / angular ** _INTEGRATIONS.get(quantity, 1)) ** 2)
    return np.array(rows)


def lowest_hertz(rpm: float | None) -> float:
    """The standard's 10 Hz, or its 2 Hz where the shaft's own line would otherwise be cut."""
    return 2 if rpm is not None and rpm < 720 else 10


def velocity_finding(stretch: Stretch, velocity: np.ndarray, recording: Recording) -> Evidence:
    machine, low = recording.machine, lowest_hertz(recording.machine.rpm)
    high = min(HIGHEST_HERTZ, recording.rate / 2)
    levels = np.sqrt(stretch.mean_square(velocity, low, high))
    level, where = float(levels.max()), recording.channel_names[levels.argmax()]
    text = f"Velocity is {level:.2f} mm/s RMS from {low:g} to {high:g} Hz"
    text += f" on channel {where}" if len(levels) > 1 else ""
    values: dict[str, float | str] = {"mm_per_s": round(level, 3)}
    if machine.machine_class:
        values["zone"] = zone = "ABCD"[bisect_right(ZONE_LIMITS[machine.machine_class], level)]
        text += f": ISO 20816-3 zone {zone} for class {machine.machine_class}, {_ZONES[zone]}"
    elif level > (worst := max(limits[-1] for limits in ZONE_LIMITS.values())):
        values["zone"] = "D"
        text += f": above {worst:g} mm/s, which is ISO 20816-3 zone D for every class, {_ZONES['D']}"
    return Evidence("velocity", text + ".", values)


def is_fault(finding: Evidence) -> bool:
    """Every finding is a fault but a velocity that is acceptable or has no zone."""
    return finding.kind != "velocity" or finding.values.get("zone") in ("C", "D")
