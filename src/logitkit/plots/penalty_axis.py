"""A logarithmic axis of penalties that has a place for 0 and for infinity too."""

import math

import numpy as np
from matplotlib.axes import Axes

from logitkit.arrays import Floats
from logitkit.errors import InputError

_MOST_TICKS = 8


def places(penalties: Floats) -> Floats:
    """Where each penalty goes: its own value, or a little way off the end for 0 and infinity."""
    if penalties.ndim != 1 or not len(penalties) or not (penalties >= 0).all():
        raise InputError("The penalties must be a list of numbers that are zero or more.")
    lowest, highest, gap = _extent(penalties)
    return np.clip(penalties, lowest / gap, highest * gap)


def draw_axis(ax: Axes, penalties: Floats) -> None:
    ax.set_xscale("log")
    if (penalties > 0).all() and (penalties < np.inf).all():
        return
    lowest, highest, gap = _extent(penalties)
    first, last = math.ceil(math.log10(lowest)), math.floor(math.log10(highest))
    powers = range(first, last + 1, max(last - first, 0) // _MOST_TICKS + 1)
    ticks = {10.0**power: f"$10^{{{power}}}$" for power in powers}
    if len(ticks) < 2:
        ticks = {value: f"{value:g}" for value in (lowest, highest) if value in penalties}
    for end, name, edge, factor in ((0, "0", lowest, 1 / gap), (np.inf, "∞", highest, gap)):
        if end in penalties:
            ticks[edge * factor] = name
            # The usual mark for an axis that skips.
            ax.text(
                edge * math.sqrt(factor),
                0,
                "//",
                transform=ax.get_xaxis_transform(),
                ha="center",
                va="center",
                bbox={"color": ax.get_facecolor(), "pad": 0},
            )
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_xticks([], minor=True)


def _extent(penalties: Floats) -> tuple[float, float, float]:
    """The ordinary penalties' range, and the factor between it and the places of 0 and infinity."""
    ordinary = penalties[(penalties > 0) & (penalties < np.inf)]
    lowest, highest = (ordinary.min(), ordinary.max()) if len(ordinary) else (1.0, 1.0)
    return lowest, highest, max((highest / lowest) ** 0.17, 3.0)
