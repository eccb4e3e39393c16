"""Covariances that do not trust the model's variance: robust, and robust within clusters."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from logitkit.arrays import Floats, Integers
from logitkit.inference.likelihood import Likelihood
from logitkit.inference.minimising import Minimum
from logitkit.inference.sample import add_pieces, pieces


@dataclass(frozen=True, eq=False)
class Units:
    """The groups of rows that are independent of each other."""

    codes: Integers
    """Each row's unit, from 0."""
    repeats: Floats
    """For each unit, how many like it were seen. Its rows' weights include this number."""
    correction: float = 1.0


def cluster_units(codes: Integers, observations: float, parameters: int) -> Units:
    """With the small-sample correction G / (G - 1) * (N - 1) / (N - k)."""
    count = int(codes.max()) + 1
    correction = count / (count - 1) * (observations - 1) / max(observations - parameters, 1)
    return Units(codes, np.ones(count), correction)


def sandwich(likelihood: Likelihood, best: Minimum, units: Units) -> Floats:
    sample, layout = likelihood.sample, likelihood.layout
    residuals = likelihood.probabilities(best.spot.theta)[:, 1:]
    residuals -= sample.labels[:, None] == np.arange(1, sample.class_count)
    residuals *= (sample.row_weights / np.sqrt(units.repeats)[units.codes])[:, None]
    order = np.argsort(units.codes, kind="stable")
    starts = np.searchsorted(units.codes[order], np.arange(len(units.repeats) + 1))
    width = layout.shape[0] * layout.shape[1]

    def unit_scores(first: int, last: int) -> Floats:
        totals = np.zeros((last - first, *layout.shape))
        own = order[starts[first] : starts[last]]
        for rows in (own[run] for run in pieces(len(own), width)):
            cells = sample.terms.take(rows).centred(layout.centre)
            shape, columns = (last - first, len(rows)), np.arange(len(rows) + 1)
            for label, values in enumerate(residuals[rows].T):
                adder = sparse.csc_array((values, units.codes[rows] - first, columns), shape)
                totals[:, label] += adder @ cells
        return totals.reshape(last - first, width)

    def add(run: slice) -> Floats:
        # A unit belongs to the piece in which it starts.
        scores = unit_scores(*np.searchsorted(starts, [run.start, run.stop]))
        return scores.T @ scores

    meat = add_pieces(add, pieces(len(order), width))[np.ix_(layout.free, layout.free)]
    covariance: Floats = units.correction * best.inverse @ meat @ best.inverse
    return covariance
