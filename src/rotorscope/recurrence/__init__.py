"""Recurrence plots, their embedding, and recurrence quantification.

The PyTorch modules are in `rotorscope.recurrence.tensor`, and the scikit-learn transformers in
`rotorscope.recurrence.transformers`. `rotorscope.encode` writes plots to files.
"""

from rotorscope.recurrence.embedding import embed
from rotorscope.recurrence.estimation import (
    DelayEstimate,
    DimensionEstimate,
    estimate_delay,
    estimate_dimension,
)
from rotorscope.recurrence.plots import binary_plot, distance_plot, rainbow_plot
from rotorscope.recurrence.quantification import RQA, rqa

__all__ = [
    "RQA",
    "DelayEstimate",
    "DimensionEstimate",
    "binary_plot",
    "distance_plot",
    "embed",
    "estimate_delay",
    "estimate_dimension",
    "rainbow_plot",
    "rqa",
]
