"""Correcting a stated shaft speed from the shaft's own harmonics."""

import numpy as np

SPEED_RANGE = 0.08
SHAFT_HARMONICS = 4

_OFFSETS = np.linspace(-SPEED_RANGE, SPEED_RANGE, 161)
_PRIOR = -0.5 * (_OFFSETS / 0.035) ** 2
_LEAST_PEAK = 1.5
_LEAST_SUPPORT = 1.5


def corrected_shaft(stated: float, lines: np.ndarray, envelope: np.ndarray) -> float:
    """The shaft frequency, in bins, that best explains the peaks near the stated one's harmonics.

    `lines` and `envelope` are a spectrum and an envelope spectrum as multiples of their floors. Higher
    harmonics are left out, because bearing and mains lines crowd them. Without support, `stated` stands.
    """
    candidates = (stated * (1 + _OFFSETS)).astype(np.float32)
    support = _support(lines, candidates, SHAFT_HARMONICS) + _support(envelope, candidates, 2)
    best = np.argmax(support + _PRIOR)
    return float(candidates[best]) if support[best] > _LEAST_SUPPORT else stated


def _support(prominence: np.ndarray, candidates: np.ndarray, harmonics: int) -> np.ndarray:
    level = np.log(1 + prominence[: int(candidates[-1] * harmonics) + 4])
    before, centre, after = level[:-2], level[1:-1], level[2:]
    peaks = np.flatnonzero(centre > np.maximum(np.maximum(before, after), _LEAST_PEAK))
    before, height, after = before[peaks], centre[peaks], after[peaks]
    position = (peaks + 1 + 0.5 * (before - after) / (before - 2 * height + after)).astype(np.float32)
    harmonic = np.maximum(1, np.rint(position / candidates[len(candidates) // 2]))
    # A strong peak can be placed to a small part of a bin; the second term allows for speed wander.
    uncertainty = 2 * np.exp(-height / 2) + 0.003 * position
    miss = np.minimum(np.square(position / uncertainty - candidates[:, None] * (harmonic / uncertainty)), 40)
    return np.exp(-0.5 * miss) @ ((height - 1) / np.sqrt(harmonic))
