"""Reading windows with the panel that suits their length, bandwidth, noise and machine."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import numpy as np

from rotorscope.dsp.resampling import same_rate
from rotorscope.errors import InputError
from rotorscope.methods.auto.bank import Available, Bank, Shelf
from rotorscope.methods.auto.panel import WHOLE, Reading
from rotorscope.methods.auto.settings import NARROW_SHARE
from rotorscope.methods.auto.views import (
    IN_HERTZ,
    PORTABLE,
    USABLE_SHARE,
    WITH_GEOMETRY,
    Views,
    describe,
    roughness,
)
from rotorscope.methods.auto.weights import probabilities
from rotorscope.recording import Recording

_FEWEST_BANDS = 8
_FILTERED_OUT = np.log(10**2.5)
_MUCH_CLOSER = 0.5
_LEAST_ROUGHNESS = 0.0
_PER_LOG_SPEED = 3.0
# A mean squared difference of natural logs, about 5 dB in every band, that loads and specimens of one
# machine seldom reach.
_FOREIGN = 1.2
_FOREIGN_AT_OTHER_RATE = 0.7
# Held-out groups of one machine overstate how sure the impacts make us on another.
_ABROAD = 0.45
_USEFUL_SKILL = 0.35
_STRANGE_SIGNATURE = 0.25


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
    breach: str | None = None
    """Why a recording that is nearest to the healthy class is not called healthy."""

    @cached_property
    def probabilities(self) -> np.ndarray:
        return probabilities(self.logits)


def read_windows(
    bank: Bank, shelf: Shelf, recording: Recording, windows: np.ndarray, rate: float, healthy: int | None
) -> Outcome:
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
    panel = bank.panel(shelf, available)
    outcome = Outcome(
        reading.logits, strangeness, available.of(views), speeds, shelf, panel.accuracy, warnings
    )
    if int(reading.logits.sum(axis=0).argmax()) == healthy and (
        breach := bank.ceiling(shelf, available, healthy).breach(outcome.views, speed[0], allowance)
    ):
        outcome = replace(outcome, strangeness=np.maximum(strangeness, 1.01), breach=breach)
    if "rhythm" in available.views:
        distance = median(reading.distance.tolist()) / allowance
        stated = _is_stated_otherwise(bank, recording, distance)
        if stated or outcome.breach or distance > min(_FOREIGN, panel.limits[WHOLE]):
            return _on_another_machine(bank, available, outcome, stated=stated)
    return outcome


def _is_stated_otherwise(bank: Bank, recording: Recording, distance: float) -> bool:
    """Whether the recording's bearing or rate, beside its distance, shows it to be of another machine."""
    bearing = recording.machine.bearing
    if bearing is not None and bank.bearings:
        if str(bearing) not in bank.bearings:
            return True
    elif (bearing is not None or bank.bearings) and distance > _FOREIGN:
        return True
    return distance > _FOREIGN_AT_OTHER_RATE and not any(
        same_rate(recording.rate, rate) for rate in bank.rates
    )


def _facts_available(bank: Bank, views: Views) -> tuple[Available, list[str]]:
    known, bands = bank.everything.views, bank.layout.bands
    if "shaft" in known and "shaft" not in views:
        warning = (
            "The model was trained with rpm and none is given, so only the spectrum was used. Give --rpm."
        )
        return Available(frozenset(IN_HERTZ), bands), [warning]
    if "bearing" in known and "bearing" not in views:
        warning = "The model was trained with bearing geometry and none is given. Give --bearing."
        return Available(known - WITH_GEOMETRY, bands), [warning]
    return bank.everything, []


def _shared_bands(bank: Bank, views: Views, rate: float) -> int:
    """How many of the lowest bands hold signal: the rest are past the rate, or were filtered out."""
    within = int(np.searchsorted(bank.layout.edges, USABLE_SHARE * rate / 2 * 1.001)) - 1
    floor = views["floor"].mean(axis=(0, 1))[: max(1, within)]
    # Against its own best band, so that a recording that is merely quiet keeps its bandwidth.
    margin = floor - bank.lowest_floor[: len(floor)]
    if margin[-1] > -_FILTERED_OUT:
        return max(0, within)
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
        if _LEAST_ROUGHNESS <= rough <= 1.2 * noisy.roughness[1] and rough >= 0.5 * noisy.roughness[0]:
            other = bank.panel(noisy, available).read(views, speed)
            if other.distance.mean() < nearest and other.strangeness[WHOLE].mean() <= 1:
                shelf, reading, nearest = noisy, other, other.distance.mean()
    return shelf, reading


def _on_another_machine(bank: Bank, available: Available, usual: Outcome, *, stated: bool) -> Outcome:
    """An unfamiliar spectrum is a new fault or a new machine. The rhythm of the impacts can tell which.

    It counts as a new machine if its bearing or rate says so, or if it shows a trained class's own lines.
    """
    panel = bank.panel(usual.shelf, Available(available.views & PORTABLE, 0))
    chance = 1 / usual.logits.shape[1]
    if (panel.accuracy - chance) / (1 - chance) < _USEFUL_SKILL:
        return usual
    reading = panel.read(usual.views, np.zeros(len(usual.rpm)))
    logits, strangeness = _ABROAD * reading.logits, reading.distance / _STRANGE_SIGNATURE
    if not (stated or _shows_lines_of(int(logits.sum(axis=0).argmax()), bank, usual.views)):
        if median(usual.strangeness.tolist()) > 1:
            return usual
        strangeness = np.maximum(strangeness, usual.strangeness)
    warning = (
        "The spectrum is unlike the training data, as on another machine, so only the rhythm of the impacts "
        "was used. Labelled recordings and `adapt` would make this surer."
    )
    return replace(
        usual,
        logits=logits,
        strangeness=strangeness,
        accuracy=panel.accuracy,
        breach=None,
        warnings=[*usual.warnings, warning],
    )


def _shows_lines_of(label: int, bank: Bank, views: Views) -> bool:
    if "signature" not in views:
        return False
    table = bank.base.table
    own, usual = views["signature"].mean(axis=0), table.views["signature"][table.label == label].mean(axis=0)
    return bool(own.argmax() == usual.argmax() and own.max() > 0.7 and usual.max() > 0.4)
