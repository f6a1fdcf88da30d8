"""Envelope spectra: how the signal's bursts recur.

Up to sign and a constant, the squared envelope's spectrum is the Fourier transform of the diagonal means
of its squared-distance plot. It is a recurrence plot summarised by lag, over many revolutions.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from rotorscope.dsp.spectra import PADDING, TINY, local_floor, padded_spectrum, power_of

# Shares of the bandwidth. Impacts ring some resonance of the machine, and which one is not known.
BANDS = ((0, 1), (1 / 12, 1 / 4), (0, 1 / 3), (1 / 6, 1 / 2), (1 / 3, 2 / 3), (1 / 2, 5 / 6), (2 / 3, 1))


@dataclass(frozen=True, eq=False)
class Envelopes:
    power: np.ndarray
    """(..., bands, bins), on the bins of the padded spectrum."""
    impulsiveness: np.ndarray
    """(..., bands): the squared envelope's variance over its squared mean, which is 1 for plain noise."""


def band_envelopes(padded: np.ndarray, bins: int) -> Envelopes:
    """The first `bins` of the squared envelope's spectrum in each of `BANDS`.

    Only the phase of the spectrum is kept, so that neither loud tones nor one bearing's resonances count.
    """
    spectrum = padded[..., ::PADDING]
    phase = spectrum * (1 / np.sqrt(power_of(spectrum) + np.float32(TINY)))
    count = phase.shape[-1]
    power = np.empty((*phase.shape[:-1], len(BANDS), bins), np.float32)
    impulsiveness = np.empty(power.shape[:-1], np.float32)
    for index, (low, high) in enumerate(BANDS):
        band = phase[..., int(low * count) : int(high * count) + 1]
        # Long enough that nothing folds back onto the bins that are kept.
        length = fft.next_fast_len(max(band.shape[-1] + bins // PADDING, bins), real=True)
        envelope = power_of(fft.ifft(band, length))
        envelope *= length / (envelope.sum(axis=-1, keepdims=True) + np.float32(TINY))
        envelope -= 1
        impulsiveness[..., index] = np.vecdot(envelope, envelope) / length
        power[..., index, :] = power_of(fft.rfft(envelope, PADDING * length, norm="forward")[..., :bins])
    return Envelopes(power, impulsiveness)


def envelope_spectrum(signal: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and the envelope's power over its floor in the band where each stands out most."""
    length = min(len(signal), round(max(2 * rate, 8192)))
    windows = np.lib.stride_tricks.sliding_window_view(signal, length)[:: max(1, length // 2)][:16]
    padded = padded_spectrum((windows - windows.mean(axis=-1, keepdims=True)).astype(np.float32))
    bins = max(2, padded.shape[-1] // 3)
    power = band_envelopes(padded, bins).power.mean(axis=0)
    prominence = (power / local_floor(power, max(32, bins // 32))).max(axis=0)
    return np.arange(bins) * rate / (PADDING * length), prominence
