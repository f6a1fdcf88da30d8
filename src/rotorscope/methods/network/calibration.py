"""How far to trust a network: its temperature, and how far a window lies from every trained class."""

from typing import NamedTuple, Self

import numpy as np

TEMPERATURES = np.geomspace(1, 20, 61)
"""None is below 1: windows of the machines that were trained on are no ground for more confidence."""
USUAL_QUANTILE = 0.99


def fit_temperature(logits: np.ndarray, classes: np.ndarray) -> float:
    """The divisor of the logits that gives held-out windows the highest likelihood."""
    scaled = (logits - logits.max(1, keepdims=True)) / TEMPERATURES[:, None, None]
    losses = np.log(np.exp(scaled).sum(2)) - scaled[:, np.arange(len(classes)), classes]
    return float(TEMPERATURES[losses.mean(1).argmin()])


class Familiarity(NamedTuple):
    """Each class's mean direction in the last layer's features, and how far its windows usually stray."""

    directions: np.ndarray
    reach: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, classes: np.ndarray) -> Self:
        units = _unit(features)
        directions = _unit(np.stack([units[classes == number].mean(0) for number in np.unique(classes)]))
        strays = 1 - (units * directions[classes]).sum(1)
        return cls(directions, np.array(max(np.quantile(strays, USUAL_QUANTILE), 1e-3), np.float32))

    def distances(self, features: np.ndarray) -> np.ndarray:
        """Each window's cosine distance from the nearest class, where 1 is the usual reach."""
        return (1 - (_unit(features) @ self.directions.T).max(1)) / self.reach


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-12)
