"""Coefficients and scores against the penalty."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from logitkit.arrays import Floats
from logitkit.errors import InputError
from logitkit.plots.canvas import AS_TEXT, add_legend, prepare
from logitkit.plots.names import shortened
from logitkit.plots.penalty_axis import draw_axis, places

_MOST_GREY_LINES = 300
_MOST_MARKED_POINTS = 15
_LONGEST_NAME = 28
# In shares of the axes' height.
_LABEL_HEIGHT = 0.05


def coefficient_path(
    penalties: ArrayLike,
    coefficients: ArrayLike,
    names: Sequence[object] | None = None,
    *,
    penalty_name: str = "C",
    top: int = 10,
    chosen: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One line per column of `coefficients`, which has one row per penalty.

    The `top` largest carry their names, positive in reds and negative in blues; the next few
    hundred are grey. The axis is logarithmic, yet shows 0 and infinity. `chosen` is marked.
    """
    penalties, lines = np.asarray(penalties, float), np.asarray(coefficients, float)
    if lines.ndim == 3 and lines.shape[1] == 1:
        lines = lines[:, 0]
    if lines.ndim != 2 or len(lines) != penalties.size:
        raise InputError(
            f"The coefficients have shape {lines.shape}. Give one row for each of the "
            f"{penalties.size} penalties, and one class at a time."
        )
    if names is not None and len(names) != lines.shape[1]:
        raise InputError(f"There are {len(names)} names for {lines.shape[1]} coefficients.")
    ax = prepare(ax, penalty_name, "coefficient")
    x, order = _penalty_axis(ax, penalties, chosen)
    peaks = lines[np.abs(lines).argmax(axis=0), np.arange(lines.shape[1])]
    ranked = np.argsort(-np.abs(peaks), kind="stable")
    named, grey = ranked[:top], ranked[top : top + _MOST_GREY_LINES]
    ax.axhline(0, color="0.5", linewidth=0.8)
    segments = [np.column_stack([x, lines[order, column]]) for column in grey]
    ax.add_collection(LineCollection(segments, color="0.8", linewidth=0.6))
    colours = _reds_and_blues(peaks[named])
    labels = [f"x{column}" if names is None else str(names[column]) for column in named]
    for column, colour, label in zip(named, colours, labels, strict=True):
        ax.plot(x, lines[order, column], color=colour, label=label, **_line_style(len(x)))
    # The names go at the end where the lines are furthest apart.
    first, last = lines[order[0], named], lines[order[-1], named]
    on_right = bool(np.abs(last).sum() >= np.abs(first).sum())
    _name_lines(ax, x, last if on_right else first, on_right, labels, colours)
    return ax


def validation_curve(
    penalties: ArrayLike,
    scores: ArrayLike | Mapping[str, ArrayLike],
    *,
    penalty_name: str = "C",
    score_name: str = "score",
    chosen: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Scores against the penalty: one curve, or a dict of curves by name.

    A curve has a score per penalty, or is (folds, penalties), and is then drawn as the mean with
    a band of one standard error. NaN is passed over, and `chosen` is marked.
    """
    penalties = np.asarray(penalties, float)
    curves = scores if isinstance(scores, Mapping) else {"validation": scores}
    ax = prepare(ax, penalty_name, score_name)
    x, order = _penalty_axis(ax, penalties, chosen)
    drawn = []
    for name, curve in curves.items():
        folds = np.atleast_2d(np.asarray(curve, float))
        if folds.shape[1:] != penalties.shape:
            raise InputError(
                f"The scores {name!r} have shape {np.shape(curve)}. Give one for each of the "
                f"{len(penalties)} penalties, or a row of those for each fold."
            )
        is_scored = ~np.isnan(folds[:, order]).all(axis=0)
        own, folds = x[is_scored], folds[:, order[is_scored]]
        mean, counts = np.nanmean(folds, axis=0), (~np.isnan(folds)).sum(axis=0)
        drawn += ax.plot(own, mean, **_line_style(len(own)))
        if len(folds) > 1:
            error = np.nanstd(folds, axis=0) / np.sqrt(np.maximum(counts - 1, 1))
            colour = drawn[-1].get_color()
            ax.fill_between(own, mean - error, mean + error, color=colour, alpha=0.18, linewidth=0)
    add_legend(ax, drawn, list(curves))
    return ax


def _penalty_axis(ax: Axes, penalties: Floats, chosen: float | None) -> tuple[Floats, Any]:
    """The penalties' places from left to right, and the order that sorts them so."""
    shown = penalties if chosen is None else np.append(penalties, chosen)
    x = places(shown)
    draw_axis(ax, shown)
    if chosen is not None:
        # Were the mark alone on the axis, its two limits would be the same.
        ax.update_datalim([(x.min() / 1.01, 0), (x.max() * 1.01, 0)], updatey=False)
        ax.axvline(x[-1], color="0.35", linestyle="--", linewidth=1)
        above = ax.get_xaxis_transform()
        ax.text(x[-1], 1.01, "chosen", transform=above, ha="center", color="0.35", size="small")
    order = np.argsort(penalties)
    return x[order], order


def _line_style(points: int) -> dict[str, Any]:
    return {"linewidth": 1.8, "marker": "o" if points <= _MOST_MARKED_POINTS else "", "ms": 3.5}


def _reds_and_blues(peaks: Floats) -> Floats:
    """Darkest first, and never too pale to read as text."""
    colours = np.empty((len(peaks), 4))
    for own, shades in ((peaks >= 0, "Reds"), (peaks < 0, "Blues")):
        colours[own] = colormaps[shades](np.linspace(0.95, 0.5, own.sum()))
    return colours


def _name_lines(
    ax: Axes, x: Floats, heights: Floats, on_right: bool, names: list[str], colours: Floats
) -> None:
    """Write each name beside its line's end, moved as little as keeps the names apart."""
    if not names:
        return
    names = [shortened(name, _LONGEST_NAME) for name in names]
    low, high = ax.get_ylim()
    order = np.argsort(heights)
    spacing = min(_LABEL_HEIGHT, 1 / (len(names) + 1)) * (high - low)
    stack = spacing * np.arange(len(names))
    # The rising sequence whose largest distance from the wanted one is least.
    wanted = heights[order] - stack
    bases = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
    spots = np.clip(bases, low + spacing / 2, high - stack[-1] - spacing / 2) + stack

    left, right = np.log(ax.get_xlim())
    share = 0.04 + 0.012 * max(map(len, names))
    room = (right - left) * share / (1 - share)
    ax.set_xlim(*np.exp((left, right + room) if on_right else (left - room, right)))
    for column, spot in zip(order, spots, strict=True):
        leader = {"arrowstyle": "-", "color": colours[column], "linewidth": 0.6}
        ax.annotate(
            names[column],
            (x[-1] if on_right else x[0], heights[column]),
            (np.exp(right if on_right else left), spot),
            color=colours[column],
            size=9,
            ha="left" if on_right else "right",
            va="center",
            arrowprops=leader | {"relpos": (0 if on_right else 1, 0.5)},
            **AS_TEXT,
        )
