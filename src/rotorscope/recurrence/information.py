"""The mutual information of a signal and its delayed self."""

import math

import numpy as np

_BINS = 64
_SIDE = _BINS + 2  # The blur spreads one bin each way.
_ROUNDING = 1e-6
_GOLDEN_MULTIPLIER = 2654435769
_ONES = np.ones(_SIDE, np.float32)


class MutualInformation:
    """Estimated from a lightly blurred histogram of the pairs. Takes a signal scaled to 0..1."""

    def __init__(self, series: np.ndarray) -> None:
        # A few impulses must not squeeze all the other samples into one bin.
        ordered, tail = np.sort(series), len(series) // 200
        low, high = ordered[tail], ordered[-1 - tail]
        low, high = (low, high) if high - low > _ROUNDING else (0, 1)
        # Bins narrower than a converter's step give false minima.
        steps = np.diff(ordered)
        width = max((high - low) / _BINS, steps.min(where=steps > _ROUNDING, initial=1))
        # Without dither, the curve of a slow signal ripples as the delay carries it from bin to bin.
        dither = np.arange(len(series), dtype=np.uint32) ** 2 * _GOLDEN_MULTIPLIER * 2.0**-32 - 0.5
        self._bins = ((series - low) / width + dither).clip(0, _BINS - 1).astype(np.intp) + 2
        self._rows = self._bins * _SIDE

    def at(self, lag: int) -> float:
        """In bits."""
        cells = self._rows[: len(self._rows) - lag] + self._bins[lag:]
        joint = np.bincount(cells, minlength=_SIDE**2 + 2 * _SIDE + 2).astype(np.float32)
        for shift in 1, 1, _SIDE, _SIDE:
            joint = joint[shift:] + joint[:-shift]
        square, total = joint.reshape(_SIDE, _SIDE), 16 * len(cells)
        nats = _count_log_sum(joint) - _count_log_sum(np.concatenate([square @ _ONES, _ONES @ square]))
        return max(0.0, nats / total + math.log(total)) / math.log(2)

    def first_minimum(self, longest: int) -> int | None:
        """The first local minimum from which the curve climbs, before it falls again, by more than noise."""
        noise = 80 / len(self._bins) + 0.005
        least, delay = self.at(1), 1
        for lag in range(2, longest + 1):
            bits = self.at(lag)
            if bits < least - (0 if lag == delay + 1 else noise):
                least, delay = bits, lag
            elif bits > least + noise:
                return delay
            elif delay == 1 and lag == 4:
                break  # Level from the start, as for white noise.
        return None


def _count_log_sum(counts: np.ndarray) -> float:
    return float(counts @ np.log(counts + 1e-20))
