"""What a model shows of itself in a notebook: no script, no picture and no style sheet."""

import numpy as np

from logitkit.report.page import render
from logitkit.report.record import FitRecord
from logitkit.report.verdict import judge
from logitkit.selection.ranking import largest

_MOST_TERMS = 10


def notebook_card(fit: FitRecord) -> str:
    chosen = largest(np.abs(fit.effects).ravel(), _MOST_TERMS)
    codes, positions = np.divmod(chosen, fit.slopes.shape[1])
    terms = zip(
        fit.encoder.terms_at(positions),
        [fit.classes[1 if fit.is_binary else code] for code in codes],
        fit.slopes.flat[chosen],
        fit.effects.flat[chosen],
        strict=True,
    )
    return render("notebook.html", fit=fit, verdict=judge(fit), terms=list(terms))
