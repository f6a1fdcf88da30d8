"""The size of a network, and the work that one input takes."""

import math

import torch
from torch import Tensor, nn

from rotorscope.networks.layers import Shape
from rotorscope.networks.loop import device_of


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_multiply_accumulates(network: nn.Module, shape: Shape) -> int:
    """Those of the convolutions and linear layers, as the papers count them."""
    counts = []

    def count(layer: nn.Conv1d | nn.Conv2d | nn.Linear, _: object, output: Tensor) -> None:
        counts.append(output.numel() * math.prod(layer.weight.shape[1:]))

    weighted = [layer for layer in network.modules() if isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Linear)]
    hooks = [layer.register_forward_hook(count) for layer in weighted]
    with torch.no_grad():
        network.eval()(torch.zeros(1, *shape, device=device_of(network)))
    for hook in hooks:
        hook.remove()
    return sum(counts)
