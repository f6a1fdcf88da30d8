"""The look that all figures share. No figure touches pyplot."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Inches. At this width the text is legible on a phone, and two figures stand abreast on a desktop.
WIDTH = 4.8
FONT_SIZE = 9
INK, SOFT, RULE = "#1c2530", "#566270", "#dde2e8"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and four more.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6a3d9a", "#8c564b", "#8a9a00", "#444444"),
)
LONGEST_LABEL = 26


def plain(text: str) -> str:
    """A user's text as Matplotlib must get it to show it as it is: `$x$` would be typeset."""
    text = "".join(character if character.isprintable() else " " for character in text)
    if len(text) > LONGEST_LABEL:
        half = LONGEST_LABEL // 2
        text = f"{text[: half - 1]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"
    return text.replace("$", r"\$")


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def new_figure(height: float, width: float = WIDTH) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def new_chart(x_label: str, y_label: str, height: float = 2.7, width: float = WIDTH) -> tuple[Figure, Axes]:
    figure = new_figure(height, width)
    return figure, styled(figure.add_subplot(), x_label, y_label)


def styled(axes: Axes, x_label: str, y_label: str) -> Axes:
    axes.set_xlabel(x_label, size=FONT_SIZE, color=SOFT)
    axes.set_ylabel(y_label, size=FONT_SIZE, color=SOFT)
    axes.tick_params(labelsize=FONT_SIZE, color=RULE, labelcolor=SOFT, which="both")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)
    return axes


def add_legend(figure: Figure, handles: Iterable[Any], labels: Sequence[str]) -> None:
    """Put a legend under the chart, where it hides nothing. The labels must be `plain` already."""
    columns = max(1, min(len(labels), int(figure.get_figwidth() * 13 / (max(map(len, labels)) + 6))))
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(labels) // columns))
    figure.legend(
        list(handles),
        labels,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=FONT_SIZE,
        labelcolor=INK,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.2,
    )


def data_url(figure: Figure) -> str:
    """The figure as an SVG image to embed. Its text stays text, so the browser finds fonts for any script."""
    from matplotlib import rc_context

    image = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "rotorscope"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="svg", dpi=200, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
