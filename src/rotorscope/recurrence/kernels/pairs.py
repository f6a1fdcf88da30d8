"""Plots of any size, from every pair of points."""

import numpy as np

from rotorscope.recurrence.colours import STEPS
from rotorscope.recurrence.kernels.lanes import (
    WIDTH,
    Lanes,
    absolute,
    divide,
    filled,
    floor,
    inlined,
    kernel,
    load,
    minimum,
    square_root,
    store_first,
    where_negative,
)
from rotorscope.recurrence.kernels.windows import squared_distances

_BINARY, _DISTANCE, _RAINBOW = range(3)


@kernel
def resized_binary(
    rows: np.ndarray, limits: np.ndarray, under: tuple, dimension: int, delay: int, out: np.ndarray
) -> None:
    _resize(_BINARY, rows, limits, under, dimension, delay, out)


@kernel
def resized_distance(
    rows: np.ndarray, gains: np.ndarray, under: tuple, dimension: int, delay: int, out: np.ndarray
) -> None:
    _resize(_DISTANCE, rows, gains, under, dimension, delay, out)


@kernel
def resized_rainbow(
    rows: np.ndarray, gains: np.ndarray, under: tuple, dimension: int, delay: int, out: np.ndarray
) -> None:
    _resize(_RAINBOW, rows, gains, under, dimension, delay, out)


@kernel
def full_rainbow(rows: np.ndarray, gains: np.ndarray, out: np.ndarray) -> None:
    """resized_rainbow for dimension 1 and a pixel for each point, without the resizing."""
    size = out.shape[-1]
    for n in range(len(rows)):
        row, gain, plot = rows[n], gains[n], out[n]
        for y in range(size):
            for x in range(0, size, WIDTH):
                red, green, blue = _rainbow(absolute(row[y] - load(row, x)) * gain)
                store_first(plot, y * size + x, red, size - x)
                store_first(plot, (size + y) * size + x, green, size - x)
                store_first(plot, (2 * size + y) * size + x, blue, size - x)


@inlined
def _resize(
    shade: int,
    rows: np.ndarray,
    settings: np.ndarray,
    under: tuple,
    dimension: int,
    delay: int,
    out: np.ndarray,
) -> None:
    """Fill out (windows, planes, size, size) with each pixel's mean shade, never holding the full plot.

    A lane is a pixel of the line, so no sum runs across lanes. `settings` has each window's recurrence limit
    for a binary plot, and otherwise the factor for its distances.
    """
    points, weights = under
    depth, size = points.shape
    groups = -(-size // WIDTH)
    # For each group of pixels and each point under them: the weights, then the coordinates.
    record = (dimension + 1) * WIDTH
    columns = np.empty(groups * depth * record, np.float32)
    total = np.float64(points[-1, -1] + 1) ** 2  # Of the weights in a pixel.
    mirror = depth > 2  # Otherwise, copying a pixel across the diagonal costs more than computing it.
    for n in range(len(rows)):
        row, setting, plot = rows[n], settings[n], out[n]
        limit = setting if shade == _BINARY else np.float32(0)
        _gather_columns(row, points, weights, dimension, delay, columns)
        for y in range(size):
            for group in range(y // WIDTH + 1 if mirror else groups):
                first = second = third = filled(0)
                for down in range(depth):
                    height, point = weights[down, y], points[down, y]
                    if height == 0:
                        continue
                    for across in range(depth):
                        at = (group * depth + across) * record
                        area = load(columns, at) * height
                        others = columns, at + WIDTH, WIDTH
                        squared = squared_distances(row, point, dimension, delay, others, limit)
                        if shade == _BINARY:
                            first = first + where_negative(squared, area)
                        elif shade == _DISTANCE:
                            first = first + area * square_root(squared)
                        else:
                            red, green, blue = _rainbow(square_root(squared) * setting)
                            first, second, third = (
                                first + area * red,
                                second + area * green,
                                third + area * blue,
                            )
                at, left = y * size + group * WIDTH, size - group * WIDTH
                if shade == _BINARY:
                    store_first(plot, at, minimum(divide(first, total), 1), left)  # Exact, unlike a product.
                elif shade == _DISTANCE:
                    store_first(plot, at, first * (setting / total), left)
                else:
                    store_first(plot, at, minimum(first * (1 / total), 1), left)
                    store_first(plot, at + size * size, minimum(second * (1 / total), 1), left)
                    store_first(plot, at + 2 * size * size, minimum(third * (1 / total), 1), left)
        if mirror:
            _mirror(plot)


@kernel
def _gather_columns(
    row: np.ndarray, points: np.ndarray, weights: np.ndarray, dimension: int, delay: int, columns: np.ndarray
) -> None:
    depth, size = points.shape
    at = 0
    for start in range(0, size, WIDTH):
        for step in range(depth):
            for lane in range(WIDTH):
                pixel = min(start + lane, size - 1)
                columns[at + lane] = weights[step, pixel]
                for axis in range(dimension):
                    columns[at + (axis + 1) * WIDTH + lane] = row[points[step, pixel] + axis * delay]
            at += (dimension + 1) * WIDTH


@kernel
def _mirror(plot: np.ndarray) -> None:
    """Copy each plane's lower triangle to its upper one."""
    for plane in range(len(plot)):
        for y in range(plot.shape[1]):
            for x in range(np.uint64(y + 1), np.uint64(plot.shape[1])):
                plot[plane, y, x] = plot[plane, x, y]


@inlined
def _rainbow(steps: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """colours.rainbow, with a polynomial for the cosine that is within 1e-5 of it."""
    position = minimum(floor(steps), STEPS - 1) * (1 / (STEPS - 1))
    red = minimum(absolute(position * 2 - 0.5), 1)
    return red, _quarter_cosine(position * 2 - 1), _quarter_cosine(position)


@inlined
def _quarter_cosine(x: Lanes) -> Lanes:
    """cos(pi x / 2) for x in -1..1."""
    square = x * x
    return absolute(1 - square) * (1 + square * (-0.2336013 + square * 0.0191226))
