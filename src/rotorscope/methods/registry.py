"""Every method and model class, named by import path so that none is loaded until it is used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from rotorscope.errors import InputError
from rotorscope.methods.network.designs import DESIGNS

if TYPE_CHECKING:
    from rotorscope.methods.model import Card, Model
    from rotorscope.methods.options import TrainingOptions
    from rotorscope.recording import Recording

    Trainer = Callable[[Sequence[Recording], Card, TrainingOptions], Model]
    """Takes checked, labelled recordings with the card's channels, and a card that it may amend."""

DEFAULT_METHOD = "auto"

METHODS = {
    "auto": "rotorscope.methods.auto.training:train",
    **dict.fromkeys(DESIGNS, "rotorscope.methods.network.training:train"),
}

MODEL_CLASSES = {
    "auto": "rotorscope.methods.auto.model:AutoModel",
    "baseline": "rotorscope.methods.baseline:BaselineModel",
    "network": "rotorscope.methods.network.model:NetworkModel",
}


def trainer(method: str) -> Trainer:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Use one of {', '.join(METHODS)}.")
    return resolve_name(METHODS[method])
