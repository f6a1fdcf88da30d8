"""RRP-DCNN as its paper builds it: pyts, a Matplotlib figure, Pillow and plain PyTorch."""

import io
import time

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image
from pyts.image import RecurrencePlot
from torch import nn

SIZE = 32
MOST_EPOCHS = 60


def through_figure(window):
    figure, file = Figure(figsize=(3.2, 3.2), dpi=100), io.BytesIO()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(RecurrencePlot().transform(window[None])[0], cmap="rainbow")
    axes.set_axis_off()
    figure.savefig(file, format="png")
    image = Image.open(file).convert("RGB")
    image.thumbnail((SIZE, SIZE))
    return as_tensor(image)


def through_colour_map(window):
    distances = RecurrencePlot().transform(window[None])[0]
    colours = colormaps["rainbow"](distances / distances.max(), bytes=True)[..., :3]
    return as_tensor(Image.fromarray(colours).resize((SIZE, SIZE), Image.Resampling.BOX))


def as_tensor(image):
    return torch.tensor(np.asarray(image)).permute(2, 0, 1) / 255


def plain_dcnn(classes):
    """With rotorscope's standardising first layer, without which it stays short of the same accuracy."""
    return nn.Sequential(
        nn.InstanceNorm2d(3, eps=1e-6),
        *(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(2048, 256), nn.ReLU(), nn.Dropout(0.25), nn.Linear(256, classes)),
    )


def train_to(target, training, test):
    """Train until the test accuracy reaches `target`. Gives the best accuracy and the seconds of testing."""
    images, classes = torch.stack(list(map(through_figure, training.windows[:, 0]))), training.classes
    began = time.perf_counter()
    tests = torch.stack(list(map(through_figure, test.windows[:, 0])))
    testing, best = time.perf_counter() - began, 0.0
    torch.manual_seed(0)
    network, classes = plain_dcnn(classes.max() + 1), torch.tensor(classes)
    optimizer = torch.optim.Adam(network.parameters(), 0.001)
    for _ in range(MOST_EPOCHS):
        network.train()
        for batch in torch.randperm(len(images)).split(32):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[batch]), classes[batch]).backward()
            optimizer.step()
        began = time.perf_counter()
        with torch.no_grad():
            best = max(best, np.mean(network.eval()(tests).argmax(1).numpy() == test.classes))
        testing += time.perf_counter() - began
        if best >= target:
            break
    return best, testing
