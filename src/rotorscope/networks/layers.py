"""What the architectures share."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

Shape = tuple[int, ...]
"""One input without its batch axis: (planes, height, width) or (channels, samples)."""

LEAST_VARIANCE = 1e-6


def named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


class StandardisePlanes(nn.Module):
    """Zero mean and unit variance for each plane of each image."""

    def forward(self, images: Tensor) -> Tensor:
        if not torch.onnx.is_in_onnx_export():
            return nn.functional.layer_norm(images, images.shape[2:], eps=LEAST_VARIANCE)
        # Rows first: one float32 sum over a large plane is coarse enough to move probabilities by 0.002.
        centred = images - images.mean(3, keepdim=True).mean(2, keepdim=True)
        variance = (centred * centred).mean(3, keepdim=True).mean(2, keepdim=True)
        return centred * (variance + LEAST_VARIANCE).rsqrt()
