"""Each class's delay and dimension, and the one pair that all classes then share."""

from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import NamedTuple

from rotorscope.dsp.resampling import centred_blocks
from rotorscope.recording import Recording
from rotorscope.recurrence import estimate_delay, estimate_dimension

SIGNALS_PER_CLASS = 5
SAMPLES_PER_SIGNAL = 8192


class Embedding(NamedTuple):
    delay: int
    dimension: int


def class_embeddings(recordings: Sequence[Recording], rate: float) -> dict[str, Embedding]:
    """By label, the median estimate over a few of the class's recordings and channels, at `rate`."""
    embeddings = {}
    for label in sorted({str(recording.label) for recording in recordings}):
        signals = [
            recording.select([channel])
            for recording in recordings
            if recording.label == label
            for channel in range(len(recording.channels))
        ]
        count = min(len(signals), SIGNALS_PER_CLASS)
        spread = [signals[index * len(signals) // count] for index in range(count)]
        embeddings[label] = median_embedding(_estimate(signal, rate) for signal in spread)
    return embeddings


def median_embedding(embeddings: Iterable[Embedding]) -> Embedding:
    return Embedding(*map(median_low, zip(*embeddings, strict=True)))


def _estimate(recording: Recording, rate: float) -> Embedding:
    opening = max(recording.runs(), key=len).part(0, round(SAMPLES_PER_SIGNAL * recording.rate / rate))
    signal = next(centred_blocks(opening, rate))[:, 0]
    delay = estimate_delay(signal, max_delay=None if len(signal) > 1024 else len(signal) // 8).delay
    delay = min(delay, len(signal) // 8)
    return Embedding(delay, estimate_dimension(signal, delay=delay).dimension)
