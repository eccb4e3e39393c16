"""An analysis as a page with forest plots, and as a fragment for a notebook."""

from functools import partial
from itertools import groupby
from typing import Any

from logitkit.report.inference_tables import Record, coefficient_grids, facts, figures, other_grids
from logitkit.report.page import render

_MOST_PLOTTED = 40
_LONG_NAME = 20


def inference_fragment(summary: Record) -> str:
    return render("inference_fragment.html", **_tables(summary))


def inference_page(summary: Record) -> str:
    from logitkit.plots.forest import draw_forest, with_intervals
    from logitkit.report.pictures import picture

    forests = []
    classes = summary["classes"]
    plottable = with_intervals(summary["terms"])
    for label, group in groupby(plottable, lambda term: term.get("class", classes[1])):
        terms = list(group)
        surest = sorted(range(len(terms)), key=lambda at: -abs(terms[at]["z"] or 0))
        shown = [terms[at] for at in sorted(surest[:_MOST_PLOTTED])]
        caption = (
            f"Odds of {label} against {classes[0]}, with {100 * summary['confidence']:g}% "
            "intervals. A hollow point's interval includes 1."
        )
        if len(shown) < len(terms):
            caption += f" These are the {len(shown)} of {len(terms):,} terms with the lowest p."
        width = 5.0 if max(len(term["term"]) for term in shown) < _LONG_NAME else 6.5
        forests.append(
            (picture(partial(draw_forest, shown), width, 0.8 + 0.27 * len(shown)), caption)
        )
    return render(
        "inference.html",
        target=summary["target"],
        rows=summary["rows"],
        forests=forests,
        **_tables(summary),
    )


def _tables(summary: Record) -> dict[str, Any]:
    return {
        "facts": list(facts(summary)),
        "cautions": summary["warnings"],
        "coefficients": list(coefficient_grids(summary)),
        "figures": list(figures(summary)),
        "others": list(other_grids(summary)),
    }
