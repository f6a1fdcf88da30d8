"""White noise at a stated signal-to-noise ratio."""

from dataclasses import dataclass, replace

import numpy as np

from rotorscope.dsp.checks import channel_statistics
from rotorscope.recording import Recording

_CHUNK = 4096


def with_noise(
    samples: np.ndarray, snr_db: float | np.ndarray, rng: np.random.Generator, *, axis: int = -1
) -> np.ndarray:
    """The samples plus Gaussian noise `snr_db` below their own power along `axis`."""
    level = samples.std(axis=axis, keepdims=True) * 10 ** (-snr_db / 20)
    return samples + level * rng.standard_normal(samples.shape, dtype=np.float32)


def noisy_recording(recording: Recording, snr_db: float, rng: np.random.Generator) -> Recording:
    """The recording with noise that is made as it is read, and is the same at every reading."""
    levels = np.array([channel.std for channel in channel_statistics(recording)]) * 10 ** (-snr_db / 20)
    return replace(recording, source=_Noisy(recording, levels.astype(np.float32), int(rng.integers(2**63))))


@dataclass(frozen=True, eq=False)
class _Noisy:
    clean: Recording
    levels: np.ndarray
    seed: int

    def __len__(self) -> int:
        return len(self.clean)

    def __getitem__(self, rows: slice, /) -> np.ndarray:
        start, stop, _ = rows.indices(len(self))
        first, skipped = divmod(start, _CHUNK)
        chunks = [
            np.random.default_rng([self.seed, index]).standard_normal((_CHUNK, len(self.levels)), np.float32)
            for index in range(first, max(start, stop - 1) // _CHUNK + 1)
        ]
        clean = self.clean.read(start, stop)
        return clean + self.levels * np.concatenate(chunks)[skipped : skipped + len(clean)]
