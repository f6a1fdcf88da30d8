"""How the stamps of a time column are spaced: evenly but for rounding, with gaps, or with jitter."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rotorscope.errors import InputError
from rotorscope.readers.limits import MAX_LOADED_BYTES
from rotorscope.readers.roles import probe
from rotorscope.recording import BLOCK_VALUES, Samples

# With jitter, a step this many times the usual one is a gap. On an exact clock, one lost sample is.
GAP_STEPS = 3.0
_JITTER_IGNORED = 0.02
_HALF_DAY = 43200
_MAX_UNEVEN_ROWS = MAX_LOADED_BYTES // 32


@dataclass(frozen=True, eq=False)
class Spacing:
    step: float
    """In the column's own unit."""
    error: float = 0.0
    """Of the step, as a fraction."""
    gaps: tuple[int, ...] = ()
    uneven_times: np.ndarray | None = None
    """The stamps, if the samples need resampling."""


def measure_spacing(stamps: Samples) -> Spacing | None:
    """The spacing of a one-column source, or None if its stamps never change."""
    sample = probe(stamps)[:, 0]
    resolution = _resolution(sample[np.isfinite(sample)])
    if len(stamps) > BLOCK_VALUES and (spacing := _even_throughout(stamps, resolution)):
        return spacing
    if len(stamps) > _MAX_UNEVEN_ROWS:
        raise InputError(
            f"its time stamps are uneven or have gaps, and the limit is then {_MAX_UNEVEN_ROWS:,} rows. "
            "Split it."
        )
    times = stamps[:][:, 0].astype(np.float64)
    if not np.isfinite(times).all():
        row = np.argmin(np.isfinite(times)) + 1
        raise InputError(
            f"its time column has no value (NaN) at sample {row}. Fill it in, or remove the row."
        )
    steps = np.diff(times)
    times -= times[0]
    # A time of day starts again at midnight, or on a 12-hour clock at one.
    if (turns := (steps < -1000) & (steps % _HALF_DAY < 1)).any():
        steps[turns] %= _HALF_DAY
        times[1:] = np.cumsum(steps)
    if np.count_nonzero(steps < 0) > max(1, 0.02 * len(steps)):
        raise InputError("its time column runs backwards. Sort the rows by time, with the oldest first.")
    if not np.any(steps > 0):
        return None
    usual = float(np.median(steps[steps > 0]))
    gap = GAP_STEPS * max(usual, resolution)
    for longest in (1.5 * usual, gap):
        starts = np.flatnonzero(np.r_[True, (steps > longest) | (steps < 0)])
        # Long steps that come all the time are rounding, not lost samples.
        if longest < gap and len(starts) > max(10, len(times) / 500):
            continue
        step, scatter = _line(times, starts)
        error = _step_error(scatter, step * np.diff(np.r_[starts, len(times)]).max(), np.count_nonzero(steps))
        # Loggers that stamp a whole packet at once sample evenly all the same.
        in_packets = np.count_nonzero(steps == 0) > 0.3 * len(steps) and scatter <= gap
        if step > 0 and (in_packets or scatter <= 1.2 * resolution + _JITTER_IGNORED * step):
            return Spacing(step, error, tuple(starts[1:].tolist()))
    unbroken = steps[(steps >= 0) & (steps <= gap)]
    if len(starts) - 1 > 0.02 * len(steps) or unbroken.std() > 0.5 * usual:
        raise InputError(
            f"its time stamps are too uneven for a vibration signal: steps run from {steps.min():.3g} to "
            f"{steps.max():.3g}. If the samples were taken evenly, remove the time column and give --rate."
        )
    return Spacing(step, error, tuple(starts[1:].tolist()), times)


def evenly_resampled(
    samples: np.ndarray, spacing: Spacing, step: float
) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each stretch between gaps on an even grid, and where the gaps then lie."""
    from scipy.interpolate import CubicSpline

    assert spacing.uneven_times is not None
    if not np.isfinite(samples).all():
        row = np.argmin(np.isfinite(samples).all(axis=1)) + 1
        raise InputError(f"it has a missing or infinite value (NaN) at sample {row}. Remove that row.")
    runs = []
    for start, stop in pairwise((0, *spacing.gaps, len(samples))):
        times = spacing.uneven_times[start:stop]
        # A spline through two stamps that almost coincide would swing wildly.
        apart = np.r_[True, np.diff(times) > 0.2 * step]
        times, values = times[apart], samples[start:stop][apart]
        grid = times[0] + step * np.arange(int((times[-1] - times[0]) / step + 0.5) + 1)
        runs.append(CubicSpline(times, values)(np.minimum(grid, times[-1])) if len(times) > 1 else values)
    return np.concatenate(runs), tuple(np.cumsum([len(run) for run in runs[:-1]], dtype=int).tolist())


def _resolution(sample: np.ndarray) -> float:
    """The coarsest rounding in the stamps. With a fixed number of digits it differs along the column."""
    if not len(sample):
        return 0.0
    noise = float(np.spacing(np.abs(sample).max().astype(np.promote_types(sample.dtype, np.float32))))
    # Stamps are often computed in single precision, whatever they are stored in.
    coarsest = max(2 * noise, 1.2e-7 * float(np.ptp(sample)))
    single = float(np.spacing(np.float32(np.abs(sample).max())))
    if np.abs(sample - sample.astype(np.float32)).max() <= 0.05 * single < 0.01 * np.ptp(sample):
        coarsest = max(coarsest, 2 * single)
    quanta = 10.0 ** np.arange(9, -10, -1)[:, None]
    for values in (sample[:64], sample[-64:]):
        if np.ptp(values) == 0:
            values = np.unique(sample)[-64:]
        fits = np.abs(values - np.rint(values / quanta) * quanta).max(axis=1) <= 2 * noise
        coarsest = max(coarsest, quanta[fits].max(initial=0.0))
    return float(coarsest)


def _even_throughout(stamps: Samples, resolution: float) -> Spacing | None:
    """The usual case for a long recording, settled without holding its stamps in memory."""
    first, last = float(stamps[:1][0, 0]), float(stamps[len(stamps) - 1 :][0, 0])
    step, scatter = (last - first) / (len(stamps) - 1), 0.0
    for start in range(0, len(stamps) - 1, BLOCK_VALUES):
        times = stamps[start : start + BLOCK_VALUES + 1][:, 0].astype(np.float64) - first
        if not np.diff(times).max() <= 1.5 * max(step, resolution):
            return None
        times -= step * np.arange(start, start + len(times), dtype=np.float64)
        scatter = max(scatter, times.max(), -times.min())
    even = step > 0 and scatter <= resolution + _JITTER_IGNORED * step
    return Spacing(step, 2 * scatter / (last - first)) if even else None


def _line(times: np.ndarray, starts: np.ndarray) -> tuple[float, float]:
    """The one step that best fits all stretches, and the range of the stamps about it."""
    lengths = np.diff(np.r_[starts, len(times)])
    rows, centred = (
        values - np.repeat(np.add.reduceat(values, starts) / lengths, lengths)
        for values in (np.arange(len(times), dtype=np.float64), times)
    )
    step = float(rows @ centred / max(rows @ rows, 1e-300))
    return step, float(np.ptp(centred - step * rows))


def _step_error(scatter: float, duration: float, ticks: int | np.integer) -> float:
    return scatter / duration * min(1, 3 / math.sqrt(ticks)) if duration > 0 else math.inf
