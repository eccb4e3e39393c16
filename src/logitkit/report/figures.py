"""The pictures of a fit's page."""

import numpy as np
from matplotlib.axes import Axes

from logitkit.arrays import Floats
from logitkit.plots import curves
from logitkit.plots.confusion import confusion_matrix
from logitkit.plots.names import shortened
from logitkit.plots.paths import coefficient_path, validation_curve
from logitkit.plots.terms import strongest_terms
from logitkit.report.escaping import legible
from logitkit.report.listings import commonest_confusions, short_terms
from logitkit.report.pictures import Picture, picture
from logitkit.report.record import FitRecord
from logitkit.selection.assessment import Assessment
from logitkit.selection.ranking import both_ends

MOST_CONFUSED_CLASSES = 16
_EFFECT = "coefficient per SD"
_MOST_CHARTED_CLASSES = 6
_NAMED_LINES = 10


def path_figures(fit: FitRecord) -> dict[str, Picture]:
    path, trace = fit.path, fit.trace
    if len(path.Cs) < 2:
        return {}
    losses = {"training": path.training, "validation": path.validation}
    figures = {
        "losses": picture(
            lambda ax: validation_curve(path.Cs, losses, score_name="log loss", chosen=fit.C, ax=ax)
        )
    }
    if trace is None or not trace.effects.any():
        return figures
    codes, positions = np.divmod(trace.positions, fit.slopes.shape[1])
    names = [shortened(term, 22) for term in short_terms(fit, positions)]
    if 2 < len(fit.classes) <= _MOST_CHARTED_CLASSES:
        classes = (shortened(legible(fit.classes[code]), 10) for code in codes)
        names = [f"{shortened(term, 15)} → {to}" for term, to in zip(names, classes, strict=True)]

    def draw(ax: Axes) -> None:
        coefficient_path(trace.Cs, trace.effects, names, top=_NAMED_LINES, chosen=fit.C, ax=ax)
        ax.set_ylabel(_EFFECT)

    return figures | {"coefficients": picture(draw)}


def term_figures(fit: FitRecord) -> list[tuple[str, Picture]]:
    """For two classes, the terms towards each. For a few, each class's terms both ways."""

    reach = 1.05 * np.abs(fit.effects).max(initial=0)

    def bars(effects: Floats, count: int) -> Picture:
        chosen = both_ends(effects, count)
        own, names = effects[chosen], short_terms(fit, chosen)

        def draw(ax: Axes) -> None:
            strongest_terms(own, names, top=count, effect_name=_EFFECT, ax=ax)
            # One scale for all the pictures, and the strongest term on top.
            ax.set_xlim(-reach * (own[-1] < 0), reach * (own[0] > 0))
            if own[0] < 0:
                ax.invert_yaxis()

        return picture(draw, height=0.8 + 0.23 * len(chosen))

    if fit.is_binary:
        [effects], sides = fit.effects, (np.maximum, np.minimum)
        each = zip(fit.classes[::-1], (side(effects, 0) for side in sides), strict=True)
        return [(name, bars(own, 15)) for name, own in each if own.any()]
    if len(fit.classes) > _MOST_CHARTED_CLASSES:
        return []
    each = zip(fit.classes, fit.effects, strict=True)
    return [(name, bars(own, 6)) for name, own in each if own.any()]


def held_out_figures(fit: FitRecord, held_out: Assessment) -> dict[str, Picture]:
    predicted, observed, sizes = held_out.calibration
    figures = {
        "calibration": picture(
            lambda ax: curves.calibration_curve(predicted, observed, sizes, ax=ax)
        )
    }
    false, true = held_out.flagged
    if false[0] and true[0]:
        rates = np.append(false / false[0], 0), np.append(true / true[0], 0)
        figures["roc"] = picture(lambda ax: curves.roc_curve(*rates, ax=ax))
        base_rate, some = true[0] / (true[0] + false[0]), true > 0
        recalls, precisions = true[some] / true[0], true[some] / (true + false)[some]
        figures["precision"] = picture(
            lambda ax: curves.precision_recall_curve(recalls, precisions, base_rate, ax=ax)
        )
    if not fit.is_binary and (confusion := _confusion(fit, held_out)):
        figures["confusion"] = confusion
    return figures


def _confusion(fit: FitRecord, held_out: Assessment) -> Picture | None:
    """Of all classes, or of the most confused, with those that are mixed up side by side."""
    codes = list(range(len(fit.classes)))
    if len(codes) > MOST_CONFUSED_CLASSES:
        pairs = commonest_confusions(held_out, 4 * MOST_CONFUSED_CLASSES)[:, :2]
        codes = list(dict.fromkeys(pairs.astype(int).ravel().tolist()))[:MOST_CONFUSED_CLASSES]
    if not codes:
        return None
    places = np.full(len(fit.classes), -1)
    places[codes] = range(len(codes))
    rows, columns = places[held_out.confusion[:2].astype(int)]
    inside = (rows >= 0) & (columns >= 0)
    totals = np.zeros((len(codes), len(codes)))
    totals[rows[inside], columns[inside]] = held_out.confusion[2, inside]
    names = [legible(fit.classes[code]) for code in codes]
    room = 0.075 * min(max(map(len, names)), 34)
    width, height = 0.6 + room + 0.38 * len(codes), 0.6 + 0.7 * room + 0.3 * len(codes)
    return picture(
        lambda ax: confusion_matrix(totals, names, ax=ax), max(width, 5), max(height, 3.7)
    )
