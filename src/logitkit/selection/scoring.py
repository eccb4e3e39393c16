"""Weighted scores of predictions."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.problem.loss import log_probabilities, most_likely, probabilities

Scores: TypeAlias = dict[str, float]

_CACHED_NUMBERS = 1 << 14


def measure(linear: Floats, labels: Integers, weights: Floats | None = None) -> Scores:
    """Score a model's linear predictors, one column for two classes or one for each of more.

    Only two classes have an `auc`, and it is NaN if one of them is absent.
    """
    scores = loss_and_accuracy(linear, labels, weights)
    if linear.shape[1] == 1:
        scores["auc"] = _Ranking(linear[:, 0], labels == 1, weights).area_under_curve()
    return scores


def measure_fully(linear: Floats, labels: Integers, weights: Floats | None = None) -> Scores:
    """As `measure`, with average precision and the Brier score.

    With over two classes, each class that has rows is ranked against the rest and they count alike.
    """
    scores, chances = loss_and_accuracy(linear, labels, weights), probabilities(linear)
    if linear.shape[1] == 1:
        ranking = _Ranking(linear[:, 0], labels == 1, weights)
        scores["auc"] = ranking.area_under_curve()
        scores["average_precision"] = ranking.average_precision()
        errors = (chances[:, 1] - labels) ** 2
    else:
        present = np.flatnonzero(np.bincount(labels, weights))
        rankings = (_Ranking(chances[:, code], labels == code, weights) for code in present)
        each = [(ranking.area_under_curve(), ranking.average_precision()) for ranking in rankings]
        scores["macro_auc"], scores["macro_average_precision"] = np.mean(each, axis=0).tolist()
        chances[np.arange(len(labels)), labels] -= 1
        errors = np.einsum("ij,ij->i", chances, chances)
    return scores | {"brier": float(np.average(errors, weights=weights))}


def average(folds: Sequence[Scores], weights: Sequence[float]) -> Scores:
    """Each score's weighted mean over the folds where it is defined."""
    means = {}
    for name in folds[0]:
        values = np.array([fold[name] for fold in folds])
        shares = np.where(np.isnan(values), 0, weights)
        means[name] = float(np.nansum(values * shares) / shares.sum()) if shares.any() else np.nan
    return means


def loss_and_accuracy(linear: Floats, labels: Integers, weights: Floats | None) -> Scores:
    accuracy = np.average(most_likely(linear) == labels, weights=weights)
    return {"log_loss": mean_loss(linear, labels, weights), "accuracy": float(accuracy)}


def mean_loss(linear: Floats, labels: Integers, weights: Floats | None) -> float:
    total = 0.0
    # In runs that stay in the processor's cache.
    step = _CACHED_NUMBERS // linear.shape[1] + 1
    for run in (slice(start, start + step) for start in range(0, len(labels), step)):
        own = labels[run]
        if linear.shape[1] == 1:
            # Several times quicker than logaddexp, which NumPy does not vectorise.
            against = linear[run, 0] * (1 - 2.0 * own)
            losses = np.log1p(np.exp(-np.abs(against))) + np.maximum(against, 0)
        else:
            losses = -log_probabilities(linear[run])[np.arange(len(own)), own]
        total += (losses if weights is None else losses * weights[run]).sum()
    return float(total / (len(labels) if weights is None else weights.sum()))


class _Ranking:
    """Where each positive row stands among the negative ones."""

    def __init__(self, values: Floats, is_positive: Booleans, weights: Floats | None) -> None:
        def ranked(chosen: Booleans) -> tuple[Floats, Floats]:
            rows = np.flatnonzero(chosen)
            own = values[rows]
            if weights is None:
                return np.sort(own), np.ones(len(rows))  # Several times quicker than argsort.
            order = np.argsort(own)
            return own[order], weights[rows[order]]

        self._negatives, negative_weights = ranked(~is_positive)
        self._positives, self._weights = ranked(is_positive)
        self._beneath = np.concatenate([[0], np.cumsum(negative_weights)])
        self._beaten = self._beneath[np.searchsorted(self._negatives, self._positives, "left")]

    def area_under_curve(self) -> float:
        """The chance that a positive row outranks a negative one, a tie counting as a half."""
        pairs = self._beneath[-1] * self._weights.sum()
        if pairs == 0:
            return np.nan
        beaten_or_tied = self._beneath[np.searchsorted(self._negatives, self._positives, "right")]
        return float((self._weights * (self._beaten + beaten_or_tied)).sum() / (2 * pairs))

    def average_precision(self) -> float:
        """The mean, over the positive rows, of the precision from that row's value up."""
        if not self._weights.any():
            return np.nan
        caught = np.cumsum(self._weights[::-1])[::-1]
        caught = caught[np.searchsorted(self._positives, self._positives, "left")]
        flagged = caught + self._beneath[-1] - self._beaten
        precisions = caught / np.where(flagged > 0, flagged, 1)
        return float(np.average(precisions, weights=self._weights))
