"""Averaged spectra of one stretch of a recording."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rotorscope.dsp.orders import OrderSpectra, order_spectra, shaft_bins
from rotorscope.dsp.spectra import PADDING, line_power, padded_bins, spectrum_of
from rotorscope.dsp.windows import all_windows, require_length, unbroken_length, window_length
from rotorscope.recording import BLOCK_VALUES, Recording

_WINDOW_SECONDS = 2
_WINDOW_REVOLUTIONS = 60
_WINDOWS_PER_STRETCH = 5
# A Hann window spreads a tone's mean square over this many padded bins.
_HANN_WIDTH = 1.5 * PADDING


@dataclass(frozen=True, eq=False)
class Stretch:
    start: float
    stop: float
    window_seconds: float
    lines: np.ndarray
    """(channels, bins): the mean square of a tone at each frequency."""
    orders: OrderSpectra | None
    """None without rpm."""
    spectrum: np.ndarray
    """Complex: (windows, channels, bins)."""

    @property
    def averages(self) -> float:
        return (self.stop - self.start) / self.window_seconds

    @property
    def hertz_per_bin(self) -> float:
        return 1 / (PADDING * self.window_seconds)

    @property
    def hertz(self) -> np.ndarray:
        return np.arange(self.lines.shape[-1]) * self.hertz_per_bin

    def mean_square(self, lines: np.ndarray, low: float, high: float) -> np.ndarray:
        """By channel, the total of a line spectrum between two frequencies."""
        return lines[:, (self.hertz >= low) & (self.hertz <= high)].sum(axis=1) / _HANN_WIDTH


def stretches(recording: Recording, highest_order: float) -> Iterator[Stretch]:
    """The recording in consecutive stretches, each long enough to average and short enough to be steady."""
    rate, rpm, available = recording.rate, recording.machine.rpm, unbroken_length(recording, recording.rate)
    require_length(recording, rate)
    wanted = window_length(
        max(256, round(_WINDOW_SECONDS * rate)), rate, rpm, revolutions=_WINDOW_REVOLUTIONS
    )
    length = min(wanted, available, 2 * BLOCK_VALUES)
    span = length * min(_WINDOWS_PER_STRETCH, max(1, 2 * BLOCK_VALUES // (length * len(recording.channels))))
    for run in recording.runs():
        count = max(1, round(len(run) / span)) if len(run) >= length else 0
        for index in range(count):
            part = run.part(len(run) * index // count, len(run) * (index + 1) // count)
            # Overlap steadies the average, which matters less where there are many stretches.
            steps = round((len(part) / length - 1) * (2 if count < 3 else 1))
            size = min(length, len(part))
            hop = max(1, (len(part) - size) // steps) if steps > 0 else size
            yield _stretch(part, all_windows(part, rate=rate, length=size, hop=hop).samples, highest_order)


def _stretch(part: Recording, windows: np.ndarray, highest_order: float) -> Stretch:
    spectrum, seconds, orders = spectrum_of(windows), windows.shape[-1] / part.rate, None
    if part.machine.rpm:
        [orders] = order_spectra(
            spectrum, shaft_bins(part.machine.rpm / 60, seconds), highest_order, average=True
        )
    lines = line_power(spectrum, padded_bins(spectrum)).mean(axis=0)
    return Stretch(part.offset, part.offset + part.duration, seconds, lines, orders, spectrum)
