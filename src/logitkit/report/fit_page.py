"""The report on a fit."""

from typing import Any

import numpy as np

from logitkit.report import figures, listings
from logitkit.report.page import render
from logitkit.report.record import FitRecord
from logitkit.report.verdict import judge
from logitkit.selection.assessment import Assessment


def fit_page(fit: FitRecord) -> str:
    return render(
        "fit.html",
        fit=fit,
        verdict=judge(fit),
        columns=listings.list_columns(fit),
        path=figures.path_figures(fit),
        bars=figures.term_figures(fit),
        class_terms=None if fit.is_binary else listings.list_class_terms(fit),
        coefficients=listings.list_coefficients(fit),
        held_out=fit.held_out and _held_out(fit, fit.held_out),
        mistakes=None if fit.mistakes is None else listings.list_mistakes(fit.mistakes),
    )


def _held_out(fit: FitRecord, held_out: Assessment) -> dict[str, Any]:
    parts = {"rows": held_out.rows, "figures": figures.held_out_figures(fit, held_out)}
    if fit.is_binary:
        # The slider leaves out the first cut, which is 0.
        start = 1 + int(np.abs(held_out.cuts[1:] - (fit.threshold or 0.5)).argmin())
        slider = {"cuts": held_out.cuts.tolist(), "flagged": held_out.flagged.tolist()}
        return parts | {"slider": slider, "start": start}
    confusions = [
        (fit.classes[int(truth)], fit.classes[int(predicted)], total)
        for truth, predicted, total in listings.commonest_confusions(held_out)
    ]
    return parts | {
        "is_cropped": len(fit.classes) > figures.MOST_CONFUSED_CLASSES,
        "confusions": confusions,
        "classes": listings.list_class_scores(fit, held_out),
    }
