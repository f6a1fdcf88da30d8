"""The rainbow plot of dimension 1, in time linear in the window's length.

A pixel's colour depends only on the amplitude histograms of the two stretches of signal that it compares.
With H the histograms and C = colours.gap_colours(), each plane is H C H^T. Red is piecewise linear in the
gap, and green and blue are sinusoids, so running sums over the levels give C H^T without a matrix product.
"""

import numpy as np

from rotorscope.recurrence.colours import LEVELS, STEPS
from rotorscope.recurrence.kernels.lanes import (
    WIDTH,
    filled,
    inlined,
    kernel,
    load,
    maximum,
    minimum,
    store,
    store_first,
)

_STEP = 1 / (STEPS - 1)
_ANGLES = np.pi * _STEP * np.outer([1, 0.5], np.arange(LEVELS))
# By sinusoid (green, blue) and level: what a sample there adds to the sums, and how to read them there.
_ADDED = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1).astype(np.float32)
_PHASES = _ANGLES + np.array([[-np.pi / 2 - np.pi * _STEP / 2], [-np.pi * _STEP / 4]])
_READ = np.stack([np.cos(_PHASES), np.sin(_PHASES)], axis=-1).astype(np.float32)
# Red falls to 0 at a gap of 64.25 levels and stops rising at 191.75.
_TROUGH, _CREST = 64, 191


@kernel
def rainbow_by_histograms(
    rows: np.ndarray, lows: np.ndarray, highs: np.ndarray, samples: int, under: tuple, out: np.ndarray
) -> None:
    points, weights = under
    depth, size = points.shape
    levels = np.empty(samples, np.uint32)
    excess = np.empty(samples, np.float32)
    histograms = np.empty((LEVELS, WIDTH), np.float32)
    colours = np.empty((LEVELS, 3, WIDTH), np.float32)
    ramps = np.empty((LEVELS + 1, WIDTH), np.float32)
    share = np.float32(1 / samples)
    for n in range(len(rows)):
        gain = np.float32(STEPS / (highs[n] - lows[n]) if highs[n] > lows[n] else 0)
        for i in range(samples):
            position = (rows[n, i] - lows[n]) * gain
            level = min(np.int32(position), np.int32(STEPS - 1))
            levels[i], excess[i] = level, position - np.float32(level)
        for start in range(0, size, WIDTH):
            count = min(WIDTH, size - start)
            for level in range(LEVELS):
                store(histograms, level * WIDTH, filled(0))
            # A sample is shared between the two levels around it, so rounding cannot make a plot jump.
            for step in range(depth):
                for lane in range(count):
                    x = np.uint64(start + lane)
                    point, weight = np.uint64(points[step, x]), weights[step, x] * share
                    histograms[levels[point], lane] += weight - weight * excess[point]
                    histograms[levels[point] + np.uint32(1), lane] += weight * excess[point]
            _sweep(histograms, ramps, colours, True)
            _sweep(histograms, ramps, colours, False)
            for y in range(size):
                red = green = blue = filled(0)
                for step in range(depth):
                    point, weight = np.uint64(points[step, y]), weights[step, y] * share
                    at, upper = levels[point] * 3 * WIDTH, weight * excess[point]
                    lower = weight - upper
                    red = red + load(colours, at) * lower + load(colours, at + 3 * WIDTH) * upper
                    green = green + load(colours, at + WIDTH) * lower + load(colours, at + 4 * WIDTH) * upper
                    blue = (
                        blue + load(colours, at + 2 * WIDTH) * lower + load(colours, at + 5 * WIDTH) * upper
                    )
                first = (n * 3 * size + y) * size + start
                store_first(out, first, minimum(maximum(red, 0), 1), count)
                store_first(out, first + size**2, minimum(maximum(green, 0), 1), count)
                store_first(out, first + 2 * size**2, minimum(maximum(blue, 0), 1), count)


@inlined
def _sweep(histograms: np.ndarray, ramps: np.ndarray, colours: np.ndarray, rising: bool) -> None:
    """Make colours[level] the mean colour between that level and each histogram.

    A rising sweep starts it from the mass at and below the level, and a falling one adds the mass above.
    """
    # ramps[step] is the sum of mass x gap over the levels passed.
    mass = ramp = filled(0)
    for step in range(LEVELS):
        level = step if rising else LEVELS - 1 - step
        here = load(histograms, level * WIDTH)
        store(ramps, step * WIDTH, ramp)
        red = here * 0.5 if rising else load(colours, level * 3 * WIDTH)
        red = red + mass * (0.5 + _STEP) - ramp * (2 * _STEP)
        if step > _TROUGH:
            at = (step - _TROUGH) * WIDTH
            red = red + load(ramps, at) * (3 * _STEP) + load(ramps, at - WIDTH) * _STEP
        if step > _CREST:
            at = (step - _CREST) * WIDTH
            red = red - load(ramps, at) * (0.5 * _STEP) - load(ramps, at - WIDTH) * (1.5 * _STEP)
        store(colours, level * 3 * WIDTH, red)
        mass = mass + here
        ramp = ramp + mass
    for wave in range(2):
        cosines = sines = filled(0)
        for step in range(LEVELS):
            level = step if rising else LEVELS - 1 - step
            here, at = load(histograms, level * WIDTH), (level * 3 + 1 + wave) * WIDTH
            colour = here * wave if rising else load(colours, at)  # With no gap, green is 0 and blue is 1.
            store(colours, at, colour + cosines * _READ[wave, step, 0] + sines * _READ[wave, step, 1])
            cosines, sines = cosines + here * _ADDED[wave, step, 0], sines + here * _ADDED[wave, step, 1]
