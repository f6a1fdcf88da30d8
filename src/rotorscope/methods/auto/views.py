"""The views of a window. Each is on a physical grid, so windows of any length and rate compare."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rotorscope.dsp.orders import SLIPS, OrderSpectra, order_spectra, shaft_bins
from rotorscope.dsp.spectra import PADDING, TINY, band_means, padded_spectrum, power_of, running_total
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
"""

IN_HERTZ = ("floor", "power")
OF_ENVELOPE = ("recurrence", "impacts", "bearing")
# Anti-alias filters differ in the last tenth, which would tell recorders apart instead of faults.
USABLE_SHARE = 0.9

RECURRENCE_ORDERS = np.arange(1, 160) / 10
_HARMONICS = 4
_REPETITION_ORDERS = np.geomspace(2.2, 12, 340)
_CELL = np.array([-0.05, -0.025, 0, 0.025, 0.05])
_CYCLES_WITHOUT_RPM = 25
TOTAL_WEIGHT = 4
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
    seconds = windows.shape[-1] / rate
    padded = padded_spectrum(windows)
    density, edges = power_of(padded) * seconds + TINY, layout.edges * seconds
    total = running_total(density[..., ::PADDING])
    views = {
        "floor": band_means(running_total(np.log(density[..., ::PADDING])), edges),
        "power": np.log(np.maximum(band_means(total, edges), TINY)),
    }
    if bandwidth is not None:
        padded = padded[..., : max(16, int(bandwidth * seconds * PADDING))]
    shaft = rpm / 60 if rpm else _CYCLES_WITHOUT_RPM * layout.rate / layout.window
    faults = bearing.fault_orders if rpm and bearing else {}
    orders = max([24, *(_HARMONICS * SLIPS[-1] * order + 1 for order in faults.values())])
    spectra = order_spectra(padded, shaft_bins(shaft, seconds), orders, correct=rpm is not None)
    rows = [_envelope_views(one, faults) for one in spectra]
    if rpm:
        for row, one, own in zip(rows, spectra, total, strict=True):
            row |= _shaft_views(one, own, layout.bandwidth * seconds, layout.bands)
    views |= {name: np.array([row[name] for row in rows]) for name in rows[0]}
    speeds = np.array([one.shaft for one in spectra]) / shaft_bins(1 / 60, seconds)
    return {name: view.astype(np.float32, copy=False) for name, view in views.items()}, speeds


def _shaft_views(spectra: OrderSpectra, total: np.ndarray, last_bin: float, cells: int) -> Views:
    edges = (np.arange(cells + 1) / 2 + 0.25) * spectra.shaft / PADDING
    level = np.log(np.maximum(band_means(total, edges), TINY))
    around = np.clip(
        np.arange(cells)[:, None] + np.arange(-4, 5), 0, max(0, np.searchsorted(edges, last_bin) - 2)
    )
    standing = (level - level[:, around].mean(axis=-1)) * (edges[1:] < last_bin)
    once = spectra.at(spectra.lines, np.ones(1))[:, 0] + TINY
    return {"orders": standing, "shaft": np.append(np.log(once), TOTAL_WEIGHT * np.log(once.sum()))}


def _envelope_views(spectra: OrderSpectra, faults: dict[str, float]) -> Views:
    level = np.log1p(spectra.envelope)
    typical = level.mean(axis=0)
    views = {
        "recurrence": spectra.at(typical, RECURRENCE_ORDERS[:, None] + _CELL).max(axis=1),
        "impacts": _impacts(spectra, level, typical),
    }
    if faults:
        views["bearing"] = _fault_lines(spectra, level, faults)
    return views


def _impacts(spectra: OrderSpectra, level: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """How impulsive the signal is, and the rate, strength and modulation of its clearest repetition."""
    strengths = spectra.comb(typical, _REPETITION_ORDERS, 2).mean(axis=-1)
    order, strength = _REPETITION_ORDERS[strengths.argmax()], strengths.max()
    sidebands = spectra.at(typical, np.array([[order], [2 * order]]) + np.array([-2, -1, 1, 2])).mean()
    shaft = spectra.comb(level, np.ones(1), 6)[:, 0]
    slow = level[:, 1 : int(spectra.shaft / 4) + 2].mean(axis=1)
    impulsiveness = np.log(spectra.impulsiveness + 1e-3)
    clear = max(0.0, strength - 1.5)
    return np.array(
        [
            strength,
            sidebands,
            2 * clear * np.log(order / 4),
            shaft[:, :2].mean(axis=1).max(),
            shaft.mean(axis=1).max(),
            slow.max(),
            impulsiveness.max(),
            impulsiveness.mean(),
        ]
    )


def _fault_lines(spectra: OrderSpectra, level: np.ndarray, faults: dict[str, float]) -> np.ndarray:
    orders = np.array(list(faults.values()))
    fundamentals = orders[:, None] * SLIPS[::2]
    lines = spectra.comb(level, fundamentals, _HARMONICS).swapaxes(0, 1)
    strength = lines.mean(axis=-1)
    each = np.arange(len(orders))
    row, slip = np.divmod(strength.reshape(len(orders), -1).argmax(axis=1), fundamentals.shape[1])
    # A race defect is modulated by the shaft, and a ball's by the cage that carries it past the load.
    spacing = np.array([{"ball": 2 * faults["cage"], "cage": 0.2}.get(name, 1.0) for name in faults])
    centres = fundamentals[each, slip][:, None] * np.arange(1, _HARMONICS + 1)
    beside = np.concatenate([centres - spacing[:, None], centres + spacing[:, None]], axis=1)
    per_row = strength.max(axis=2)
    features = [
        per_row.max(axis=1),
        per_row[:, 0],
        per_row.mean(axis=1),
        strength.mean(axis=(1, 2)),
        lines[each, row, slip, 0],
        spectra.at(level, beside)[row, each].mean(axis=1),
    ]
    return np.stack(features, axis=1).ravel()


def merged_bands(spectrum: np.ndarray, count: int) -> np.ndarray:
    """A view in hertz with its bands merged into at most `count`, by mean power."""
    width = -(-spectrum.shape[-1] // count)
    whole = spectrum[..., : spectrum.shape[-1] // width * width].astype(np.float64)
    return np.log(np.exp(whole).reshape(*whole.shape[:-1], -1, width).mean(axis=-1))


def roughness(power: np.ndarray) -> np.ndarray:
    """How far each window's spectrum is from flat. Added noise lowers it, towards 0."""
    return merged_bands(power, 16).std(axis=-1).mean(axis=-1)
