"""The log loss and its derivatives, from scores. It never sees X.

Scores have one dimension for two classes and are (rows, padded classes) for the softmax. numba
settles each test of `ndim` when it compiles, so a fit pays only for the branch it uses.
"""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import inlined, kernel, subroutine
from logitkit.kernels.elementary import exp_negative, log_one_plus, log_one_plus_any
from logitkit.kernels.vectors import (
    LANES,
    add,
    load_first,
    multiply,
    repeat,
    store,
    subtract,
    total,
)


def class_shape(width: int) -> tuple[int, ...]:
    """The shape of one row's scores."""
    return () if width == 1 else (-(-width // LANES) * LANES,)


@inlined
def sigmoids(score: float) -> tuple[float, float, float]:
    """The probabilities against and for, each to full relative precision, and the lesser odds."""
    odds = exp_negative(-abs(score))
    larger = 1.0 / (1.0 + odds)
    smaller = odds * larger
    return smaller if score >= 0 else larger, larger if score >= 0 else smaller, odds


@subroutine
def _exponentiate(scores: Floats, count: int, classes: int, powers: Floats) -> None:
    """Subtract each row's largest score in place, and put exp of the results in `powers`."""
    for row in range(count):
        largest = scores[row, 0]
        for label in range(1, classes):
            largest = max(largest, scores[row, label])
        for label in range(classes):
            scores[row, label] -= largest
    flat_scores, flat_powers = scores.flat, powers.flat
    for position in range(count * scores.shape[1]):
        flat_powers[position] = exp_negative(flat_scores[position])


@subroutine
def loss_terms(
    scores: Floats,
    labels: Array,
    weights: Floats,
    count: int,
    classes: int,
    losses: Floats,
    residuals: Floats,
    curvatures: Floats,
) -> None:
    """The weighted loss of the first `count` rows, with its two derivatives by each score.

    Softmax scores are overwritten.
    """
    if scores.ndim == 1:
        for row in range(count):
            sign = 2.0 * labels[row] - 1.0
            margin = sign * scores[row]
            wrong, right, odds = sigmoids(margin)
            losses[row] = weights[row] * (log_one_plus(odds) - (0.0 if margin > 0 else margin))
            residuals[row] = -weights[row] * sign * wrong
            curvatures[row] = weights[row] * wrong * right
    else:
        _exponentiate(scores, count, classes, residuals)
        # The other classes are summed apart, since 1 - p has no digits left near separation.
        for row in range(count):
            own = np.uintp(labels[row])
            losses[row], residuals[row, own] = residuals[row, own], 0.0
        for row in range(count):
            own, weight, own_power = np.uintp(labels[row]), weights[row], losses[row]
            start, sums = row * scores.shape[1], repeat(0.0)
            for label in range(0, classes, LANES):
                sums = add(sums, load_first(residuals, start + label, classes - label))
            others = total(sums)
            share = 1.0 / (own_power + others)
            for label in range(0, classes, LANES):
                powers = load_first(residuals, start + label, classes - label)
                chances = multiply(powers, repeat(share))
                errors = multiply(chances, repeat(weight))
                store(residuals, start + label, errors)
                store(curvatures, start + label, subtract(errors, multiply(errors, chances)))
            residuals[row, own] = -weight * others * share
            curvatures[row, own] = weight * others * share * own_power * share
            losses[row] = others + (own_power - 1.0)
        for row in range(count):
            losses[row] = log_one_plus_any(losses[row])
        for row in range(count):
            losses[row] = weights[row] * (losses[row] - scores[row, np.uintp(labels[row])])


@kernel
def fill_probabilities(scores: Floats, probabilities: Floats) -> None:
    """Each class's probability. Softmax scores are overwritten."""
    if scores.ndim == 1:
        flat = probabilities.flat
        for row in range(len(scores)):
            flat[2 * row], flat[2 * row + 1], _ = sigmoids(scores[row])
    else:
        rows, classes = scores.shape
        _exponentiate(scores, rows, classes, probabilities)
        for row in range(rows):
            powers = 0.0
            for label in range(classes):
                powers += probabilities[row, label]
            for label in range(classes):
                probabilities[row, label] /= powers
