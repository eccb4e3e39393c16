"""Plots as pictures that lie inside a page."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import NamedTuple

from matplotlib import rc_context, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from logitkit.report.escaping import legible

_SETTINGS = {
    # Text stays text, so the reader's fonts draw the scripts that matplotlib's lack.
    "svg.fonttype": "none",
    "svg.hashsalt": "logitkit",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.edgecolor": "0.55",
}


class Picture(NamedTuple):
    """For the `figure` macro."""

    source: str
    width: int
    height: int


def picture(draw: Callable[[Axes], object], width: float = 5.0, height: float = 3.7) -> Picture:
    """The size is in inches. An SVG that is shown as an image can run and load nothing."""
    stream = io.StringIO()
    with style.context("default"), rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure((width, height), layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(stream, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    content = base64.b64encode(legible(stream.getvalue()).encode()).decode()
    return Picture(f"data:image/svg+xml;base64,{content}", round(96 * width), round(96 * height))
