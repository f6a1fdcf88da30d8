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
    kernel: int = 5,
    patch: int = 2,
    without: Literal["separable", "depthwise", "attention"] | None = None,
) -> nn.Sequential:
    """`depth` stages that each halve the plot, the first `width` wide and each next twice as wide.

    `kernel` is the side of the dilated one. The stem reduces each `patch` x `patch` pixels to one, so a
    small network can still see a plot's fine texture.
    """
    channels = max(16, width // 3)
    layers = {"stem": _convolution(shape[0], channels, max(3, patch), stride=patch)}
    for index in range(depth):
        wide = width << index
        blocks = {
            "reduction": _convolution(channels, wide, 3, stride=2),
            "separable": Residual(Depthwise(wide, 3), _convolution(wide, wide, 1)),
            "depthwise": Residual(Depthwise(wide, kernel, dilation=2), nn.BatchNorm2d(wide), nn.ReLU()),
            "attention": CoordinateAttention(wide),
        }
        layers[f"stage{index + 1}"] = named(**{name: b for name, b in blocks.items() if name != without})
        channels = wide
    features = channels * 7 // 2
    layers["head"] = nn.Sequential(_convolution(channels, features, 1), Mean(), nn.Dropout(DROPOUT))
    return named(**layers, output=nn.Linear(features, classes))


class Residual(nn.Sequential):
    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


class Mean(nn.Module):
    """Each channel's mean. Unlike pooling's, its gradient comes back with channels last."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).mean((1, 2))


class Depthwise(nn.Conv2d):
    def __init__(self, channels: int, kernel: int, dilation: int = 1) -> None:
        padding = dilation * (kernel // 2)
        super().__init__(channels, channels, kernel, 1, padding, dilation, groups=channels, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        step, (batch, channels, height, width) = self.dilation[0], maps.shape
        if not self.training or step == 1:
            return super().forward(maps)
        # A dilated kernel's gradient is several times slower than a plain one's on the interleaved grids.
        if height % step or width % step:
            padded = nn.functional.pad(maps, (0, -width % step, 0, -height % step))
            return self.forward(padded)[:, :, :height, :width]
        pixels = maps.permute(0, 2, 3, 1).reshape(batch, height // step, step, width // step, step, channels)
        grids = pixels.permute(0, 2, 4, 1, 3, 5).flatten(0, 2).permute(0, 3, 1, 2)
        grids = nn.functional.conv2d(grids, self.weight, padding=self.kernel_size[0] // 2, groups=channels)
        pixels = grids.unflatten(0, (batch, step, step)).permute(0, 4, 1, 5, 2, 3)
        return pixels.reshape(batch, height, width, channels).permute(0, 3, 1, 2)


class CoordinateAttention(nn.Module):
    """Weighs each channel by row and by column, from the means along the other axis."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(8, channels // ATTENTION_REDUCTION)
        self.shared = nn.Sequential(
            nn.Linear(channels, narrow, bias=False), nn.BatchNorm1d(narrow), nn.ReLU()
        )
        self.rows = nn.Linear(narrow, channels)
        self.columns = nn.Linear(narrow, channels)

    def forward(self, maps: Tensor) -> Tensor:
        # With channels last, gradients keep the layout in which the convolutions are fast.
        pixels = maps.permute(0, 2, 3, 1)
        means = torch.cat([pixels.mean(2), pixels.mean(1)], dim=1)
        shared = self.shared(means.flatten(0, 1)).reshape(-1, means.shape[1], self.rows.in_features)
        rows, columns = shared.split(list(maps.shape[2:]), dim=1)
        weighed = pixels * self.rows(rows).sigmoid()[:, :, None] * self.columns(columns).sigmoid()[:, None]
        return weighed.permute(0, 3, 1, 2)


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2 * (kernel % 2), bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )
