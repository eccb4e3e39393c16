"""Weighted log loss, accuracy and area under the ROC curve."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.problem.loss import log_probabilities, most_likely

Scores: TypeAlias = dict[str, float]


def measure(linear: Floats, labels: Integers, weights: Floats | None = None) -> Scores:
    """Score a model's linear predictors, one column for two classes or one for each of more.

    Only two classes have an `auc`, and it is NaN if one of them is absent.
    """
    losses = -log_probabilities(linear)[np.arange(len(labels)), labels]
    scores = {
        "log_loss": float(np.average(losses, weights=weights)),
        "accuracy": float(np.average(most_likely(linear) == labels, weights=weights)),
    }
    if linear.shape[1] == 1:
        scores["auc"] = _area_under_curve(linear[:, 0], labels, weights)
    return scores


def average(folds: Sequence[Scores], weights: Sequence[float]) -> Scores:
    """Each score's weighted mean over the folds where it is defined."""
    means = {}
    for name in folds[0]:
        values = np.array([fold[name] for fold in folds])
        shares = np.where(np.isnan(values), 0, weights)
        means[name] = float(np.nansum(values * shares) / shares.sum()) if shares.any() else np.nan
    return means


def _area_under_curve(linear: Floats, labels: Integers, weights: Floats | None) -> float:
    """The chance that a positive row outranks a negative one, a tie counting as a half."""

    def ranked(label: int) -> tuple[Floats, Floats]:
        rows = np.flatnonzero(labels == label)
        values = linear[rows]
        if weights is None:
            return np.sort(values), np.ones(len(rows))  # Several times quicker than argsort.
        order = np.argsort(values)
        return values[order], weights[rows[order]]

    (negatives, negative_weights), (positives, positive_weights) = ranked(0), ranked(1)
    pairs = negative_weights.sum() * positive_weights.sum()
    if pairs == 0:
        return np.nan
    beneath = np.concatenate([[0], np.cumsum(negative_weights)])
    beaten = beneath[np.searchsorted(negatives, positives, "left")]
    beaten_or_tied = beneath[np.searchsorted(negatives, positives, "right")]
    return float((positive_weights * (beaten + beaten_or_tied)).sum() / (2 * pairs))
