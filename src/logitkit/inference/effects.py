"""Average marginal effects: how a term moves each class's probability, over the rows.

With two classes only the modelled one is shown, since the other's effect is its negative.
"""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.inference.estimate import Estimate
from logitkit.inference.sample import Sample, Terms, add_pieces, pieces
from logitkit.problem.loss import probabilities


@dataclass(frozen=True, eq=False)
class Effects:
    values: Floats
    """(..., classes shown)"""
    jacobians: Floats
    """(..., classes shown, classes - 1, terms + 1)"""

    def __sub__(self, other: "Effects") -> "Effects":
        return Effects(self.values - other.values, self.jacobians - other.jacobians)


def slope_effects(estimate: Estimate, sample: Sample, terms: Integers) -> Effects:
    """The mean derivative of the probabilities by each of the given terms."""
    layout, shares = estimate.layout, _shares(sample)
    count, size = layout.shape
    shown = 1 if count == 1 else count + 1
    scores = _scores(estimate, sample.terms, sample.offsets)

    def add(run: slice) -> Floats:
        chances, gaps = _responses(scores[run])
        slopes = chances[:, :, None] * gaps * shares[run, None, None]
        # The derivative of each slope by each score.
        bends = gaps[..., None] * slopes[:, :, None, :]
        bends -= chances[:, :, None, None] * slopes[:, None, -count:, :]
        sums = sample.terms.take(run).sums(bends.reshape(len(bends), -1), layout.centre)
        return np.append(sums, slopes.sum(axis=0))

    totals = add_pieces(add, pieces(len(scores), 8 * shown * count**2))
    bends = totals[: -shown * count].reshape(size, shown, count, count)
    slopes = totals[-shown * count :].reshape(shown, count)
    coefficients = layout.places(estimate.theta)[:, terms]
    jacobians = np.einsum("ckls,lj->jksc", bends, coefficients, optimize=count > 1)
    jacobians[np.arange(len(terms)), :, :, terms] += slopes
    return Effects((slopes @ coefficients).T, jacobians)


def level_effects(estimate: Estimate, sample: Sample, terms: Integers) -> Effects:
    """The change in mean probability when every row moves from the reference to each level."""
    layout = estimate.layout
    parameters = layout.parameters(estimate.theta)
    without = np.where(np.isin(layout.free_terms, terms), 0.0, estimate.theta)
    scores = _scores(Estimate(layout, without, estimate.covariance), sample.terms, sample.offsets)
    cells = np.eye(len(terms) + 1, len(terms), -1) - layout.centre[terms]
    means = _means(estimate, sample.terms, scores, cells @ parameters[terms], _shares(sample))
    means.jacobians[..., terms] = means.jacobians[..., -1:] * cells[:, None, None, :]
    return Effects(means.values[1:] - means.values[0], means.jacobians[1:] - means.jacobians[0])


def mean_probabilities(
    estimate: Estimate, sample: Sample, terms: Terms, factors: Floats | float = 1.0
) -> Effects:
    """The mean of factor times probability, had the sample's rows these terms instead."""
    scores = _scores(estimate, terms, sample.offsets)
    unshifted = np.zeros((1, scores.shape[1]))
    return _means(estimate, terms, scores, unshifted, _shares(sample) * factors)


def _means(
    estimate: Estimate, terms: Terms, scores: Floats, shifts: Floats, shares: Floats
) -> Effects:
    """For each shift of the scores, the weighted sum of the probabilities."""
    count, size = estimate.layout.shape
    shown = 1 if count == 1 else count + 1

    def add(run: slice) -> Floats:
        rows = run.stop - run.start
        chances, gaps = _responses((scores[run, None] + shifts).reshape(-1, scores.shape[1]))
        weighted = chances.reshape(rows, -1) * shares[run, None]
        slopes = (weighted.reshape(-1, shown, 1) * gaps).reshape(rows, -1)
        return np.append(terms.take(run).sums(slopes, estimate.layout.centre), weighted.sum(axis=0))

    totals = add_pieces(add, pieces(len(scores), len(shifts) * shown * count))
    sums, values = np.split(totals, [-len(shifts) * shown])
    jacobians = np.moveaxis(sums.reshape(size, len(shifts), shown, count), 0, -1)
    return Effects(values.reshape(len(shifts), shown), jacobians)


def _responses(scores: Floats) -> tuple[Floats, Floats]:
    """The probabilities shown, and the derivatives of their logarithms by the free scores."""
    chances = probabilities(scores)
    if scores.shape[1] == 1:
        return chances[:, 1:], chances[:, :1, None]
    return chances, np.eye(scores.shape[1])[:, 1:] - chances[:, None, 1:]


def _scores(estimate: Estimate, terms: Terms, offsets: Floats | None) -> Floats:
    parameters = estimate.layout.parameters(estimate.theta)
    intercepts = parameters[-1] - estimate.layout.centre @ parameters[:-1]
    scores = terms.matrix.scores(parameters[:-1].T, intercepts)
    return scores if offsets is None else scores + offsets


def _shares(sample: Sample) -> Floats:
    shares: Floats = sample.row_weights / sample.row_weights.sum()
    return shares
