"""What every fitted estimator can do, given `coef_`, `intercept_` and `classes_`."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from logitkit.arrays import Array, Floats
from logitkit.data.finite import describe_non_finite
from logitkit.errors import InputError
from logitkit.estimators.inputs import as_matrix, as_offsets
from logitkit.estimators.lazy import blockwise
from logitkit.kernels.threads import limit_threads
from logitkit.problem.loss import log_probabilities, most_likely, probabilities
from logitkit.solvers.fitter import Solution


class LinearClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    classes_: Array
    coef_: Any
    intercept_: Floats
    n_jobs: int | None

    @blockwise
    def decision_function(self, X: Any, offset: Any = None) -> Floats:
        """The log odds of the second class or, for more classes, a score for each."""
        scores = self._scores(X, offset)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @blockwise
    def predict(self, X: Any, offset: Any = None) -> Array:
        """The most likely class of each row."""
        codes = most_likely(self._scores(X, offset))
        return np.asarray(self.classes_)[codes]

    @blockwise
    def predict_proba(self, X: Any, offset: Any = None) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        scores = self._scores(X, offset)
        with limit_threads(self.n_jobs):
            return probabilities(scores)

    @blockwise
    def predict_log_proba(self, X: Any, offset: Any = None) -> Floats:
        """The logarithms of `predict_proba`, finite even where a probability rounds to zero."""
        return log_probabilities(self._scores(X, offset))

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix."""
        check_is_fitted(self)
        self.coef_ = sparse.csr_matrix(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        check_is_fitted(self)
        self.coef_ = self._coefficients()
        return self

    def _adopt(self, solution: Solution) -> None:
        self.coef_, self.intercept_ = solution.coefficients, solution.intercepts
        self.n_iter_ = np.array([solution.iterations], np.int32)
        self.converged_, self.optimality_ = solution.converged, solution.optimality
        self.history_ = solution.history
        if solution.advice is not None:
            warnings.warn(solution.advice, ConvergenceWarning, stacklevel=3)

    def _coefficients(self) -> Floats:
        return np.asarray(self.coef_.toarray() if sparse.issparse(self.coef_) else self.coef_)

    def _scores(self, X: Any, offset: Any) -> Floats:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        with limit_threads(self.n_jobs):
            matrix = as_matrix(self, X, reset=False)
            scores = matrix.scores(self._coefficients(), self.intercept_)
        if not np.isfinite(scores).all():
            found = describe_non_finite(matrix, range(matrix.row_count))
            raise InputError(found[0] if found else "The coefficients are not finite.")
        if (offsets := as_offsets(offset, *scores.shape)) is not None:
            scores += offsets
        return scores

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
