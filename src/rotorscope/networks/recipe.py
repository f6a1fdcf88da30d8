"""How a network is trained."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Noise:
    """White noise for a `share` of the windows, at a signal-to-noise ratio drawn evenly in decibels."""

    share: float = 0.5
    lowest_db: float = 0.0
    highest_db: float = 16.0


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float = 0.001
    optimizer: str = "adam"
    schedule: Literal["constant", "cosine", "plateau"] | Callable[[float], float] = "constant"
    """A function takes the fraction of training done, and gives a factor for the learning rate."""
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    noise: Noise | None = Noise()
    patience: int = 12
    """Training stops after this many epochs without a lower validation loss."""
    seed: int = 0
