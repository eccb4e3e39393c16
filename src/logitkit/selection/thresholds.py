"""Choose the probability from which the modelled class is predicted."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.errors import InputError
from logitkit.problem.loss import most_likely, probabilities
from logitkit.selection.assessment import Assessment

_MAXIMISED = ("f1", "accuracy", "balanced")
_REACHED = ("precision", "recall")


@dataclass(frozen=True)
class Goal:
    measure: str
    level: float | None = None
    """What `measure` must reach, or None to maximise it."""


def decide(linear: Floats, threshold: float | None) -> Integers:
    """The code of each row's predicted class."""
    if threshold is None:
        return most_likely(linear)
    return (probabilities(linear)[:, 1] >= threshold).astype(np.intp)


def read_goal(wanted: float | str) -> Goal | float:
    """A threshold itself, or a goal such as "f1" or "recall=0.9"."""
    measure, _, level = str(wanted).lower().replace(" ", "").rpartition("=")
    if not measure and level in _MAXIMISED:
        return Goal(level)
    try:
        number = float(level)
    except ValueError:
        number = np.nan
    if not measure and 0 < number < 1:
        return float(wanted) if isinstance(wanted, Real) else number
    if measure in _REACHED and 0 < number <= 1:
        return Goal(measure, number)
    raise InputError(
        f"--threshold must be a probability between 0 and 1, {', '.join(_MAXIMISED)}, or a level "
        f"to reach such as precision=0.9 or recall=0.9, not {wanted!r}."
    )


def choose_threshold(goal: Goal, held_out: Assessment | None) -> float:
    if held_out is None:
        raise InputError("The model was fitted without held-out rows. Give a probability instead.")
    negatives, positives = held_out.flagged[:, 0]
    if not (negatives and positives):
        raise InputError("The held-out rows are all of one class, so no threshold can be chosen.")
    inside = (held_out.cuts > 0) & (held_out.cuts < 1)
    cuts, (false, true) = held_out.cuts[inside], held_out.flagged[:, inside]
    measures = {
        "f1": 2 * true / (true + false + positives),
        "accuracy": true - false,
        "balanced": true / positives - false / negatives,
        "precision": true / np.where(true > 0, true + false, 1),
        "recall": true / positives,
    }
    merits = measures[goal.measure]
    if goal.level is not None:
        reached = merits >= goal.level - 1e-12
        if not reached.any():
            raise InputError(
                f"No threshold reaches a {goal.measure} of {goal.level:g} on the held-out rows; "
                f"the best is {merits.max():.4f}. Ask for less."
            )
        # The most positives caught, or the fewest false alarms; then the better of the other.
        first, second = (true, -false) if goal.measure == "precision" else (-false, true)
        reached &= first == first[reached].max()
        merits = np.where(reached, second, -np.inf)
    # The middle of a run of equally good cuts is the furthest from the rows on either side.
    best = cuts[merits == merits.max()]
    return float(best[len(best) // 2])
