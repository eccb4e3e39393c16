"""Whether the likelihood has a maximum and, where it has none, the limit that it approaches.

The data are separated when some direction raises the score of a row's own class against a rival
class, and lowers no such margin in any row. A small gradient proves nothing about that. What does
is a set of positive weights under which all margins add up to zero (Stiemke's theorem), and
Newton's step supplies one whenever it moves every margin by less than 1. Ordinary data therefore
cost one more pass, and linear programs see only the margins that a fit has left in doubt.
"""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.inference.dependence import find_dependence, smallest_pivot
from logitkit.inference.likelihood import Likelihood
from logitkit.inference.minimising import Minimum, newton

# Half of what the proof allows, and a pivot above which rounding cannot make up the other half.
_PROVING_STEP = 0.5
_TRUSTED_PIVOT = 1e-11
# A rival class less likely than this is in doubt. The last puts every margin in doubt.
_DOUBTS = (1e-7, 1e-4, 1e-2, np.inf)


@dataclass(frozen=True, eq=False)
class Separation:
    rows: Booleans
    """Those for which the limit rules out a class."""
    complete: bool
    terms: Integers
    """Terms that are enough to separate those rows."""
    flat: Floats
    """(places, directions): the directions along which the limit's likelihood is flat."""
    reached: Floats
    """Where the fit stopped on its way to infinity."""


def maximise(
    likelihood: Likelihood, start: Floats
) -> tuple[Likelihood, Minimum, Separation | None]:
    """The likelihood or its limit, the maximum of that, and the separation if there is any."""
    reached = newton(likelihood, start)
    if _proves_overlap(likelihood, reached):
        return likelihood, reached, None
    # SciPy's linear programming is slow to import, and seldom needed.
    from logitkit.inference.margins import Margins, find_separated, name_terms

    sample, layout = likelihood.sample, likelihood.layout
    rivals = sample.labels[:, None] != np.arange(sample.class_count)
    doubted, limit, minimum = np.zeros_like(rivals), likelihood, reached
    for doubt in _DOUBTS:
        doubted |= rivals & (limit.probabilities(minimum.spot.theta) < doubt)
        limit, minimum, flat = _limit(likelihood, doubted)
        if _proves_overlap(limit, minimum):
            break
    # The other margins are now known to overlap, so a separating direction leaves them as they are.
    runaway = reached.spot.theta[~np.isin(layout.free, limit.layout.free)]
    separated = find_separated(Margins(likelihood, flat, doubted), flat @ runaway)
    if not separated.any():
        return likelihood, reached, None
    if (separated != doubted).any():
        limit, minimum, flat = _limit(likelihood, separated)
    terms = name_terms(Margins(likelihood, flat, separated))
    places = np.zeros((layout.shape[0] * layout.shape[1], flat.shape[1]))
    places[layout.free] = flat
    complete = bool((separated == rivals).all())
    return (
        limit,
        minimum,
        Separation(np.asarray(separated.any(axis=1)), complete, terms, places, reached.spot.theta),
    )


def _proves_overlap(likelihood: Likelihood, minimum: Minimum) -> bool:
    if smallest_pivot(minimum.information) < _TRUSTED_PIVOT:
        return False
    changes = likelihood.score_changes(minimum.inverse @ minimum.spot.gradient)
    return bool(max(changes.max(), 0) - min(changes.min(), 0) < _PROVING_STEP)


def _limit(likelihood: Likelihood, impossible: Booleans) -> tuple[Likelihood, Minimum, Floats]:
    """The fit in which those classes are ruled out, and the directions that it cannot see."""
    terms = likelihood.layout.free_terms
    even = likelihood.ruling_out(impossible, keep_offsets=False)
    intercepts_first = np.argsort(terms < len(likelihood.layout.centre), kind="stable")
    dependence = find_dependence(even.information(np.zeros(len(terms))), intercepts_first)
    limit = likelihood.ruling_out(impossible).keeping(dependence.independent)
    return limit, newton(limit, limit.base_rates()), dependence.flat
