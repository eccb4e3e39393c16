"""Coordinate ascent on the dual of a ridge fit: one sparse row at a time.

Each row has a belief about its class, and the slopes are C times the sum of the rows, each times
its weight and its label less its belief. A visit moves the belief to where it agrees with the
probabilities that the slopes will then give. For two classes, it is the chance of the wrong one.
"""

import math

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.elementary import exp_negative
from logitkit.kernels.loss import sigmoids
from logitkit.kernels.reductions import vector_dot, vector_sum
from logitkit.kernels.sparse import SparseParts, add_sparse_scores, add_sparse_sums, fetch_row
from logitkit.kernels.vectors import (
    LANES,
    highest,
    load,
    load_first,
    maximum,
    multiply_add,
    prefetch,
    repeat,
    subtract,
    total,
)

_MOST_STEPS = 50
# Newton's method on a sigmoid can cycle with steps in the log odds of over 2.1.
_LONGEST = 2.0
# Below this, a step's effect on the probabilities is taken to be linear.
_SHORT = 0.3
_AHEAD = 3
# Overshooting saves a quarter of the passes. Above one half, a visit still raises the dual.
_EASE = 0.7


@subroutine
def _agree_on_two(margin: float, stiffness: float, old: float) -> tuple[float, float]:
    """The new belief, and about how far the old one was from the margin's, as a divergence."""
    odds, apart = margin, 0.0
    for count in range(_MOST_STEPS):
        wrong, right, _ = sigmoids(odds)
        if not count:
            apart = (wrong - old) ** 2 / ((wrong + old) * (right + 1 - old) + 1e-300) * 2
        step = (margin + stiffness * (wrong - old) - odds) / (1 + stiffness * wrong * right)
        if not abs(step) > _SHORT:
            return wrong * (1 - right * step), apart
        odds += min(max(step, -_LONGEST), _LONGEST)
    return old, apart


@subroutine
def _agree_on_many(scores: Floats, stiffness: float, old: Floats, work: Floats) -> float:
    """Like `_agree_on_two`, with the new beliefs in work[0]. Spare classes score minus infinity."""
    chances, moves, steps, eases, terms = work[0], work[1], work[2], work[3], work[4]
    size, apart = len(scores), 0.0
    for label in range(size):
        moves[label] = 0.0
    for count in range(_MOST_STEPS):
        _, largest = _extremes(scores)
        for label in range(size):
            chances[label] = exp_negative(scores[label] - largest)
        scale = 1 / vector_sum(chances)
        for label in range(size):
            chance = chances[label] = chances[label] * scale
            excess = chance - old[label]
            eases[label] = 1 / (1 + stiffness * chance)
            steps[label] = (-stiffness * excess - moves[label]) * eases[label]
            terms[label] = excess * excess / (chance + old[label] + 1e-300)
        if not count:
            apart = vector_sum(terms)
        level = vector_dot(chances, steps) / vector_dot(chances, eases)
        for label in range(size):
            steps[label] -= level * eases[label]
        least, most = _extremes(steps)
        if not most - least > 2 * _SHORT:
            for label in range(size):
                chances[label] *= 1 + steps[label]
            return apart
        length = min(_LONGEST / (most - least), 1.0)
        for label in range(size):
            moves[label] += length * steps[label]
            scores[label] += length * steps[label]
    for label in range(size):
        chances[label] = old[label]
    return apart


@subroutine
def _extremes(values: Floats) -> tuple[float, float]:
    above = below = repeat(-math.inf)
    for at in range(0, len(values), LANES):
        lanes = load(values, at)
        above, below = maximum(above, lanes), maximum(below, subtract(repeat(0.0), lanes))
    return -highest(below), highest(above)


@kernel
def fill_squared_lengths(sparse: SparseParts, rows: Array, lengths: Floats) -> None:
    values, _, starts = sparse
    for row in range(len(rows)):
        start, stop = np.intp(starts[rows[row]]), np.intp(starts[rows[row] + 1])
        sums = repeat(0.0)
        for entry in range(start, stop, LANES):
            lanes = load_first(values, entry, stop - entry)
            sums = multiply_add(lanes, lanes, sums)
        lengths[row] = total(sums)


@kernel
def visit_rows(
    sparse: SparseParts,
    order: Array,
    facts: Floats,
    beliefs: Floats,
    strengths: tuple[float, float],
    slopes: Array,
    intercepts: Floats,
    imbalances: Floats,
    row: Array,
    scores: Floats,
    work: Floats,
) -> tuple[float, float]:
    """Returns an estimate of the duality gap, and the summed belief in wrong classes.

    `facts` has each row's number, label, weight and squared length. `strengths` are C, and
    how far the intercepts give way to `imbalances`. `row` and `scores` are scratch for one row,
    and `work` has five lines of it.
    """
    C, give = strengths
    gap, errors, last = 0.0, 0.0, len(order) - 1
    for position in range(len(order)):
        later = order[min(position + 3 * _AHEAD, last)]
        prefetch(facts, later * facts.shape[1])
        prefetch(sparse[2], np.intp(facts[order[min(position + 2 * _AHEAD, last)], 0]))
        at = order[position]
        row[0], label, weight = facts[at, 0], np.intp(facts[at, 1]), facts[at, 2]
        stiffness = _EASE * weight * (C * facts[at, 3] + give)
        if slopes.ndim == 1:
            scores[0] = intercepts[0] + give * imbalances[0]
        else:
            for other in range(len(intercepts)):
                scores[0, other] = intercepts[other] + give * imbalances[other]
        add_sparse_scores(sparse, 0, row, 1, slopes, scores)
        soon = order[min(position + _AHEAD, last)]
        fetch_row(sparse, np.intp(facts[soon, 0]))
        if slopes.ndim == 1:
            prefetch(beliefs, later)
            sign, old = 2.0 * label - 1.0, beliefs[at]
            beliefs[at], apart = _agree_on_two(sign * scores[0], stiffness, old)
            change = weight * sign * (beliefs[at] - old)
            scores[0] = C * change
            imbalances[0] += change
            errors += weight * beliefs[at]
        else:
            own = beliefs[at]
            for other in range(0, len(own), LANES):
                prefetch(beliefs, soon * len(own) + other)
            apart = _agree_on_many(scores[0], stiffness, own, work)
            for other in range(len(own)):
                change = weight * (own[other] - work[0, other])
                own[other], scores[0, other] = work[0, other], C * change
                imbalances[other] += change
            errors += weight * (1 - own[label])
        gap += weight * apart
        add_sparse_sums(sparse, 0, row, 1, False, scores, slopes)
    return gap, errors
