"""Training and test windows, cut as the papers cut them or with no sample in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from rotorscope.errors import InputError
from rotorscope.papers.cases import Case

Split = Literal["paper_protocol", "leak_free"]
SPLITS: dict[Split, str] = {"paper_protocol": "paper's protocol", "leak_free": "leak-free"}


class Labelled(NamedTuple):
    windows: np.ndarray
    """Of shape (windows, 1, samples)."""
    classes: np.ndarray


def split_windows(case: Case, split: Split, seed: int) -> tuple[Labelled, Labelled]:
    """The training and the test windows.

    The papers cut windows first and divide them at random. The leak-free split divides each recording in
    time first, so it is the same for every seed.
    """
    window, training, test, _ = case.protocol
    rng = np.random.default_rng(seed)
    trained, tested = [], []
    for signals in case.signals.values():
        if split == "paper_protocol":
            early, late = np.split(rng.permutation(_cut(signals, window, training + test)), [training])
        else:
            starts, ends = zip(*(in_time(case, signal) for signal in signals), strict=True)
            early, late = _cut(starts, window, training), _cut(ends, window, test)
        trained.append(early)
        tested.append(late)
    return _labelled(trained), _labelled(tested)


def in_time(case: Case, signal: np.ndarray) -> list[np.ndarray]:
    """The part to train on, and the part to test on."""
    return np.split(signal, [round(len(signal) * case.protocol.training_share)])


def require_long_enough(case: Case) -> None:
    for label, signals in case.signals.items():
        shortest = min(len(in_time(case, signal)[1]) for signal in signals)
        if shortest < case.protocol.window:
            raise InputError(
                f"{case.title}: a recording of {label} leaves {shortest} samples to test on, and one window "
                f"takes {case.protocol.window}. Give longer recordings."
            )


def reduced(case: Case, share: float) -> Case:
    """A share of the windows, from the start of each recording so that they overlap as much as before."""
    window, training, test, _ = case.protocol
    least = int(window / (1 - case.protocol.training_share)) + window
    return replace(
        case,
        protocol=case.protocol._replace(training=round(training * share), test=round(test * share)),
        signals={
            label: [signal[: max(least, round(len(signal) * share))] for signal in signals]
            for label, signals in case.signals.items()
        },
    )


def _cut(signals: Sequence[np.ndarray], window: int, count: int) -> np.ndarray:
    """`count` windows end to end, or overlapping evenly if the signals are too short for that many."""
    shares = np.array_split(np.arange(count), len(signals))
    return np.stack(
        [
            signal[start : start + window]
            for signal, share in zip(signals, shares, strict=True)
            for start in np.linspace(0, min(len(signal), len(share) * window) - window, len(share)).astype(
                int
            )
        ]
    )


def _labelled(by_class: Sequence[np.ndarray]) -> Labelled:
    classes = np.repeat(np.arange(len(by_class)), [len(windows) for windows in by_class])
    return Labelled(np.concatenate(by_class)[:, None], classes)
