"""The circumstances that `auto` prepares for, and the training windows described under each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rotorscope.dsp.noise import with_noise
from rotorscope.dsp.windows import all_windows, hop_length, longest_run, window_length
from rotorscope.methods.auto.table import Table, joined
from rotorscope.methods.auto.views import Layout, describe
from rotorscope.recording import BLOCK_VALUES, Recording

NOISE_RANGES = ((4.0, 16.0), (-5.0, 4.0), (-12.0, -5.0))
"""Signal-to-noise ratios in dB. One model for all of them would be worse at each."""
NARROW_SHARE = 1 / 3
SHORTEST_WINDOW = 32
DEFAULT_OVERLAP = 0.5

_SHORTER = (3, 10)
_SHORTEST_SECONDS = 0.09
_MOST_WINDOWS = 2400
_MOST_NOISY_WINDOWS = 240


@dataclass(frozen=True)
class Setting:
    window: int
    """Samples at the model's rate."""
    noise: tuple[float, float] | None = None
    narrow: bool = False
    """Whether the envelope is taken from the lowest `NARROW_SHARE` of the band alone."""


def base_window(recordings: Sequence[Recording], rate: float) -> int:
    """A second, or more for ten revolutions or 1024 samples, but no longer than most recordings."""
    slowest = min((recording.machine.rpm for recording in recordings if recording.machine.rpm), default=None)
    wanted = window_length(max(round(rate), 1024), rate, slowest, revolutions=10)
    return max(SHORTEST_WINDOW, min(wanted, int(np.median([longest_run(one, rate) for one in recordings]))))


def usual_settings(layout: Layout, *, augment: bool) -> list[Setting]:
    """The base window first, then those for short, narrow and noisy recordings."""
    shortest = max(2 * SHORTEST_WINDOW, _SHORTEST_SECONDS * layout.rate)
    shorter = [layout.window // parts for parts in _SHORTER if layout.window // parts >= shortest]
    noisy = [Setting(layout.window, noise) for noise in NOISE_RANGES if augment]
    return [Setting(layout.window), *map(Setting, shorter), Setting(layout.window, narrow=True), *noisy]


def describe_recordings(
    parts: Sequence[tuple[Recording, int]],
    labels: Sequence[str],
    layout: Layout,
    settings: Sequence[Setting],
    *,
    overlap: float,
    seed: int,
) -> list[Table]:
    """One table for each setting, from recordings and their folds. Long ones are sampled evenly."""
    rng, longest = np.random.default_rng(seed), max(setting.window for setting in settings)
    most, most_noisy = max(2, _MOST_WINDOWS // len(parts)), max(2, _MOST_NOISY_WINDOWS // len(parts))
    tables: list[list[Table]] = [[] for _ in settings]
    for recording, fold in parts:
        available = longest_run(recording, layout.rate)
        length = max(SHORTEST_WINDOW, min(longest, available))
        total = int(recording.duration * layout.rate)
        hop = max(hop_length(length, overlap), (total - length) // (most - 1))
        windows = all_windows(recording, rate=layout.rate, length=length, hop=hop).samples
        label = labels.index(recording.label or "")
        for own, setting in zip(tables, settings, strict=True):
            chosen, source = _under(setting, windows, most_noisy, rng)
            own.append(_table(chosen, source, recording, layout, setting, label, fold))
    return [joined(own) for own in tables]


def _under(
    setting: Setting, windows: np.ndarray, most_noisy: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The windows as that setting meets them, and the source of each."""
    windows = windows[..., : setting.window]
    if setting.noise is None:
        windows = windows[:: 2 if setting.narrow else 1]
        return windows - windows.mean(axis=-1, keepdims=True), np.zeros(len(windows), np.int64)
    count = min(most_noisy, 3 * len(windows))
    lowest, highest = setting.noise
    share = (rng.permutation(count) + rng.random(count)) / count
    snr = (lowest + (highest - lowest) * share).astype(np.float32)
    chosen = windows[np.arange(count) * len(windows) // count]
    return with_noise(chosen, snr[:, None, None], rng), (share > 0.5).astype(np.int64)


def _table(
    windows: np.ndarray,
    source: np.ndarray,
    recording: Recording,
    layout: Layout,
    setting: Setting,
    label: int,
    fold: int,
) -> Table:
    machine, count = recording.machine, len(windows)
    bandwidth = layout.bandwidth * NARROW_SHARE if setting.narrow else None
    batches = np.array_split(windows, min(count, 1 + windows.size // BLOCK_VALUES))
    described = [
        describe(batch, layout.rate, layout, machine.rpm, machine.bearing, bandwidth)[0] for batch in batches
    ]
    views = {name: np.concatenate([own[name] for own in described]) for name in described[0]}
    speed = np.full(count, np.log(machine.rpm or 1))
    return Table(views, np.full(count, label), source, speed, np.full(count, fold))
