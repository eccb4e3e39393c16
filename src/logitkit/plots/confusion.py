"""Which classes are taken for which."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import ArrayLike

from logitkit.errors import InputError
from logitkit.plots.canvas import AS_TEXT, prepare
from logitkit.plots.names import shortened

_MOST_NUMBERED = 20


def confusion_matrix(totals: ArrayLike, names: Sequence[object], *, ax: Axes | None = None) -> Axes:
    """One row per true class and one column per predicted, shaded by the share of the row."""
    totals = np.asarray(totals, float)
    if totals.shape != (len(names), len(names)):
        raise InputError(f"The matrix has shape {totals.shape}, but there are {len(names)} names.")
    ax = prepare(ax, "predicted", "true")
    ax.grid(False)
    ax.spines[:].set_visible(False)
    sums = totals.sum(axis=1, keepdims=True)
    shares = totals / np.where(sums > 0, sums, 1)
    edges = np.arange(len(names) + 1) - 0.5
    # The root lets the mistakes show beside a strong diagonal.
    ax.pcolormesh(edges, edges, shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1))
    ax.set_ylim(edges[-1], edges[0])
    labels = [shortened(name, 34) for name in names]
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    is_crowded = len(labels) * max(map(len, labels)) > 40
    ax.set_xticks(range(len(names)), labels, size=9, **AS_TEXT, **(slant if is_crowded else {}))
    ax.set_yticks(range(len(names)), labels, size=9, **AS_TEXT)
    ax.tick_params(length=0)
    if len(names) <= _MOST_NUMBERED:
        for row, column in np.argwhere(totals):
            total, colour = totals[row, column], "white" if shares[row, column] > 0.4 else "0.15"
            text = f"{total:,.0f}" if total >= 10 else f"{total:.2g}"
            ax.text(column, row, text, color=colour, size=8, ha="center", va="center")
    return ax
