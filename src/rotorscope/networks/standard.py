"""torchvision's image networks, untrained, for any number of planes.

ResNet: He, Zhang, Ren and Sun (2016). ShuffleNetV2: Ma, Zhang, Zheng and Sun (2018). EfficientNet: Tan
and Le (2019). DenseNet: Huang, Liu, van der Maaten and Weinberger (2017).
"""

from torch import nn

from rotorscope.errors import import_extra
from rotorscope.networks.layers import Shape, named


def standard(shape: Shape, classes: int, *, name: str) -> nn.Sequential:
    """`name` is torchvision's, such as `resnet50`."""
    body = import_extra("torchvision.models", "comparison").get_model(name, num_classes=classes)
    layers = list(body.named_modules())
    path, first = next((path, layer) for path, layer in layers if isinstance(layer, nn.Conv2d))
    geometry = {setting: getattr(first, setting) for setting in ("kernel_size", "stride", "padding")}
    body.set_submodule(path, nn.Conv2d(shape[0], first.out_channels, **geometry, bias=False))
    path, output = next((path, layer) for path, layer in reversed(layers) if isinstance(layer, nn.Linear))
    body.set_submodule(path, nn.Identity())
    return named(body=body, output=output)
