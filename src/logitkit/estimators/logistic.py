"""`LogisticRegression`, a drop-in for scikit-learn's."""

import sys
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from logitkit.arrays import Array, Floats
from logitkit.data.collections import is_dask
from logitkit.data.dataset import score_width
from logitkit.errors import InputError
from logitkit.estimators.inputs import as_matrix
from logitkit.estimators.linear import LinearClassifier
from logitkit.estimators.options import named_penalty, penalty_shape, solver_settings
from logitkit.estimators.parts import as_part, known_classes
from logitkit.estimators.training import training_data
from logitkit.kernels.threads import limit_threads
from logitkit.solvers.fitter import Fitter
from logitkit.solvers.online import Stream


def _is_stochastic(estimator: Any) -> bool:
    if estimator.solver != "sgd":
        raise AttributeError("partial_fit needs solver='sgd'.")
    return True


class LogisticRegression(LinearClassifier):
    """Minimise sum(weight * log loss) + ((1 - l1_ratio) / 2 * |w|^2 + l1_ratio * |w|_1) / C.

    The intercept is never penalised, and three or more classes use the softmax.

    Parameters
    ----------
    C : the inverse of the penalty's strength; `inf` for no penalty.
    l1_ratio : 0 is ridge, 1 is the lasso, and anything between is the elastic net.
    fit_intercept : whether to fit an intercept.
    class_weight : "balanced", or a dict from label to weight.
    solver : "auto", which scikit-learn's solver names mean too; "gd" (gradient descent); or "sgd".
    tol : the objective ends at most this far above its minimum, relatively.
    max_iter : the most iterations to take; None leaves it to the solver.
    warm_start : start from the last fit's coefficients.
    penalty_factor : a multiplier of each column's penalty, as a sequence or as a dict by position
        or name. Zero leaves a column unpenalised.
    bounds : (lower, upper), "positive" or "negative" for all columns, or a dict of those by
        position or name. Each limit is a number, a sequence or None.
    step_size : a fixed step on the mean objective, for "gd" and "sgd"; None has it chosen.
    batch_size : the rows in each step of "sgd"; None is 32.
    n_jobs : the most threads to use; None means all the cores that the process may use.
    random_state : the seed of a stochastic solver. "auto" gives the same fit every time.
    verbose : print each iteration, or each part of `partial_fit`, to standard error.
    standardize : penalise each coefficient per standard deviation of its column, as glmnet does.
        `coef_` stays in the columns' own units.
    penalty, dual, intercept_scaling : accepted for programs written for scikit-learn.

    Attributes
    ----------
    coef_, intercept_, classes_, n_iter_, n_features_in_, feature_names_in_ : as in scikit-learn.
    converged_ : whether the fit came within `tol` of the minimum.
    optimality_ : the estimated relative height above the minimum.
    history_ : the objective at the start and after each iteration.
    """

    def __init__(
        self,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int | None = None,
        warm_start: bool = False,
        penalty_factor: Any = None,
        bounds: Any = None,
        step_size: float | None = None,
        batch_size: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        *,
        standardize: bool = False,
        penalty: str | None = "deprecated",
        dual: bool = False,
        intercept_scaling: float = 1,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.penalty_factor = penalty_factor
        self.bounds = bounds
        self.step_size = step_size
        self.batch_size = batch_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.standardize = standardize
        self.penalty = penalty
        self.dual = dual
        self.intercept_scaling = intercept_scaling

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """`offset` is added to each row's score, with one column per class for the softmax."""
        C, l1_ratio = named_penalty(self.penalty, self.C, self.l1_ratio)
        settings = solver_settings(self)
        with limit_threads(self.n_jobs):
            dataset, classes, _ = training_data(
                self, X, y, sample_weight, offset, self.class_weight
            )
            start = self._last_fit(classes) if self.warm_start else None
            solution = Fitter(
                dataset, penalty_shape(self, l1_ratio, dataset), settings, start
            ).solve(C)
        self.classes_ = classes
        self._stream = None
        if settings.solver == "sgd":
            random = np.random.default_rng(settings.seed)
            self._stream = Stream(random, dataset.row_count, float(dataset.class_totals.sum()))
        self._adopt(solution)
        return self

    @available_if(_is_stochastic)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, offset: Any = None
    ) -> Self:
        """One epoch of SGD on these rows, from the present coefficients.

        The first call needs all the `classes`. The penalty is weighed against all rows seen so
        far. A part cannot show convergence, so `converged_` is false and nothing warns; `history_`
        has each part's mean loss, taken on each row just before it was learned from.
        """
        if is_dask(X) or self.standardize:
            raise InputError("partial_fit takes neither Dask input nor standardize=True. Use fit.")
        C, l1_ratio = named_penalty(self.penalty, self.C, self.l1_ratio)
        settings, is_first = solver_settings(self), not self.__sklearn_is_fitted__()
        classes = known_classes(classes, None if is_first else self.classes_)
        stream = getattr(self, "_stream", None) or Stream(np.random.default_rng(settings.seed))
        with limit_threads(self.n_jobs):
            matrix = as_matrix(self, X, reset=is_first)
            part = as_part(matrix, y, classes, sample_weight, offset, self.class_weight)
            penalty, start = penalty_shape(self, l1_ratio, part), self._last_fit(classes)
            self.coef_, self.intercept_, loss = stream.learn(part, penalty, C, settings, start)
        self.classes_, self._stream = classes, stream
        self.history_ = np.append(self.history_ if stream.parts > 1 else [], loss)
        self.n_iter_ = np.array([stream.parts], np.int32)
        self.converged_, self.optimality_ = False, np.nan
        if self.verbose:
            print(f"part {stream.parts}: mean loss {loss:.10g}", file=sys.stderr)
        return self

    def _last_fit(self, classes: Array) -> tuple[Floats, Floats] | None:
        """The last coefficients, if they describe the same columns and classes."""
        width = score_width(len(classes))
        if np.shape(getattr(self, "coef_", ())) != (width, self.n_features_in_):
            return None
        return self._coefficients(), self.intercept_
