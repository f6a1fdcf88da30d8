"""What the architectures share."""

from collections import OrderedDict

from torch import nn

Shape = tuple[int, ...]
"""One input without its batch axis: (planes, height, width) or (channels, samples)."""


def named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))
