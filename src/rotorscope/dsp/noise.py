"""White noise at a stated signal-to-noise ratio."""

from dataclasses import replace

import numpy as np

from rotorscope.recording import Recording


def with_noise(
    samples: np.ndarray, snr_db: float | np.ndarray, rng: np.random.Generator, *, axis: int = -1
) -> np.ndarray:
    """The samples plus Gaussian noise `snr_db` below their own power along `axis`."""
    level = samples.std(axis=axis, keepdims=True) * 10 ** (-snr_db / 20)
    return samples + level * rng.standard_normal(samples.shape, dtype=np.float32)


def noisy_recording(recording: Recording, snr_db: float, rng: np.random.Generator) -> Recording:
    return replace(recording, source=with_noise(recording.samples, snr_db, rng, axis=0))
