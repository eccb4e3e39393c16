"""Odds ratios with their intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from logitkit.errors import InputError
from logitkit.plots.canvas import AS_TEXT, prepare
from logitkit.plots.names import shortened

Term = Mapping[str, Any]

_LONGEST_NAME = 30
# Odds ratios beyond a million either way run off the plot, where they would squash the rest.
_FURTHEST = np.log(1e6)


def forest(result: Any, ax: Axes | None = None) -> Axes:
    """The odds ratios of a result of `logitkit.infer`. A hollow point's interval includes 1."""
    terms = [
        {**term, "term": f"{term['class']}: {term['term']}"} if "class" in term else term
        for term in with_intervals(result.summary["terms"])
    ]
    if not terms:
        raise InputError("No term has an interval to draw. On separated data, use firth=True.")
    return draw_forest(terms, ax)


def with_intervals(terms: Sequence[Term]) -> list[Term]:
    return [
        term
        for term in terms
        if term["term"] != "(intercept)" and None not in (term["ci_low"], term["ci_high"])
    ]


def draw_forest(terms: Sequence[Term], ax: Axes | None = None) -> Axes:
    ax = prepare(ax, "odds ratio (log scale)", "")
    logs = np.array([[term[key] for term in terms] for key in ("estimate", "ci_low", "ci_high")])
    ratios, lows, highs = np.exp(np.clip(logs, -2 * _FURTHEST, 2 * _FURTHEST))
    places, clear = np.arange(len(terms)), (lows > 1) | (highs < 1)
    ax.axvline(1, color="0.45", linewidth=1)
    ax.hlines(places, lows, highs, color="C0")
    ax.scatter(ratios, places, 28, np.where(clear, "C0", "white"), edgecolors="C0", zorder=3)
    first, last = np.clip([min(logs.min(), 0), max(logs.max(), 0)], -_FURTHEST, _FURTHEST)
    margin = 0.05 * (last - first) or 0.1
    ax.set_xscale("log")
    ax.set_xlim(np.exp(first - margin), np.exp(last + margin))
    decades = (last - first) / np.log(10)
    locator = LogLocator(subs=(1, 2, 5) if decades < 2.2 else (1,), numticks=6)
    ax.xaxis.set_major_locator(MaxNLocator(4) if decades < 0.7 else locator)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.8g}"))
    ax.set_yticks(places, [shortened(term["term"], _LONGEST_NAME) for term in terms], **AS_TEXT)
    ax.set_ylim(len(terms) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    return ax
