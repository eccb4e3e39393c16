"""How the loss falls during a fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter

from logitkit.errors import InputError
from logitkit.plots.canvas import add_legend, prepare


def loss_curves(histories: Any, *, log_log: bool = True, ax: Axes | None = None) -> Axes:
    """The loss after each epoch, for one fit or for a dict of fits by name.

    A fit is a list of losses, a `DescentClassifier` or a `LogisticRegression`.
    """
    named = histories if isinstance(histories, Mapping) else {"": histories}
    ax = prepare(ax, "epoch", "loss")
    drawn = []
    for fit in named.values():
        # An estimator's history begins before the first epoch.
        given: Any = fit.history_[1:] if hasattr(fit, "history_") else fit
        given = getattr(fit, "loss_history", given)
        if np.ndim(given) != 1:
            raise InputError("Give a list of losses or a fitted model, or a dict of those by name.")
        drawn += ax.plot(np.arange(1, len(given) + 1), given, linewidth=1.6)
    if log_log:
        ax.set(xscale="log", yscale="log")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(_PlainNumbers())
            axis.set_minor_formatter(_PlainNumbers(minor_thresholds=(2, 0.5)))
    if named is histories:
        add_legend(ax, drawn, list(named))
    return ax


class _PlainNumbers(LogFormatter):
    """0.4 rather than 4e-01, at the ticks that matplotlib would label."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""
