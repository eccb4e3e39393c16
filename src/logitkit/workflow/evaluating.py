"""A model's scores on labelled rows, as plain JSON values."""

from collections.abc import Sequence

import numpy as np

from logitkit.selection.assessment import MOST_ASSESSED, Predictions, score_classes, tally_confusion
from logitkit.selection.scoring import Scores, average, measure_fully
from logitkit.selection.summed import binned_rows, histogram_of
from logitkit.selection.thresholds import decide
from logitkit.workflow.summary import ClassEvaluation, Evaluation, finite, plain_scores

_FEWEST_RANKED_A_CLASS = 20


class Evaluator:
    """Takes any number of predictions in bounded memory, by scoring them in batches.

    Scores that rank all rows against each other are exact for one batch. For more, they come from
    a histogram if there are two classes, and otherwise from a random sample of each class.
    """

    def __init__(self, names: Sequence[str], threshold: float | None) -> None:
        self._names, self._threshold = names, threshold
        self.rows = 0
        self._waiting: list[Predictions] = []
        self._batches: list[tuple[Scores, float]] = []
        self._confusion = np.zeros((3, 0))
        self._sizes = np.zeros(len(names), np.int64)
        self._ranker = _Histogram() if len(names) == 2 else _ClassSample(len(names))

    def add(self, predictions: Predictions) -> None:
        if sum(each.linear.size for each in self._waiting) >= MOST_ASSESSED:
            self._ranker.add(self._score_batch())
        self._waiting.append(predictions)
        self.rows += len(predictions.labels)

    def result(self) -> Evaluation:
        last = self._score_batch()
        scores, shares = zip(*self._batches, strict=True)
        means = scores[0]
        if len(scores) > 1:
            self._ranker.add(last)
            ranked = measure_fully(*self._ranker.rows()).items()
            means = average(scores, shares)
            means |= {name: score for name, score in ranked if name.endswith(("auc", "precision"))}
        _, precisions, recalls = score_classes(self._confusion, len(self._names))
        classes = [
            ClassEvaluation(
                name=name, rows=size, precision=finite(precision), recall=finite(recall)
            )
            for name, size, precision, recall in zip(
                self._names,
                self._sizes.tolist(),
                precisions.tolist(),
                recalls.tolist(),
                strict=True,
            )
        ]
        return Evaluation(
            rows=self.rows, threshold=self._threshold, scores=plain_scores(means), classes=classes
        )

    def _score_batch(self) -> Predictions:
        linear, labels, weights = batch = _joined(self._waiting)
        self._waiting = []
        predicted = decide(linear, self._threshold)
        scores = measure_fully(*batch)
        scores["accuracy"] = float(np.average(predicted == labels, weights=weights))
        self._batches.append((scores, len(labels) if weights is None else weights.sum()))
        both = np.hstack([self._confusion, tally_confusion(labels, predicted, weights)])
        self._confusion = tally_confusion(both[0].astype(int), both[1].astype(int), both[2])
        self._sizes += np.bincount(labels, minlength=len(self._sizes))
        return batch


class _Histogram:
    def __init__(self) -> None:
        self._totals = np.zeros(1)

    def add(self, batch: Predictions) -> None:
        self._totals = self._totals + histogram_of(*batch)

    def rows(self) -> Predictions:
        return Predictions(*binned_rows(self._totals))


class _ClassSample:
    """The rows of each class that drew the lowest lots, weighted to stand for all of the class."""

    def __init__(self, class_count: int) -> None:
        self._most = max(MOST_ASSESSED // class_count**2, _FEWEST_RANKED_A_CLASS)
        self._random, self._lots = np.random.default_rng(0), np.empty(0)
        self._kept: list[Predictions] = []
        self._totals = np.zeros(class_count)

    def add(self, batch: Predictions) -> None:
        self._totals += np.bincount(batch.labels, batch.weights, len(self._totals))
        linear, labels, weights = _joined([*self._kept, batch])
        lots = np.append(self._lots, self._random.random(len(batch.labels)))
        order = np.argsort(labels + lots)
        places = np.arange(len(order)) - labels[order].searchsorted(labels[order])
        rows = order[places < self._most]
        self._kept = [
            Predictions(linear[rows], labels[rows], None if weights is None else weights[rows])
        ]
        self._lots = lots[rows]

    def rows(self) -> Predictions:
        ((linear, labels, weights),) = self._kept
        found = np.bincount(labels, weights, len(self._totals))
        factors = self._totals[labels] / found[labels]
        return Predictions(linear, labels, factors if weights is None else factors * weights)


def _joined(parts: list[Predictions]) -> Predictions:
    if len(parts) == 1:
        return parts[0]
    linear, labels = (np.concatenate([part[at] for part in parts]) for at in (0, 1))
    if all(part.weights is None for part in parts):
        return Predictions(linear, labels, None)
    weights = [
        np.ones(len(part.labels)) if part.weights is None else part.weights for part in parts
    ]
    return Predictions(linear, labels, np.concatenate(weights))
