"""What the architectures share."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

Shape = tuple[int, ...]
"""One input without its batch axis: (planes, height, width) or (channels, samples)."""


def named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


class StandardisePlanes(nn.InstanceNorm2d):
    """Zero mean and unit variance for each plane of each image."""

    def __init__(self, planes: int) -> None:
        super().__init__(planes, eps=1e-6)

    def forward(self, images: Tensor) -> Tensor:
        if not torch.onnx.is_in_onnx_export():
            return super().forward(images)
        # ONNX Runtime's own operator sums a whole plane at once, which moves probabilities by 0.002.
        centred = images - images.mean(3, keepdim=True).mean(2, keepdim=True)
        variance = (centred * centred).mean(3, keepdim=True).mean(2, keepdim=True)
        return centred * (variance + self.eps).rsqrt()
