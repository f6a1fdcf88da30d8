"""Suspected imbalance, misalignment and looseness, from the shaft's harmonics."""

import numpy as np

from rotorscope.diagnosis.rules.spectra import Stretch
from rotorscope.diagnosis.rules.velocity import HIGHEST_HERTZ, ZONE_LIMITS, is_calibrated
from rotorscope.dsp.orders import OrderSpectra
from rotorscope.evidence import Evidence
from rotorscope.recording import Recording

HARMONICS = np.arange(1, 11)
_DISTINCT = 20
# Every rotor shows its own frequency. With no level to go by, only an overwhelming line counts.
# Each pair is its share of the velocity's power and of the acceleration's up to ten orders.
_OVERWHELMING = ((0.925, 0.4), (0.85, 0.85))
_DOMINANT = 0.5


def rotor_findings(
    stretch: Stretch, spectra: OrderSpectra, velocity: np.ndarray, recording: Recording
) -> list[Evidence]:
    shaft = spectra.shaft * stretch.hertz_per_bin
    band = min(10, 0.7 * shaft), max(HIGHEST_HERTZ, 11 * shaft)
    near = np.linspace(0.995, 1.005, 5)
    within = np.less(HARMONICS * spectra.shaft, velocity.shape[-1])
    lines = spectra.at(velocity, HARMONICS[:, None] * near).max(axis=-1) * within
    total = stretch.mean_square(velocity, *band) + 1e-30
    acceleration = stretch.mean_square(velocity * (stretch.hertz / shaft) ** 2, band[0], 10.5 * shaft)
    prominence = spectra.lines / spectra.line_floor
    distinct = (spectra.at(prominence, HARMONICS[:, None] * near).max(axis=-1) > _DISTINCT) & within

    calibrated = is_calibrated(recording)
    smooth, rough, _ = ZONE_LIMITS[recording.machine.machine_class or "2-rigid"]
    if calibrated and np.sqrt(total.max()) < smooth:
        return []
    findings, strongest = [], lines.max(axis=0)

    channel = lines[:, 0].argmax()
    share, level = lines[channel, 0] / total[channel], np.sqrt(lines[channel, 0])
    overwhelming = any(
        share > least and lines[channel, 0] > part * acceleration[channel] for least, part in _OVERWHELMING
    )
    if distinct[channel, 0] and (overwhelming or (calibrated and level > rough and share > _DOMINANT)):
        amount = f", {level:.1f} mm/s RMS" if calibrated else ""
        text = (
            f"Suspected imbalance: the shaft frequency ({shaft:.1f} Hz) holds {min(share, 1):.0%} of the "
            f"velocity's power{amount}. A bent shaft looks alike."
        )
        findings.append(
            Evidence("imbalance", text, {"hz": round(shaft, 2), "share": round(float(min(share, 1)), 3)})
        )

    channel = lines[:, 1].argmax()
    ratio = float(np.sqrt(strongest[1] / (strongest[0] + 1e-30)))
    if distinct[channel, 1] and ratio > 0.6 and lines[channel, :3].sum() > 0.8 * total[channel]:
        text = (
            f"Suspected misalignment: the velocity at twice the shaft frequency ({2 * shaft:.1f} Hz) is "
            f"{ratio:.1f} times that at the shaft frequency. On a two-pole motor, an electrical "
            "fault looks alike."
        )
        findings.append(Evidence("misalignment", text, {"hz": round(2 * shaft, 2), "ratio": round(ratio, 2)}))

    halves = np.median(spectra.at(prominence, np.arange(4) + 0.5), axis=1) > _DISTINCT
    # In acceleration, where a harmonic of a rattle is not dwarfed by the first.
    high = (distinct & (lines * HARMONICS**2 > 0.1**2 * strongest[0]))[:, 2:].sum(axis=1)
    harmonic = (lines * HARMONICS**2).sum(axis=1) > 0.9 * acceleration
    loose = np.where(halves, high >= 3, (high >= 6) & harmonic) & (lines.sum(axis=1) > _DOMINANT * total)
    if loose.any():
        channel = int((high * loose).argmax())
        text = (
            f"Suspected looseness: {high[channel]} of the shaft's harmonics from 3 to 10 "
            f"({shaft:.1f} Hz apart) are strong{', with half orders between' if halves[channel] else ''}."
        )
        findings.append(Evidence("looseness", text, {"hz": round(shaft, 2), "harmonics": int(high[channel])}))
    return findings
