"""Spectra, and how far their lines stand above the floor around them."""

from functools import lru_cache

import numpy as np
from scipy import fft

TINY = 1e-30
DECIBELS_PER_LOG = 10 / np.log(10)
PADDING = 2
"""Spectra hold this many bins per 1/T, so that a line between two bins is not lost."""

_TAPERED_SHARE = 0.1


@lru_cache(maxsize=16)
def _taper(length: int) -> np.ndarray:
    edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    taper = np.sin(np.pi / 2 * np.minimum(1, edge / (_TAPERED_SHARE * length / 2))) ** 2
    return (taper / np.sqrt(length * np.sum(taper**2) / 2)).astype(np.float32)


def padded_spectrum(windows: np.ndarray) -> np.ndarray:
    """The complex spectrum along the last axis. Every `PADDING`th bin's power sums to the variance.

    Only the ends are tapered: a full Hann window would discard half of what a short recording holds.
    """
    length = windows.shape[-1]
    return fft.rfft(windows * _taper(length), PADDING * length)


def power_of(spectrum: np.ndarray) -> np.ndarray:
    return spectrum.real**2 + spectrum.imag**2


def line_power(padded: np.ndarray, bins: int) -> np.ndarray:
    """The first bins of a padded spectrum under a Hann window, where a tone's peak is its mean square."""
    low = padded[..., : bins + PADDING]
    hann = low[..., :-PADDING].copy()
    hann[..., PADDING:] -= (low[..., : -2 * PADDING] + low[..., 2 * PADDING :]) / 2
    return power_of(hann)


def local_floor(power: np.ndarray, width: int) -> np.ndarray:
    """A smooth floor along the last axis: medians of blocks of `width` bins, joined by straight lines."""
    bins = power.shape[-1]
    width = min(max(width, 1), bins)
    count = bins // width
    blocks = power[..., : count * width].reshape(*power.shape[:-1], count, width)
    medians = np.sort(blocks, axis=-1)[..., width // 2]
    return sample(medians, (np.arange(bins, dtype=np.float32) + 0.5) / width - 0.5) + np.float32(TINY)


def sample(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Values along the last axis at fractional bins, holding the end values beyond the ends."""
    last = values.shape[-1] - 1
    positions = np.minimum(np.maximum(positions, 0), last)
    below = positions.astype(np.intp)
    lower, upper = values.take(below, axis=-1), values.take(np.minimum(below + 1, last), axis=-1)
    return lower + (upper - lower) * (positions - below).astype(values.dtype)


def amplitude_spectrum(signal: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and peak amplitudes of one channel."""
    padded = padded_spectrum((signal - signal.mean()).astype(np.float32))
    amplitude = np.sqrt(2 * line_power(padded, len(padded)))
    return np.arange(len(amplitude)) * rate / (PADDING * len(signal)), amplitude


def running_total(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values, axis=-1, dtype=np.float64)


def band_means(total: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """From a `running_total`, the mean value between consecutive edges, which are fractional bins."""
    at_edges = sample(total, edges - 0.5)
    return (at_edges[..., 1:] - at_edges[..., :-1]) / (edges[1:] - edges[:-1])
