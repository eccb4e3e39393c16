"""scikit-learn's scorers as judges of a search."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing

from logitkit.arrays import Array, Floats
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.data.matrix import listed
from logitkit.errors import InputError
from logitkit.estimators.linear import LinearClassifier
from logitkit.selection.scoring import Scores, mean_loss
from logitkit.selection.search import Judge, standard_scores
from logitkit.solvers.fitter import Solution

# A search minimises, so its criterion is the score with its sign turned.
CRITERION = "loss"
_SUMMED = {"neg_log_loss": ("log_loss", 1), "accuracy": ("accuracy", -1), "roc_auc": ("auc", -1)}


class _Scored(LinearClassifier):
    """A classifier whose input is its own scores, so that a scorer needs no copy of X."""

    def __init__(self, classes_: Array) -> None:
        self.classes_, self.n_jobs = classes_, None

    def _scores(self, X: Any, offset: Any) -> Floats:
        return np.asarray(X)


@dataclass(frozen=True)
class _Scoring:
    estimator: Any
    X: Any
    # Scores that stand in for those of the fit, as under leave-one-out.
    predict: Callable[[Solution], Floats | None] | None

    def __call__(self, dataset: Dataset, solution: Solution) -> Scores:
        scoring, classes = self.estimator.scoring or "neg_log_loss", self.estimator.classes_
        if not isinstance(dataset, MemoryDataset):
            name, sign = _SUMMED[scoring]
            return {CRITERION: sign * standard_scores(dataset, solution)[name]}
        if callable(scoring):
            model = copy(self.estimator)
            model.coef_, model.intercept_ = solution.coefficients, solution.intercepts
            given = _safe_indexing(self.X, listed(dataset.block.rows))
        else:
            model = _Scored(classes)
            if self.predict is None:
                given = dataset.scores(solution.coefficients, solution.intercepts)
            elif (given := self.predict(solution)) is None:
                return {CRITERION: np.nan}
            if scoring == "neg_log_loss":
                return {CRITERION: mean_loss(given, dataset.labels, dataset.weights)}
        weights = {} if dataset.weights is None else {"sample_weight": dataset.weights}
        score = get_scorer(scoring)(model, given, classes[dataset.labels], **weights)
        return {CRITERION: -float(score)}


def judge_by_scoring(
    estimator: Any, X: Any, dataset: Dataset, predict: Callable[[Solution], Floats | None] | None
) -> Judge:
    """The estimator must know its classes."""
    scoring = estimator.scoring or "neg_log_loss"
    get_scorer(scoring)  # An unknown name is refused before any fit.
    if not isinstance(dataset, MemoryDataset):
        allowed = list(_SUMMED)[: 3 if dataset.class_count == 2 else 2]
        if scoring not in allowed:
            raise InputError(f"On Dask, scoring must be one of {allowed}, not {scoring!r}.")
    elif callable(scoring) and (predict is not None or dataset.block.offsets is not None):
        raise InputError(
            "A scoring function predicts from X alone, so it cannot serve with an offset or with "
            "cv='loo'. Give a scorer's name, such as 'roc_auc'."
        )
    return Judge(_Scoring(estimator, X, predict), CRITERION, scores_training=False)
