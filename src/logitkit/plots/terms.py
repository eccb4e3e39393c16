"""The terms that push hardest each way."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from logitkit.errors import InputError
from logitkit.plots.canvas import AS_TEXT, prepare
from logitkit.plots.names import shortened
from logitkit.selection.ranking import both_ends

# As in `coefficient_path`, positive is red and negative blue.
_RED, _BLUE = "#c4372f", "#2b74b4"


def strongest_terms(
    effects: ArrayLike,
    names: Sequence[object],
    *,
    top: int = 10,
    effect_name: str = "coefficient",
    ax: Axes | None = None,
) -> Axes:
    """Bars for the `top` most positive and the `top` most negative of `effects`."""
    effects = np.asarray(effects, float)
    if effects.shape != (len(names),):
        raise InputError(f"There are {len(names)} names for effects of shape {effects.shape}.")
    chosen = both_ends(effects, top)
    ax = prepare(ax, effect_name, "")
    ax.grid(False, axis="y")
    places = np.arange(len(chosen))
    ax.barh(places, effects[chosen], height=0.7, color=np.where(effects[chosen] > 0, _RED, _BLUE))
    ax.set_yticks(places, [shortened(names[at], 30) for at in chosen], size=9, **AS_TEXT)
    ax.set_ylim(max(len(chosen), 1) - 0.4, -0.6)
    ax.axvline(0, color="0.5", linewidth=0.8)
    ax.locator_params(axis="x", nbins=5)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax
