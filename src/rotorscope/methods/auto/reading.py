"""Reading windows with the panel that suits their length, bandwidth, noise and machine."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rotorscope.dsp.resampling import same_rate
from rotorscope.errors import InputError
from rotorscope.methods.auto.bank import Available, Bank, Shelf
from rotorscope.methods.auto.panel import IMPACTS, WHOLE, Reading
from rotorscope.methods.auto.settings import NARROW_SHARE
from rotorscope.methods.auto.views import (
    BEARING_FEATURES,
    IN_HERTZ,
    OF_ENVELOPE,
    USABLE_SHARE,
    Views,
    describe,
    roughness,
)
from rotorscope.methods.auto.weights import probabilities
from rotorscope.recording import Recording

CLEAR_LINES = 3.5
"""The mean log of a fault's harmonics over the floor, above which they are beyond doubt."""

_FEWEST_BANDS = 8
_FILTERED_OUT = np.log(10**2.5)
_MUCH_CLOSER = 0.5
_PER_LOG_SPEED = 3.0
_FAR_BEYOND = 1.5
_USEFUL_SKILL = 0.5


@dataclass(frozen=True, eq=False)
class Outcome:
    """For each of some windows: logits, strangeness (unfamiliar above 1), views and rpm."""

    logits: np.ndarray
    strangeness: np.ndarray
    views: Views
    rpm: np.ndarray
    shelf: Shelf
    accuracy: float
    warnings: list[str]

    @cached_property
    def probabilities(self) -> np.ndarray:
        return probabilities(self.logits)


def read_windows(bank: Bank, shelf: Shelf, recording: Recording, windows: np.ndarray, rate: float) -> Outcome:
    layout, machine, known = bank.layout, recording.machine, bank.everything.views
    rpm = machine.rpm if "shaft" in known else None
    bearing = machine.bearing if "bearing" in known else None
    views, speeds = describe(windows, rate, layout, rpm, bearing)
    available, warnings = _facts_available(bank, views)

    bands = _shared_bands(bank, views, rate)
    if bands < layout.bands:
        if bands < _FEWEST_BANDS:
            raise InputError(
                f"{recording.name}: it reaches only about {layout.edges[bands]:.3g} Hz, too little of the "
                f"model's {layout.bandwidth:.0f} Hz. Record at a higher rate, or train at this one."
            )
        top = float(layout.edges[bands])
        warnings.append(
            f"The recording has less bandwidth than the training data, so only the band they share, up to "
            f"{top:.0f} Hz of {layout.bandwidth:.0f} Hz, was used."
        )
        views, speeds = describe(windows, rate, layout, rpm, bearing, top)
        available = Available(available.views - {"orders"}, bands)
        if top < layout.bandwidth * np.sqrt(NARROW_SHARE) and shelf.setting.window >= layout.window:
            shelf = bank.narrow

    speed = np.full(len(windows), np.log(rpm or 1))
    shelf, reading = _best_for_noise(bank, shelf, available, available.of(views), speed)
    if shelf.setting.noise:
        lowest, highest = shelf.setting.noise
        warnings.append(
            f"The recording is noisier than the training data (signal-to-noise ratio about {lowest:g} to "
            f"{highest:g} dB), so it was compared with training windows as noisy."
        )
    beyond = max(0.0, bank.speeds[0] - speed[0], speed[0] - bank.speeds[1]) if rpm else 0.0
    allowance = 1 + _PER_LOG_SPEED * beyond
    strangeness = np.max(list(reading.strangeness.values()), axis=0) / allowance
    accuracy = bank.panel(shelf, available).accuracy
    outcome = Outcome(reading.logits, strangeness, available.of(views), speeds, shelf, accuracy, warnings)
    if np.median(reading.strangeness[WHOLE]) / allowance > 1 and IMPACTS in available.views:
        return _on_another_machine(bank, recording, available, outcome)
    return outcome


def _facts_available(bank: Bank, views: Views) -> tuple[Available, list[str]]:
    known, bands = bank.everything.views, bank.layout.bands
    if "shaft" in known and "shaft" not in views:
        warning = (
            "The model was trained with rpm and none is given, so only the spectrum was used. Give --rpm."
        )
        return Available(frozenset(IN_HERTZ), bands), [warning]
    if "bearing" in known and "bearing" not in views:
        warning = "The model was trained with bearing geometry and none is given. Give --bearing."
        return Available(known - {"bearing"}, bands), [warning]
    return bank.everything, []


def _shared_bands(bank: Bank, views: Views, rate: float) -> int:
    """How many of the lowest bands hold signal: the rest are past the rate, or were filtered out."""
    within = int(np.searchsorted(bank.layout.edges, USABLE_SHARE * rate / 2 * 1.001)) - 1
    floor = views["floor"].mean(axis=(0, 1))[: max(1, within)]
    # Against its own best band, so that a recording that is merely quiet keeps its bandwidth.
    margin = floor - bank.lowest_floor[: len(floor)]
    present = np.flatnonzero(margin > min(0.0, np.quantile(margin, 0.98)) - _FILTERED_OUT)
    # The filter's slope begins before the last band that is left.
    return max(0, within) if present[-1] == len(floor) - 1 else int(USABLE_SHARE * present[-1])


def _best_for_noise(
    bank: Bank, shelf: Shelf, available: Available, views: Views, speed: np.ndarray
) -> tuple[Shelf, Reading]:
    reading = bank.panel(shelf, available).read(views, speed)
    if shelf.setting.window < bank.layout.window or available.bands < bank.layout.bands:
        return shelf, reading
    nearest, rough = _MUCH_CLOSER * reading.distance.mean(), roughness(views["power"]).mean()
    for noisy in bank.noisy:
        if 0.85 * noisy.roughness[0] <= rough <= noisy.roughness[1]:
            other = bank.panel(noisy, available).read(views, speed)
            if other.distance.mean() < nearest and other.strangeness[WHOLE].mean() <= 1:
                shelf, reading, nearest = noisy, other, other.distance.mean()
    return shelf, reading


def _on_another_machine(bank: Bank, recording: Recording, available: Available, usual: Outcome) -> Outcome:
    """An unfamiliar spectrum is a new fault or a new machine. The rhythm of the impacts can tell which.

    It counts as a new machine if its bearing or rate says so, or if it shows a trained class's own lines.
    """
    bearing = recording.machine.bearing
    other_bearing = bearing is not None and bool(bank.bearings) and str(bearing) not in bank.bearings
    portable = Available(
        available.views & (frozenset(OF_ENVELOPE) - ({"recurrence"} if other_bearing else set())), 0
    )
    panel = bank.panel(usual.shelf, portable)
    chance = 1 / usual.probabilities.shape[1]
    if (panel.accuracy - chance) / (1 - chance) < _USEFUL_SKILL:
        return usual
    reading = panel.read(usual.views, np.zeros(len(usual.rpm)))
    other_rate = not any(same_rate(recording.rate, rate) for rate in bank.rates)
    other_facts = (bearing is None) == bool(bank.bearings)
    label = int(reading.logits.mean(axis=0).argmax())
    if _shows_lines_of(label, bank, usual.views):
        strangeness = np.minimum(reading.strangeness[IMPACTS], 1.0)
    elif other_bearing or other_rate or (other_facts and np.median(usual.strangeness) > _FAR_BEYOND):
        strangeness = reading.strangeness[IMPACTS] / _FAR_BEYOND
    else:
        return usual
    warning = (
        "The spectrum is unlike the training data, as on another machine, so only the rhythm of the impacts "
        "was used. Labelled recordings and `adapt` would make this surer."
    )
    return replace(
        usual,
        logits=reading.logits,
        strangeness=strangeness,
        accuracy=panel.accuracy,
        warnings=[*usual.warnings, warning],
    )


def _shows_lines_of(label: int, bank: Bank, views: Views) -> bool:
    if "bearing" not in views:
        return False
    table = bank.base.table
    own, usual = (
        np.median(rows[:, ::BEARING_FEATURES], axis=0)
        for rows in (views["bearing"], table.views["bearing"][table.label == label])
    )
    return bool(own.argmax() == usual.argmax() and min(own.max(), usual.max()) > CLEAR_LINES)
