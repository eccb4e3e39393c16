"""What a fit is worth, in plain words."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logitkit.arrays import Floats
from logitkit.report.record import FitRecord
from logitkit.selection.assessment import score_classes
from logitkit.tables.table import count_of

# The held-out labels must be 20 times likelier under the model than under the base rate.
_CONVINCING = math.log(20)
# Shares of the base rate's log loss that the model saves.
_GRADES = ((0.5, "far better than"), (0.1, "clearly better than"), (0.005, "a little better than"))
# Shares of the gain in training that does not carry over to held-out rows.
_SLIGHT_OVERFIT, _CLEAR_OVERFIT = 0.05, 0.25


class Tile(NamedTuple):
    name: str
    value: str
    guessing: str


class Verdict(NamedTuple):
    headline: str
    findings: list[tuple[str, str]]
    """Each is a short answer and its grounds."""
    tiles: list[Tile]


def judge(fit: FitRecord) -> Verdict:
    loss, accuracy = (fit.scores[name] or 0.0 for name in ("log_loss", "accuracy"))
    guessing = _guessing(fit.class_shares, _judged_shares(fit))
    guess = f"always answering “{fit.classes[int(fit.class_shares.argmax())]}”"
    if fit.is_balanced:
        present = np.count_nonzero(_judged_shares(fit))
        guessing = {"log_loss": math.log(len(fit.classes)), "accuracy": 1 / present}
        guess = "always giving one answer"
    base = guessing["log_loss"]
    change = f"{abs(1 - loss / base):.0%} {'below' if loss <= base else 'above'}"
    rows = "training" if fit.held_out is None else "held-out"
    quality = (
        f"Its likeliest class is right for {_percent(accuracy)} of the {rows} rows, where "
        f"{guess} is right for {_percent(guessing['accuracy'])}. Its log loss, which judges "
        f"the probabilities, is {loss:.4f}: {change} the {base:.4f} of guessing."
    )
    if fit.is_balanced:
        quality += " Here every class counts equally, as it did in the fit."
    if fit.is_weighted:
        quality += " Rows count by their weights."
    if "offset" in fit.roles.values():
        quality += " The model has the help of its offset, and guessing does not."
    findings = [("How good.", quality), _rows(fit), _overfit(fit, loss, base), _convergence(fit)]
    if fit.threshold is not None:
        rule = f"It predicts “{fit.classes[1]}” from a probability of {fit.threshold:g} up."
        findings.append(("It has a threshold.", rule))
    return Verdict(_headline(fit, loss, base), findings, _tiles(fit))


def _headline(fit: FitRecord, loss: float, base: float) -> str:
    if fit.held_out is None:
        return "This model has not been tested: no rows were held out."
    gain = 1 - loss / base
    grade = next((words for least, words in _GRADES if gain >= least), None)
    if grade is None:
        grade = "worse than" if gain < -0.05 else "no better than"
    elif (base - loss) * fit.validation_rows < _CONVINCING:
        return (
            "There are too few held-out rows to tell this model from always guessing the base rate."
        )
    return f"On rows that it had not seen, this model is {grade} always guessing the base rate."


def _rows(fit: FitRecord) -> tuple[str, str]:
    if fit.held_out is None:
        return "On which rows.", "Those it was trained on, so expect it to do worse on new ones."
    grounds = f"{fit.validation}."
    if fit.validation_method != "file":
        how = grounds.replace(", then refitted", "; the model was then refitted")
        grounds = f"{count_of(fit.validation_rows, 'row')}, held out by {how}"
    if len(fit.path.Cs) > 1:
        grounds += " The same rows chose the penalty, so the scores are slightly optimistic."
    return "On which rows.", grounds


def _overfit(fit: FitRecord, loss: float, base: float) -> tuple[str, str]:
    if fit.held_out is None:
        return "Whether it overfits is unknown.", "That takes held-out rows."
    gap, gain = loss - fit.training_loss, base - fit.training_loss
    grounds = f"Log loss is {fit.training_loss:.4f} on training rows and {loss:.4f} on held-out."
    if gap <= max(_SLIGHT_OVERFIT * min(gain, loss), 0.01 * base):
        return "It does not overfit.", grounds
    if gap <= _CLEAR_OVERFIT * gain and loss <= 2 * fit.training_loss:
        return "It overfits slightly.", grounds
    return (
        "It overfits.",
        f"{grounds} The held-out scores already allow for that; more rows would probably help.",
    )


def _convergence(fit: FitRecord) -> tuple[str, str]:
    if fit.converged:
        return "The fit converged.", "The coefficients are the optimum for its penalty."
    return "The fit did not converge.", "The coefficients are not final; see the warning."


def _judged_shares(fit: FitRecord) -> Floats:
    if fit.held_out is None:
        return fit.class_shares
    support = score_classes(fit.held_out.confusion, len(fit.classes)).support
    shares: Floats = support / support.sum()
    return shares


def _guessing(trained: Floats, judged: Floats) -> dict[str, float]:
    """The scores of giving every row the probabilities `trained`, if classes occur as `judged`."""
    squares = 1 - 2 * judged @ trained + trained @ trained
    return {
        "log_loss": float(-judged @ np.log(trained)),
        "accuracy": float(judged[trained.argmax()]),
        "auc": 0.5,
        "average_precision": float(judged[1]) if len(judged) == 2 else 1 / sum(judged > 0),
        "brier": float(squares / 2 if len(judged) == 2 else squares),
    }


def _tiles(fit: FitRecord) -> list[Tile]:
    """Scores in the real mix of classes."""
    if fit.held_out is None:
        return []
    scores = {**fit.held_out.scores, **({} if fit.is_balanced else fit.scores)}
    guessing, tiles = _guessing(fit.class_shares, _judged_shares(fit)), []
    forms: list[tuple[str, str, Callable[[float], str]]] = [
        ("accuracy", "Accuracy", _percent),
        ("log_loss", "Log loss", "{:.4f}".format),
        ("auc", "AUC", "{:.3f}".format),
        ("average_precision", "Average precision", "{:.3f}".format),
        ("brier", "Brier score", "{:.4f}".format),
    ]
    for key, name, form in forms:
        value = scores.get(key, scores.get(f"macro_{key}"))
        if value is not None and not math.isnan(value):
            tiles.append(Tile(name, form(value), form(guessing[key])))
    return tiles


def _percent(share: float) -> str:
    """With rare events, the digits that matter come after a run of nines."""
    return f"{share:.{3 if 0.995 < share < 1 else 1}%}"
