"""LeNet-5, with ReLU and max pooling, for 32 x 32 images.

LeCun, Bottou, Bengio and Haffner, "Gradient-Based Learning Applied to Document Recognition" (1998).
"""

from torch import nn

from rotorscope.networks.layers import Shape, named


def lenet5(shape: Shape, classes: int) -> nn.Sequential:
    return named(
        convolution1=nn.Sequential(nn.Conv2d(shape[0], 6, 5), nn.MaxPool2d(2), nn.ReLU()),
        convolution2=nn.Sequential(nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        convolution3=nn.Sequential(nn.Conv2d(16, 120, 5), nn.ReLU(), nn.Flatten()),
        dense=nn.Sequential(nn.Linear(120, 84), nn.ReLU()),
        output=nn.Linear(84, classes),
    )
