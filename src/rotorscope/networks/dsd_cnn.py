"""The deep, separable, dilated CNN, reconstructed from the sizes of its blocks.

"Intelligent Fault Diagnosis Method for Rotating Machinery Based on Recurrence Binary Plot and DSD-CNN",
section 2.3 and Table 3. Coordinate attention is from Hou, Zhou and Feng, "Coordinate Attention for
Efficient Mobile Network Design" (2021).
"""

from typing import Literal

import torch
from torch import Tensor, nn

from rotorscope.networks.layers import Shape, named

ATTENTION_REDUCTION = 26
DROPOUT = 0.2


def dsd_cnn(
    shape: Shape,
    classes: int,
    *,
    width: int = 96,
    depth: int = 4,
    without: Literal["separable", "depthwise", "attention"] | None = None,
) -> nn.Sequential:
    """`depth` stages that each halve the plot, the first `width` wide and each next twice as wide."""
    channels = width // 3
    layers = {"stem": _convolution(shape[0], channels, 3, stride=2)}
    for index in range(depth):
        wide = width << index
        blocks = {
            "reduction": _convolution(channels, wide, 3, stride=2),
            "separable": Residual(_depthwise(wide, 3), _convolution(wide, wide, 1)),
            "depthwise": Residual(_depthwise(wide, 5, dilation=2), nn.BatchNorm2d(wide), nn.ReLU()),
            "attention": CoordinateAttention(wide),
        }
        layers[f"stage{index + 1}"] = named(**{name: b for name, b in blocks.items() if name != without})
        channels = wide
    features = channels * 7 // 2
    layers["head"] = nn.Sequential(
        _convolution(channels, features, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(DROPOUT)
    )
    return named(**layers, output=nn.Linear(features, classes))


class Residual(nn.Sequential):
    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


class CoordinateAttention(nn.Module):
    """Weighs each channel by row and by column, from the means along the other axis."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(8, channels // ATTENTION_REDUCTION)
        self.shared = _convolution(channels, narrow, 1)
        self.rows = nn.Conv2d(narrow, channels, 1)
        self.columns = nn.Conv2d(narrow, channels, 1)

    def forward(self, maps: Tensor) -> Tensor:
        means = torch.cat([maps.mean(3, keepdim=True), maps.mean(2, keepdim=True).transpose(2, 3)], dim=2)
        rows, columns = self.shared(means).split(list(maps.shape[2:]), dim=2)
        return maps * self.rows(rows).sigmoid() * self.columns(columns.transpose(2, 3)).sigmoid()


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def _depthwise(channels: int, kernel: int, dilation: int = 1) -> nn.Conv2d:
    padding = dilation * (kernel // 2)
    return nn.Conv2d(channels, channels, kernel, 1, padding, dilation, groups=channels, bias=False)
