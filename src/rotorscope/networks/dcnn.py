"""The DCNN, and the same network on a raw signal.

"A Fault Diagnosis Method Based on a Rainbow Recursive Plot and Deep Convolutional Neural Networks",
Table 1 and section 4.5 (where the 1-D version is called Orgin-CNN).
"""

import math

from torch import nn

from rotorscope.networks.layers import Shape, named

HIDDEN = 256
DROPOUT = 0.25

_LAYERS_BY_AXES = {
    1: (nn.Conv1d, nn.BatchNorm1d, nn.MaxPool1d),
    2: (nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d),
}


def dcnn(shape: Shape, classes: int, *, width: int = 16, depth: int = 2) -> nn.Sequential:
    """`depth` convolutions, the first with `width` kernels and each next with twice as many."""
    channels, *extent = shape
    convolution, normalisation, pooling = _LAYERS_BY_AXES[len(extent)]
    blocks = {}
    for index in range(depth):
        kernels = width << index
        # Pooling and ReLU commute, and this order leaves ReLU less to do.
        blocks[f"convolution{index + 1}"] = nn.Sequential(
            convolution(channels, kernels, 3, padding=1, bias=False),
            normalisation(kernels),
            pooling(2),
            nn.ReLU(),
        )
        channels = kernels
    flat = channels * math.prod(side >> depth for side in extent)
    return named(
        **blocks,
        dense=nn.Sequential(nn.Flatten(), nn.Linear(flat, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT)),
        output=nn.Linear(HIDDEN, classes),
    )
