"""scikit-learn's scorers as judges of a search."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import metrics
from sklearn.utils import _safe_indexing, column_or_1d

from logitkit.arrays import Array, Floats
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.data.matrix import listed
from logitkit.errors import InputError
from logitkit.estimators.linear import LinearClassifier
from logitkit.selection.scoring import Scores, mean_loss, measure
from logitkit.selection.search import Judge, standard_scores
from logitkit.solvers.fitter import Solution

# A search minimises, so its criterion is the score with its sign turned.
CRITERION = "loss"
# Scores of our own, which take a fraction of the time and can be summed over partitions.
_OURS = {"neg_log_loss": ("log_loss", 1), "accuracy": ("accuracy", -1), "roc_auc": ("auc", -1)}
# These must be told the classes, or they refuse rows that lack one. True if higher is better.
_NEEDING_CLASSES = {
    "neg_log_loss": (metrics.log_loss, False),
    "neg_brier_score": (metrics.brier_score_loss, False),
    "d2_log_loss_score": (metrics.d2_log_loss_score, True),
}
# What `make_scorer` returns. It asks a model only for predictions.
_MetricScorer = type(metrics.get_scorer("accuracy"))


def score_fitted(estimator: Any, X: Any, y: Any, sample_weight: Any) -> float:
    """The estimator's `scoring` on other rows."""
    scoring, known = _scoring(estimator), estimator.classes_
    weights = {} if sample_weight is None else {"sample_weight": sample_weight}
    if (classes := _labels_for(scoring, known)) is not known:
        y = column_or_1d(y)
        # A label that the model has never seen gets a code of its own.
        y = np.where(np.isin(y, known), np.searchsorted(known, y), len(known))
        estimator = copy(estimator)
        estimator.classes_ = classes
    return float(_scorer(scoring, classes)(estimator, X, y, **weights))


def judge_by_scoring(
    estimator: Any, X: Any, dataset: Dataset, predict: Callable[[Solution], Floats | None] | None
) -> Judge:
    """The estimator must know its classes. `predict` stands in for a fit's own scores."""
    scoring = _scoring(estimator)
    classes = _labels_for(scoring, estimator.classes_)
    scorer = _scorer(scoring, classes)
    if scoring == "roc_auc" and dataset.class_count > 2:
        raise InputError("scoring='roc_auc' is for two classes. Use 'roc_auc_ovr'.")
    if not isinstance(dataset, MemoryDataset):
        if scoring not in list(_OURS):
            raise InputError(f"On Dask, scoring must be one of {list(_OURS)}, not {scoring!r}.")
    elif not isinstance(scorer, _MetricScorer):
        if predict is not None or dataset.block.offsets is not None:
            raise InputError(
                "A scoring function predicts from X alone, so it cannot serve with an offset or "
                "with cv='loo'. Give a scorer's name, such as 'roc_auc', or use make_scorer."
            )
        if sparse.issparse(X) and X.format not in ("csr", "csc"):
            X = X.tocsr()  # Not every format can be indexed by rows.
        return Judge(_ByFunction(scorer, estimator, X), CRITERION, scores_training=False)
    name = scoring if isinstance(scoring, str) else ""
    return Judge(_ByMetric(scorer, name, classes, predict), CRITERION, scores_training=False)


def _scoring(estimator: Any) -> Any:
    return "neg_log_loss" if estimator.scoring is None else estimator.scoring


def _labels_for(scoring: Any, classes: Array) -> Array:
    """Scorers such as "f1" look for the label 1. Without it, the last of two classes is meant."""
    is_lost = isinstance(scoring, str) and len(classes) == 2 and 1 not in classes.tolist()
    return np.arange(2) if is_lost else classes


def _scorer(scoring: Any, classes: Array) -> Any:
    if callable(scoring):
        return scoring
    if not (isinstance(scoring, str) and scoring in metrics.get_scorer_names()):
        raise InputError(
            "scoring must be a scorer, or one of sklearn.metrics.get_scorer_names(), "
            f"not {scoring!r}."
        )
    if scoring not in _NEEDING_CLASSES:
        return metrics.get_scorer(scoring)
    metric, rises = _NEEDING_CLASSES[scoring]
    return metrics.make_scorer(
        metric, response_method="predict_proba", greater_is_better=rises, labels=classes
    )


class _Scored(LinearClassifier):
    """A classifier whose input is its own scores, so that a scorer needs no copy of X."""

    def __init__(self, classes_: Array) -> None:
        self.classes_, self.n_jobs = classes_, None

    def _scores(self, X: Any, offset: Any) -> Floats:
        return np.asarray(X)


@dataclass(frozen=True)
class _ByMetric:
    scorer: Any
    name: str
    classes: Array
    predict: Callable[[Solution], Floats | None] | None

    def __call__(self, dataset: Dataset, solution: Solution) -> Scores:
        own, sign = _OURS.get(self.name, ("", 0))
        if not isinstance(dataset, MemoryDataset):
            return {CRITERION: sign * standard_scores(dataset, solution)[own]}
        if self.predict is None:
            linear = dataset.scores(solution.coefficients, solution.intercepts)
        elif (predicted := self.predict(solution)) is None:
            return {CRITERION: np.nan}
        else:
            linear = predicted
        if own == "log_loss":
            return {CRITERION: mean_loss(linear, dataset.labels, dataset.weights)}
        if own:
            return {CRITERION: sign * measure(linear, dataset.labels, dataset.weights)[own]}
        return _call(self.scorer, _Scored(self.classes), linear, dataset)


@dataclass(frozen=True)
class _ByFunction:
    """A function of the user's, which may look at the model and at the held-out rows."""

    scorer: Any
    estimator: Any
    X: Any

    def __call__(self, dataset: Dataset, solution: Solution) -> Scores:
        assert isinstance(dataset, MemoryDataset)
        model = copy(self.estimator)
        model.coef_, model.intercept_ = solution.coefficients, solution.intercepts
        model.C_, model.l1_ratio_ = solution.C, solution.l1_ratio
        return _call(
            self.scorer, model, _safe_indexing(self.X, listed(dataset.block.rows)), dataset
        )


def _call(scorer: Any, model: LinearClassifier, X: Any, dataset: MemoryDataset) -> Scores:
    weights = {} if dataset.weights is None else {"sample_weight": dataset.weights}
    return {CRITERION: -float(scorer(model, X, model.classes_[dataset.labels], **weights))}
