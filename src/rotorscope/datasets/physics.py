"""What excites a simulated machine, and how its structure answers.

Strengths are those at 1800 rpm. Impacts are scaled to a power of one per second, so that a fault stands
as far above the noise at any speed. Periodic vibration is in g, as a function of the shaft's angle.
"""

from typing import NamedTuple

import numpy as np

from rotorscope.machine import Bearing

# Typical natural frequencies in Hz and their gains, from the foundation up to the sensor's mount.
_MODES = {24: 0.4, 70: 0.3, 200: 0.3, 550: 0.4, 1300: 0.5, 3100: 1.0, 7500: 0.6, 17_000: 0.4, 36_000: 0.3}


class Impacts(NamedTuple):
    revolutions: np.ndarray
    sizes: np.ndarray


def structure_response(hertz: np.ndarray, rig: np.random.Generator, place: np.random.Generator) -> np.ndarray:
    """A sum of damped modes. Their frequencies belong to the machine, their gains to the sensor's place."""
    response = np.zeros(len(hertz), np.complex64)
    for typical, gain in _MODES.items():
        ratio = hertz / (typical * rig.uniform(0.75, 1.3))
        damping = 2j * rig.uniform(0.03, 0.06) * ratio
        response += gain * place.uniform(0.6, 1.4) * damping / (1 - ratio**2 + damping)
    return response


def bearing_impacts(
    fault: str, bearing: Bearing, slip: float, revolutions: float, rng: np.random.Generator
) -> Impacts:
    """A defect is struck at its fault order, and harder while it passes through the load zone."""
    orders = {part: order * (1 - slip) for part, order in bearing.fault_orders.items()}
    # Slip slows the cage, so the inner ring overtakes the elements more often.
    orders["inner"] = bearing.elements - orders["outer"]
    steps = 1 + 0.004 * rng.standard_normal(int(revolutions * orders[fault] * 1.02) + 2)
    turns = (np.cumsum(steps) - rng.uniform()) / orders[fault]
    sizes = 1 + 0.15 * rng.standard_normal(len(turns))
    if fault in ("inner", "ball"):
        carrier = 1.0 if fault == "inner" else orders["cage"]
        sizes *= 0.25 + _load_zone(turns * carrier + rng.uniform())
    if fault == "ball":
        sizes[::2] *= 0.75  # Every other strike is on the inner race, further from the sensor.
    return Impacts(turns, sizes / np.sqrt(np.mean(sizes**2) * orders[fault]))


def shaft_impacts(at: float, scatter: float, revolutions: float, rng: np.random.Generator) -> Impacts:
    """One impact a revolution, at the same angle."""
    turns = np.arange(int(revolutions) + 1) + at
    return Impacts(turns, 1 + scatter * rng.standard_normal(len(turns)))


def rotor_vibration(turns: np.ndarray, faults: dict[str, float], rig: np.random.Generator) -> np.ndarray:
    """Shaft harmonics: those of any real rotor, and those that each fault adds."""
    imbalance, misalignment, looseness = (
        faults.get(fault, 0.0) for fault in ("imbalance", "misalignment", "looseness")
    )
    orders = np.arange(1, 21) / 2
    amplitudes = looseness * np.where(orders % 1, 0.02, 0.07)
    amplitudes[[1, 3, 5]] += (
        np.array([0.012, 0.006, 0.003])
        # A bearing stiffens as it is pressed, so a large imbalance has harmonics too.
        + 0.2 * imbalance * np.array([1, 0.08 * imbalance, 0.04 * imbalance])
        + misalignment * np.array([0.06, 0.3, 0.12])
    )
    amplitudes *= rig.uniform(0.8, 1.25, len(orders))
    phases = rig.uniform(size=len(orders))
    present = np.flatnonzero(amplitudes)
    return amplitudes[present] @ np.cos(
        2 * np.pi * (np.outer(orders[present], turns) + phases[present, None])
    )


def mesh_vibration(
    turns: np.ndarray, teeth: int, faults: dict[str, float], at: float, rig: np.random.Generator
) -> np.ndarray:
    """Mesh harmonics, modulated by runout, by one damaged tooth at angle `at`, and by uneven wear."""
    broken, crack, wear = (
        faults.get(fault, 0.0) for fault in ("broken-tooth", "tooth-crack", "surface-wear")
    )
    teeth_away = ((turns - at + 0.5) % 1 - 0.5) * teeth
    damaged = np.exp(-0.5 * (teeth_away / 0.9) ** 2)
    profile = np.interp(turns * teeth, np.arange(teeth), rig.standard_normal(teeth), period=teeth)
    runout = 0.03 * np.cos(2 * np.pi * (turns + rig.uniform()))
    size = 1 + runout + (3.5 * broken + 0.8 * crack) * damaged + (0.01 + 0.25 * wear) * profile
    # A cracked tooth bends further, so it passes the load on late.
    phase = 2 * np.pi * teeth * turns - (0.8 * broken + 1.6 * crack) * damaged
    amplitudes = np.array([0.06, 0.025, 0.01, 0.004]) + wear * np.array([0.03, 0.07, 0.06, 0.04])
    return size * sum(
        amplitude * rig.uniform(0.8, 1.25) * np.cos(harmonic * phase + rig.uniform(0, 2 * np.pi))
        for harmonic, amplitude in enumerate(amplitudes, 1)
    )


def _load_zone(turns: np.ndarray) -> np.ndarray:
    """Stribeck's distribution of a radial load around a ball bearing with no clearance."""
    return np.maximum(np.cos(2 * np.pi * turns), 0) ** 1.5
