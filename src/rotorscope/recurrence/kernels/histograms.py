"""The rainbow plot of dimension 1, in time linear in the window's length.

A pixel's colour depends only on the amplitude histograms of the two stretches of signal that it compares.
With H the histograms and C = colours.gap_colours(), each plane is H C H^T. Red is piecewise linear in the
gap, and green and blue are sinusoids, so running sums over the levels give C H^T without a matrix product.
They cover the lower triangle of C and half of its diagonal, so the plot is the result plus its transpose.
"""

import numpy as np

from rotorscope.recurrence.colours import LEVELS, STEPS
from rotorscope.recurrence.kernels.lanes import (
    WIDTH,
    filled,
    inlined,
    kernel,
    load,
    store,
    store_first,
)

_ZERO, _ONE = np.float32(0), np.float32(1)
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
    share = np.float32(1 / samples)
    histograms = np.empty((LEVELS, WIDTH), np.float32)
    colours = np.empty((LEVELS, WIDTH), np.float32)
    ramps = np.empty((LEVELS, WIDTH), np.float32)
    # For each point under each pixel: the level below it, and its share of that level and of the next.
    levels = np.empty((size, depth), np.uint32)
    shares = np.empty((size, depth, 2), np.float32)
    for n in range(len(rows)):
        gain = np.float32(STEPS / (highs[n] - lows[n]) if highs[n] > lows[n] else 0)
        for y in range(size):
            for step in range(depth):
                position = (rows[n, np.uint64(points[step, y])] - lows[n]) * gain
                bottom, weight = min(np.int32(position), np.int32(STEPS - 1)), weights[step, y] * share
                # Sharing a sample between two levels means that rounding cannot make a plot jump.
                upper = weight * (position - np.float32(bottom))
                levels[y, step], shares[y, step, 0], shares[y, step, 1] = bottom, weight - upper, upper
        for start in range(0, size, WIDTH):
            for level in range(LEVELS):
                store(histograms, level * WIDTH, filled(0))
            for lane in range(min(WIDTH, size - start)):
                x = np.uint64(start + lane)
                for step in range(depth):
                    histograms[levels[x, step], lane] += shares[x, step, 0]
                    histograms[levels[x, step] + np.uint32(1), lane] += shares[x, step, 1]
            for plane in range(3):
                if plane == 0:
                    _red_against_levels(histograms, ramps, colours)
                else:
                    _wave_against_levels(histograms, plane - 1, colours)
                for y in range(size):
                    below = above = filled(0)
                    for step in range(depth):
                        at = levels[y, step] * WIDTH
                        below = below + load(colours, at) * shares[y, step, 0]
                        above = above + load(colours, at + WIDTH) * shares[y, step, 1]
                    store_first(out, ((n * 3 + plane) * size + y) * size + start, below + above, size - start)
        for plane in range(3):
            for y in range(size):
                for other in range(y + 1):
                    both = out[n, plane, y, other] + out[n, plane, other, y]
                    out[n, plane, y, other] = out[n, plane, other, y] = min(max(both, _ZERO), _ONE)


@inlined
def _red_against_levels(histograms: np.ndarray, ramps: np.ndarray, colours: np.ndarray) -> None:
    # ramps[level] is the sum of mass x gap over the levels below.
    mass = ramp = filled(0)
    for level in range(LEVELS):
        here = load(histograms, level * WIDTH)
        store(ramps, level * WIDTH, ramp)
        red = here * 0.25 + mass * (0.5 + _STEP) - ramp * (2 * _STEP)
        if level > _TROUGH:
            at = (level - _TROUGH) * WIDTH
            red = red + load(ramps, at) * (3 * _STEP) + load(ramps, at - WIDTH) * _STEP
        if level > _CREST:
            at = (level - _CREST) * WIDTH
            red = red - load(ramps, at) * (0.5 * _STEP) - load(ramps, at - WIDTH) * (1.5 * _STEP)
        store(colours, level * WIDTH, red)
        mass = mass + here
        ramp = ramp + mass


@inlined
def _wave_against_levels(histograms: np.ndarray, wave: int, colours: np.ndarray) -> None:
    cosines = sines = filled(0)
    for level in range(LEVELS):
        here = load(histograms, level * WIDTH)
        colour = here * (wave / 2)  # With no gap, green is 0 and blue is 1.
        store(
            colours, level * WIDTH, colour + cosines * _READ[wave, level, 0] + sines * _READ[wave, level, 1]
        )
        cosines, sines = cosines + here * _ADDED[wave, level, 0], sines + here * _ADDED[wave, level, 1]
