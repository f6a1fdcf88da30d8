"""The views of a window. Each is on a physical grid, so windows of any length and rate compare."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from rotorscope.dsp.orders import SLIPS, OrderSpectra, order_spectra, shaft_bins
from rotorscope.dsp.spectra import PADDING, TINY, band_means, power_of, running_total, spectrum_of
from rotorscope.machine import Bearing

Views = dict[str, np.ndarray]
"""By view, an array with one row a window.

- `floor` and `power`, (windows, channels, bands): the mean log and the log mean of the power density.
  Tones move with speed and load, and count in `power` alone; resonances stay.
- `orders`: how far the power at each half order stands above its neighbours.
- `shaft`: the log power at the shaft frequency, by channel and, weighted up, in all.
- `recurrence`: the envelope spectrum by order.
- `impacts`: that spectrum summed up with no geometry.
- `bearing`: the same read at the bearing's fault orders.
- `rhythm` and `signature`: `impacts` and `bearing` as yes or no, which carries over to other machines.
"""

IN_HERTZ = ("floor", "power")
WITH_GEOMETRY = frozenset({"bearing", "signature"})
PORTABLE = frozenset({"rhythm", "signature"})
# Anti-alias filters differ in the last tenth, which would tell recorders apart instead of faults.
USABLE_SHARE = 0.9

_HARMONICS = 4
_SHAFT_ORDERS = np.arange(1.0, 7)
_SIDEBANDS = np.array([-2, -1, 1, 2])
_RECURRENCE_CELLS = np.arange(1, 160) / 10 + np.linspace(-0.05, 0.05, 7)[:, None]
_PER_OCTAVE = 140
_REPETITIONS = np.outer([1, 2], 2.2 * 2 ** (np.arange(2.5 * _PER_OCTAVE) / _PER_OCTAVE))
_FAINT = 1.5
# Batches of about this size stay in the processor's cache.
_CACHED_VALUES = 1 << 15
_CYCLES_WITHOUT_RPM = 25
TOTAL_WEIGHT = 4
CLEAR_LINES = 2.6
"""The mean log of a fault's harmonics over the floor that marks them as there. Noise reaches 1.8."""
BEARING_FEATURES = 6
"""Per fault in the `bearing` view, whose first is the strength of that fault's harmonics."""


@dataclass(frozen=True)
class Layout:
    """The grids that a model's views lie on."""

    rate: float
    window: int
    channels: int

    @property
    def bands(self) -> int:
        """Per channel, in the spectral views. A multiple of 8."""
        return 8 * max(1, min(32, 128 // self.channels, self.window // 128))

    @property
    def bandwidth(self) -> float:
        return USABLE_SHARE * self.rate / 2

    @cached_property
    def edges(self) -> np.ndarray:
        """Of the bands, in hertz. They narrow towards the low end, where rotor faults show."""
        lowest = max(2 * self.rate / self.window, self.bandwidth / 500)
        return lowest + (self.bandwidth - lowest) * np.linspace(0, 1, self.bands + 1) ** 1.25


def describe(
    windows: np.ndarray,
    rate: float,
    layout: Layout,
    rpm: float | None,
    bearing: Bearing | None,
    bandwidth: float | None = None,
) -> tuple[Views, np.ndarray]:
    """The views of (windows, channels, samples) at `rate`, and each window's corrected rpm.

    With no rpm, the orders are those of a fixed frequency.
    """
    batches = np.array_split(windows, -(-windows.size // _CACHED_VALUES)) if len(windows) > 1 else [windows]
    if len(batches) > 1:
        parts = [describe(batch, rate, layout, rpm, bearing, bandwidth) for batch in batches if len(batch)]
        views = {name: np.concatenate([own[name] for own, _ in parts]) for name in parts[0][0]}
        return views, np.concatenate([speeds for _, speeds in parts])
    seconds = windows.shape[-1] / rate
    spectrum, edges = spectrum_of(windows), layout.edges * seconds
    density = power_of(spectrum) * seconds + TINY
    total = running_total(density)
    views = {
        "floor": band_means(running_total(np.log(density)), edges),
        "power": np.log(np.maximum(band_means(total, edges), TINY)),
    }
    if bandwidth is not None:
        spectrum = spectrum[..., : max(16, int(bandwidth * seconds))]
    shaft = rpm / 60 if rpm else _CYCLES_WITHOUT_RPM * layout.rate / layout.window
    faults = bearing.fault_orders if rpm and bearing else {}
    orders = max([24, *(_HARMONICS * SLIPS[-1] * order + 1 for order in faults.values())])
    spectra = order_spectra(spectrum, shaft_bins(shaft, seconds), orders, correct=rpm is not None)
    rows = [_envelope_views(one, faults) for one in spectra]
    if rpm:
        for row, one, own in zip(rows, spectra, total, strict=True):
            row |= _shaft_views(one, own, layout.bandwidth * seconds, layout.bands)
    views |= {name: np.array([row[name] for row in rows]) for name in rows[0]}
    views |= _saturated(views)
    speeds = np.array([one.shaft for one in spectra]) / shaft_bins(1 / 60, seconds)
    return {name: view.astype(np.float32, copy=False) for name, view in views.items()}, speeds


def _shaft_views(spectra: OrderSpectra, total: np.ndarray, last_bin: float, cells: int) -> Views:
    width = spectra.shaft / PADDING / 2
    reached = max(1, min(cells, int(last_bin / width - 0.5)))
    level = np.log(np.maximum(band_means(total, (np.arange(reached + 1) + 0.5) * width), TINY))
    standing = np.zeros((len(total), cells), np.float32)
    standing[:, :reached] = level - _moving_mean(level)
    once = spectra.at(spectra.lines, _SHAFT_ORDERS[:1])[:, 0] + TINY
    return {"orders": standing, "shaft": np.append(np.log(once), TOTAL_WEIGHT * np.log(once.sum()))}


def _moving_mean(values: np.ndarray, reach: int = 4) -> np.ndarray:
    total = values.take(np.arange(-reach - 1, values.shape[1] + reach), axis=1, mode="clip").cumsum(axis=1)
    return (total[:, 2 * reach + 1 :] - total[:, : -2 * reach - 1]) / (2 * reach + 1)


def _envelope_views(spectra: OrderSpectra, faults: dict[str, float]) -> Views:
    level = np.log(1 + spectra.envelope)
    typical = _mean(level, 0)
    views = {
        "recurrence": spectra.at(typical, _RECURRENCE_CELLS).max(axis=0),
        "impacts": _impacts(spectra, level, typical),
    }
    if faults:
        views["bearing"] = _fault_lines(spectra, level, *_fault_places(tuple(faults.items())))
    return views


def _impacts(spectra: OrderSpectra, level: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """How impulsive the signal is, and the rate, strength and modulation of its clearest repetition."""
    strengths = _mean(spectra.at(typical, _REPETITIONS), 0)
    best = strengths.argmax()
    # The second harmonic of a repetition is often as strong as the first.
    if best >= _PER_OCTAVE:
        halved = slice(max(0, best - _PER_OCTAVE - 1), best - _PER_OCTAVE + 2)
        if strengths[halved].max() > 0.85 * strengths[best]:
            best = halved.start + strengths[halved].argmax()
    order, strength = _REPETITIONS[0, best], strengths[best]
    shaft = spectra.at(level, _SHAFT_ORDERS)
    impulsiveness = np.log(spectra.impulsiveness + 1e-3)
    return np.array(
        [
            strength,
            _mean(spectra.at(typical, _REPETITIONS[:, best, None] + _SIDEBANDS).ravel(), 0),
            2 * max(0.0, strength - _FAINT) * math.log(order / 4),
            _mean(shaft[:, :2], 1).max(),
            _mean(shaft, 1).max(),
            _mean(level[:, 1 : int(spectra.shaft / 4) + 2], 1).max(),
            impulsiveness.max(),
            _mean(impulsiveness, 0),
        ]
    )


def _saturated(views: Views) -> Views:
    """How strong a fault's lines are depends on the machine. That they are there, and where, does not."""
    strength, _, placed, _, shaft, _, _, impulsiveness = views["impacts"].T
    impulsive = _above(impulsiveness, 0.5, 0.12)
    repeating = impulsive * _above(strength, 2.2, 0.2)
    place = np.tanh(2.5 * placed / np.maximum(strength - _FAINT, 1e-3))
    saturated = {
        "rhythm": np.array([impulsive, repeating, repeating * place, 0.5 * _above(shaft, 2.2, 0.3)]).T
    }
    if "bearing" in views:
        strengths = views["bearing"][:, ::BEARING_FEATURES]
        best = strengths.max(axis=1, keepdims=True)
        shares = np.exp(4 * (strengths - best))
        saturated["signature"] = _above(best, CLEAR_LINES, 0.2) * shares / shares.sum(axis=1, keepdims=True)
    return saturated


def _above(values: np.ndarray, threshold: float, softness: float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh((values - threshold) / (2 * softness))


@lru_cache(maxsize=64)
def _fault_places(faults: tuple[tuple[str, float], ...]) -> tuple[np.ndarray, np.ndarray]:
    """The orders of each (harmonic, fault, slip), and the spacing of each fault's sidebands."""
    orders = dict(faults)
    places = np.multiply.outer(np.outer(np.arange(1, _HARMONICS + 1), list(orders.values())), SLIPS[::2])
    # A race defect is modulated by the shaft, and a ball's by the cage that carries it past the load.
    return places, np.array([{"ball": 2 * orders["cage"], "cage": 0.2}.get(name, 1.0) for name in orders])


def _fault_lines(
    spectra: OrderSpectra, level: np.ndarray, places: np.ndarray, spacing: np.ndarray
) -> np.ndarray:
    lines = spectra.at(level, places)
    strength, each = _mean(lines, 1), np.arange(len(spacing))
    per_row = strength.max(axis=2)
    row = per_row.argmax(axis=0)
    slip = strength[row, each].argmax(axis=1)
    centres = places[:, each, slip]
    beside = spectra.at(level, np.concatenate([centres - spacing, centres + spacing]))
    features = [
        per_row[row, each],
        per_row[0],
        _mean(per_row, 0),
        _mean(_mean(strength, 0), 1),
        lines[row, 0, each, slip],
        _mean(beside[row, :, each], 1),
    ]
    return np.array(features).T.ravel()


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """`np.mean` at a third of its fixed cost, which on arrays this small is most of the time."""
    return np.add.reduce(values, axis) / values.shape[axis]


def merged_bands(spectrum: np.ndarray, count: int) -> np.ndarray:
    """A view in hertz with its bands merged into at most `count`, by mean power."""
    width = -(-spectrum.shape[-1] // count)
    whole = spectrum[..., : spectrum.shape[-1] // width * width].astype(np.float64)
    return np.log(np.exp(whole).reshape(*whole.shape[:-1], -1, width).mean(axis=-1))


def roughness(power: np.ndarray) -> np.ndarray:
    """How far each window's spectrum is from flat. Added noise lowers it, towards 0."""
    return merged_bands(power, 16).std(axis=-1).mean(axis=-1)
