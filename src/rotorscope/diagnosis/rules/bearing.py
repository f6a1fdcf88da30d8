"""Naming a bearing fault from harmonics and sidebands in the envelope spectrum."""

from dataclasses import dataclass, replace

import numpy as np

from rotorscope.diagnosis.rules.spectra import Stretch
from rotorscope.dsp.envelope import band_envelopes
from rotorscope.dsp.orders import SLIPS, OrderSpectra, envelope_over_floor
from rotorscope.dsp.spectra import PADDING
from rotorscope.evidence import Evidence
from rotorscope.machine import FAULT_NAMES, Bearing

HARMONICS = 3
FEWEST_CYCLES = 8
"""With fewer in a window, its tapered ends would pass for a repetition."""
IMPULSIVE = 3.0
"""Impulsiveness from which the signal holds impacts, whatever their rhythm. Plain noise has 1."""

# In decades above the floor. Sound bearings also leave faint lines, so steady vibration must show
# strong ones, while vibration that is plainly impacts needs only to show their rhythm.
_NEEDED_STEADY = 1.1
_NEEDED_IMPULSIVE = 0.5
# A second fault's lines must top the nearest harmonics and sidebands of the first.
_OWN_PEAK = 0.3
_COMPARABLE = 0.55
_UNMISTAKABLE = 2.0
_PLAINLY_IMPULSIVE = 1.3
# One stray line, however strong, is not a family of harmonics.
_OVER_MEDIAN = 0.25


@dataclass(frozen=True)
class Comb:
    """The best fit of one fault's harmonics."""

    fault: str
    order: float
    strength: float
    """The mean over the harmonics of the decades above the floor."""
    needed: float
    sidebands: float
    spacing: float
    """Of the sidebands, in orders."""
    row: int

    @property
    def margin(self) -> float:
        return self.strength / self.needed

    def evidence(self, shaft_hertz: float) -> Evidence:
        hertz, times = self.order * shaft_hertz, 10**self.strength
        lines = (
            f"{hertz:.1f} Hz ({self.order:.2f} per revolution) and its harmonics stand {times:.1f} times "
            f"above the envelope spectrum's floor (a fault needs {10**self.needed:.1f})"
        )
        spacing = {"inner": "shaft", "ball": "cage"}.get(self.fault)
        if self.margin < 1:
            text = f"No {FAULT_NAMES[self.fault]} fault: {lines}."
        else:
            beside = f", with sidebands at the {spacing} rate" if spacing and self.sidebands > 0.5 else ""
            text = f"Impacts at the {FAULT_NAMES[self.fault]} frequency: {lines}{beside}."
        values = {"hz": round(hertz, 2), "order": round(self.order, 3), "times_floor": round(times, 1)}
        return Evidence(self.fault if self.margin >= 1 else "envelope", text, {"fault": self.fault, **values})


def examine_bearing(
    stretch: Stretch, spectra: OrderSpectra, bearing: Bearing
) -> tuple[list[Comb], list[Comb]]:
    """Every fault's comb, and those that are faults in their own right, the clearest first."""
    combs = _combs(stretch, spectra, bearing)
    # Strictly regular impacts lie in a few spectral lines, which whitening flattens as it does any tone.
    if combs and combs[0].strength < _UNMISTAKABLE and (plain := _unwhitened(stretch, spectra)):
        # Gear sidebands beat at a low rate too, but only strikes have the cage's higher harmonics.
        second = [c for c in _combs(stretch, plain, bearing) if c.fault != "cage" or _explains(c, c, plain)]
        knocking = plain.comb(_level(plain), np.ones(1), 2 * HARMONICS).mean(axis=-1).max()
        if second and max(second[0].strength, knocking - 0.5) > max(_UNMISTAKABLE, combs[0].strength + 1):
            combs, spectra = second, plain
    return combs, _faults_among(combs, spectra)


def _unwhitened(stretch: Stretch, spectra: OrderSpectra) -> OrderSpectra | None:
    """The bands that are impulsive as they are. In the others, tones would beat like a fault."""
    plain = band_envelopes(stretch.spectrum[:2], spectra.envelope.shape[-1], whiten=False)
    kept = plain.impulsiveness.mean(axis=0) > _PLAINLY_IMPULSIVE
    if not kept.any():
        return None
    envelope = envelope_over_floor(plain.power.mean(axis=0)[kept], spectra.stated_shaft)
    return replace(spectra, envelope=envelope, impulsiveness=np.ones(len(envelope)))


def _combs(stretch: Stretch, spectra: OrderSpectra, bearing: Bearing) -> list[Comb]:
    """The comb of each fault that repeats often enough in a window, strongest first."""
    level, orders = _level(spectra), bearing.fault_orders
    combs = []
    for fault, order in orders.items():
        if order * spectra.shaft < FEWEST_CYCLES * PADDING:
            continue
        places = (order * SLIPS)[:, None] * np.arange(1, HARMONICS + 1)
        lines = _beyond_shaft_harmonics(spectra, level, places)
        strengths = np.minimum(
            lines.mean(axis=-1), np.sort(lines, axis=-1)[..., HARMONICS // 2] + _OVER_MEDIAN
        )
        row, slip = np.unravel_index(strengths.argmax(), strengths.shape)
        own, spacing = places[slip], orders["cage"] if fault == "ball" else 1.0
        beside = spectra.at(level[row], own[:, None] + spacing * np.array([-2, -1, 1, 2])).mean()
        # Cage lines also come from a damaged ball and from beats, so impacts earn them no discount.
        impulsiveness = 1 if fault == "cage" else spectra.impulsiveness[row]
        needed = np.interp(impulsiveness, [1.2, IMPULSIVE], [_NEEDED_STEADY, _NEEDED_IMPULSIVE])
        needed = max(float(needed), _by_chance(stretch.averages, len(level)))
        combs.append(
            Comb(fault, float(own[0]), float(strengths[row, slip]), needed, float(beside), spacing, int(row))
        )
    return sorted(combs, key=lambda comb: -comb.strength)


def _faults_among(combs: list[Comb], spectra: OrderSpectra) -> list[Comb]:
    found = [comb for comb in combs if comb.margin >= 1]
    on_elements = [comb for comb in found if comb.fault != "cage"]
    if not on_elements:
        return found
    first, *others = on_elements
    for cage in found:
        if cage.fault == "cage" and _explains(cage, first, spectra):
            return [cage]
    faults = [first]
    for comb in others:
        if comb.strength > max(_NEEDED_STEADY, _COMPARABLE * first.strength) and all(
            _excess(comb, known, spectra) > _OWN_PEAK for known in faults
        ):
            faults.append(comb)
    return faults


def _explains(cage: Comb, comb: Comb, spectra: OrderSpectra) -> bool:
    """A cage that strikes does so at every one of its harmonics, and some of those fit the other faults."""
    if comb.strength < _NEEDED_STEADY:
        return comb.fault != "ball" and cage.strength > comb.strength
    # These lie too high to be a damaged ball's low lines, and too low to be its sidebands.
    middle = np.outer(cage.order * SLIPS[15:-15], np.arange(4, 9))
    return bool(
        np.median(spectra.at(_level(spectra)[cage.row], middle), axis=1).max() > comb.strength - _OWN_PEAK
    )


def _level(spectra: OrderSpectra) -> np.ndarray:
    return np.log10(np.maximum(spectra.envelope, 1))


def _excess(comb: Comb, known: Comb, spectra: OrderSpectra) -> float:
    """Decades by which two of a comb's lines top the sidebands of a known fault that lie closest to them."""
    level, places = (
        _level(spectra)[comb.row],
        comb.order * np.arange(1, HARMONICS + 1),
    )
    carriers = np.maximum(np.floor(places / known.order) + np.array([[0], [1]]), 1) * known.order
    closest = carriers + np.rint((places - carriers) / known.spacing) * known.spacing
    return float(np.median(spectra.at(level, places) - spectra.at(level, closest).max(axis=0)))


def _beyond_shaft_harmonics(spectra: OrderSpectra, level: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The level at each place. On a shaft harmonic, only what it has over its neighbours counts."""
    lines, nearest = spectra.at(level, places), np.rint(places)
    synchronous = np.abs(places - nearest) < 2.5 / spectra.shaft + 0.002 * places
    neighbours = (spectra.at(level, nearest - 1) + spectra.at(level, nearest + 1)) / 2
    # Beside a very strong harmonic, its side lobes set the floor.
    apart = np.maximum(np.abs(places - nearest) * spectra.shaft / PADDING, 1)
    lobes = np.maximum(spectra.at(level, nearest) - 2 * np.log10(np.pi * apart), 0)
    return np.maximum(lines - np.where(synchronous, neighbours, lobes), 0)


def _by_chance(averages: float, rows: int) -> float:
    """A strength that noise all but never reaches, fitted to simulated white noise."""
    return float(np.log10(1 + (2.6 / np.sqrt(averages) + 4.4 / averages) * (1 + 0.08 * np.log(rows / 7))))
