"""The axes that every plot starts from, and how users' words get onto them."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

# Without these, matplotlib reads a word such as $x^$ as mathematics.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def prepare(ax: Axes | None, x_label: object, y_label: object) -> Axes:
    if ax is None:
        # pyplot picks a display, which a caller who brings axes may not want.
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(7.5, 4.6), layout="constrained")
    ax.set_xlabel(str(x_label), **AS_TEXT)
    ax.set_ylabel(str(y_label), **AS_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    return ax


def add_legend(ax: Axes, artists: Sequence[Artist], names: Sequence[object], **place: Any) -> None:
    # Names are set afterwards, since a legend hides those that begin with an underscore.
    legend = ax.legend(artists, ["-"] * len(artists), frameon=False, **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=str(name), **AS_TEXT)
