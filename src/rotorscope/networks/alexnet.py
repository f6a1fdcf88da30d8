"""AlexNet's five convolutions and three linear layers, scaled down to 32 x 32 images.

Krizhevsky, Sutskever and Hinton, "ImageNet Classification with Deep Convolutional Neural Networks" (2012).
"""

from torch import nn

from rotorscope.networks.layers import Shape, named

HIDDEN = 1024


def alexnet(shape: Shape, classes: int) -> nn.Sequential:
    return named(
        convolution1=nn.Sequential(nn.Conv2d(shape[0], 64, 3, 2, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        convolution2=nn.Sequential(nn.Conv2d(64, 192, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        convolution3=nn.Sequential(nn.Conv2d(192, 384, 3, padding=1), nn.ReLU()),
        convolution4=nn.Sequential(nn.Conv2d(384, 256, 3, padding=1), nn.ReLU()),
        convolution5=nn.Sequential(nn.Conv2d(256, 256, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        dense1=nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(256 * 2 * 2, HIDDEN), nn.ReLU()),
        dense2=nn.Sequential(nn.Dropout(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()),
        output=nn.Linear(HIDDEN, classes),
    )
