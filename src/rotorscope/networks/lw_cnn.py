"""The light-weight CNN: eight filters, one pooling and one linear layer.

As described in section 4.4 of "Intelligent Fault Diagnosis Method for Rotating Machinery Based on
Recurrence Binary Plot and DSD-CNN".
"""

from torch import nn

from rotorscope.networks.layers import Shape, named

FILTERS = 8


def lw_cnn(shape: Shape, classes: int) -> nn.Sequential:
    planes, height, width = shape
    return named(
        convolution=nn.Sequential(
            nn.Conv2d(planes, FILTERS, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()
        ),
        output=nn.Linear(FILTERS * (height // 2) * (width // 2), classes),
    )
