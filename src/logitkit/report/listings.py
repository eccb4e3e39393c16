"""The tables of a fit's page, each as its columns."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from logitkit.arrays import Floats, Integers
from logitkit.report.escaping import legible
from logitkit.report.record import FitRecord
from logitkit.report.terms import bare_terms
from logitkit.selection.assessment import Assessment, score_classes
from logitkit.selection.ranking import largest

Listing: TypeAlias = dict[str, list[Any]]

_MOST_COEFFICIENTS = 10_000
_MOST_CONFUSIONS = 10
_MOST_CELLS = 40
_LONGEST_CELL = 600


class Coefficients(NamedTuple):
    listing: Listing
    shown: int
    left_out: int
    """The number that are not zero."""
    zeros_left_out: int
    strongest_left_out: float


def short_terms(fit: FitRecord, positions: Integers) -> list[str]:
    return list(map(legible, bare_terms(fit.encoder, positions)))


def list_columns(fit: FitRecord) -> Listing:
    columns = fit.encoder.columns
    counts = np.bincount(fit.encoder.term_columns, minlength=len(columns))
    return {
        "Column": [*map(legible, fit.roles), *(legible(column.name) for column in columns)],
        "Read as": [*fit.roles.values(), *(column.kind for column in columns)],
        "Found": [""] * len(fit.roles) + [legible(column.reason) for column in columns],
        "Terms": [None] * len(fit.roles) + counts.tolist(),
    }


def list_coefficients(fit: FitRecord) -> Coefficients:
    """The intercepts, then the strongest first. Of too many, each class gets an equal number."""
    sizes, (width, term_count) = np.abs(fit.effects), fit.slopes.shape
    if sizes.size <= _MOST_COEFFICIENTS:
        chosen = np.arange(sizes.size)
    else:
        each = max(_MOST_COEFFICIENTS // width, 1)
        chosen = np.concatenate(
            [largest(own, each) + code * term_count for code, own in enumerate(sizes)]
        )
    chosen = chosen[np.argsort(-sizes.flat[chosen], kind="stable")]
    codes, positions = np.divmod(chosen, term_count)
    # One intercept leads the table. Many would fill its first pages.
    start = 0 if fit.is_binary else len(chosen)

    def with_intercepts(values: list[Any], intercepts: list[Any]) -> list[Any]:
        return values[:start] + intercepts + values[start:]

    names = list(map(legible, fit.classes))
    terms = list(map(legible, fit.encoder.terms_at(positions)))
    listing = {
        "Class": with_intercepts([names[code] for code in codes], names),
        "Term": with_intercepts(terms, ["(intercept)"] * width),
        "Coefficient": with_intercepts(_rounded(fit.slopes.flat[chosen]), _rounded(fit.intercepts)),
        "Per SD": with_intercepts(_rounded(fit.effects.flat[chosen]), [None] * width),
    }
    if fit.is_binary:
        del listing["Class"]
    left_out = int(np.count_nonzero(fit.slopes) - np.count_nonzero(fit.slopes.flat[chosen]))
    sizes.flat[chosen] = 0
    zeros = sizes.size - len(chosen) - left_out
    return Coefficients(listing, len(chosen), left_out, zeros, float(sizes.max(initial=0)))


def list_class_terms(fit: FitRecord) -> Listing:
    listing: Listing = {"Class": list(map(legible, fit.classes))}
    for heading, sign, count in (("Towards", 1, 5), ("Away", -1, 3)):
        chosen = [largest(sign * own, count) for own in fit.effects]
        terms = iter(short_terms(fit, np.concatenate(chosen)))
        listing[heading] = [" · ".join(next(terms) for _ in own) for own in chosen]
    return listing


def list_class_scores(fit: FitRecord, held_out: Assessment) -> Listing:
    """The classes with the lowest recall come first."""
    scores = score_classes(held_out.confusion, len(fit.classes))
    order = np.argsort(scores.recall, kind="stable")
    return {
        "Class": [legible(fit.classes[code]) for code in order],
        "Weight" if fit.is_weighted else "Rows": _rounded(scores.support[order]),
        "Precision": _rounded(scores.precision[order].round(4)),
        "Recall": _rounded(scores.recall[order].round(4)),
    }


def commonest_confusions(held_out: Assessment, count: int = _MOST_CONFUSIONS) -> Floats:
    """Rows of the true class, the predicted class and the total."""
    truths, predicted, totals = held_out.confusion
    return held_out.confusion.T[largest(totals * (truths != predicted), count)]


def list_mistakes(mistakes: pl.DataFrame) -> list[dict[str, Any]]:
    """Each with its first `cells` as (column, text), and the number of `more`."""
    listed = []
    for mistake in mistakes.iter_rows(named=True):
        cells = list(mistake["cells"].items())
        quoted = [(name, _cell_text(cell)) for name, cell in cells[:_MOST_CELLS]]
        listed.append(mistake | {"cells": quoted, "more": len(cells) - len(quoted)})
    return listed


def _cell_text(cell: Any) -> str:
    if isinstance(cell, list):  # The pairs of a LIBSVM row.
        cell = " ".join(f"{pair['index']}:{pair['value']:g}" for pair in cell)
    text = "(empty)" if cell is None else str(cell)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _rounded(values: Floats) -> list[float | None]:
    """Half of the digits keep the page small. JSON has no NaN."""
    return [float(f"{value:.8g}") if value == value else None for value in values.tolist()]
