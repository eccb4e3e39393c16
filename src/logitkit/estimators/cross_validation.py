"""`LogisticRegressionCV`, a drop-in for scikit-learn's."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.errors import InputError, LogitkitWarning
from logitkit.estimators.folds import leaves_one_out, memory_folds, partitioned_folds
from logitkit.estimators.inputs import row_weights
from logitkit.estimators.linear import LinearClassifier
from logitkit.estimators.options import (
    count_or_values,
    named_penalty,
    penalty_shape,
    solver_settings,
)
from logitkit.estimators.scorers import CRITERION, judge_by_scoring, score_fitted
from logitkit.estimators.training import training_data
from logitkit.estimators.trials import Trials, loss_table
from logitkit.kernels.threads import limit_threads
from logitkit.problem.penalty import Penalty
from logitkit.selection.choosing import choose, convergence_advice, grid_advice
from logitkit.selection.grids import GivenGrid, Grid, SpacedGrid
from logitkit.selection.leave_one_out import LeaveOneOut
from logitkit.selection.ranges import Ranges
from logitkit.selection.search import Fold, Point, refit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Up to here it costs nothing to refit until no trace is left of the fold that gave the start.
_FEW_CELLS = 10_000


class LogisticRegressionCV(LinearClassifier):
    """`LogisticRegression` with C and l1_ratio chosen by cross-validation.

    Parameters
    ----------
    Cs : the values to try; or how many, spread over the range that matters for the data and
        extended while an end is best; or None, to walk from the strongest penalty until the score
        turns.
    l1_ratios : the values to try; None is ridge alone.
    cv : a number of stratified folds (None is 5), a splitter, a list of (train, test) rows, or
        "loo" for approximate leave-one-out from one fit per penalty.
    scoring : a scikit-learn scorer or its name. Scores are weighted by `sample_weight`, so a
        scoring function must then accept that keyword.
    one_standard_error : take the strongest penalty that scores within one of the best.
    refit : fit the choice on all rows. If false, average each fold's best fit.
    use_legacy_attributes : accepted only as False.

    The others are as for `LogisticRegression`.

    Attributes
    ----------
    C_, l1_ratio_ : the choice.
    Cs_, l1_ratios_ : what was tried; lists are kept as they were given.
    scores_ : (folds, l1_ratios, Cs), and NaN where a ratio's own grid did not go.
    coefs_paths_ : (folds, l1_ratios, Cs, classes or 1, features and then any intercept).

    The others are as for `LogisticRegression`, and describe the final fit.
    """

    def __init__(
        self,
        Cs: Any = None,
        l1_ratios: Any = None,
        cv: Any = None,
        scoring: Any = "neg_log_loss",
        *,
        one_standard_error: bool = False,
        refit: bool = True,
        fit_intercept: bool = True,
        class_weight: Any = None,
        solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int | None = None,
        penalty_factor: Any = None,
        bounds: Any = None,
        standardize: bool = False,
        step_size: float | None = None,
        batch_size: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        penalty: str | None = "deprecated",
        dual: bool = False,
        intercept_scaling: float = 1,
        use_legacy_attributes: bool = False,
    ) -> None:
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.cv = cv
        self.scoring = scoring
        self.one_standard_error = one_standard_error
        self.refit = refit
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.penalty_factor = penalty_factor
        self.bounds = bounds
        self.standardize = standardize
        self.step_size = step_size
        self.batch_size = batch_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.penalty = penalty
        self.dual = dual
        self.intercept_scaling = intercept_scaling
        self.use_legacy_attributes = use_legacy_attributes

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, groups: Any = None
    ) -> Self:
        """Rows that share a value in `groups` stay on one side of each fold."""
        ratios, settings = self._ratios(), solver_settings(self)
        with limit_threads(self.n_jobs):
            dataset, self.classes_, class_factors = training_data(
                self, X, y, sample_weight, offset, self.class_weight
            )
            penalty = penalty_shape(self, ratios[0], dataset)
            predict = None
            folds = self._folds(X, dataset, sample_weight, class_factors, groups, settings.seed)
            if leaves_one_out(self.cv):
                assert isinstance(dataset, MemoryDataset)
                predict = LeaveOneOut(dataset, penalty, settings.fit_intercept).scores
            judge = judge_by_scoring(self, X, dataset, predict)
            grids = self._grids(Ranges(dataset, penalty, settings.fit_intercept), ratios)
            self._trials = Trials()
            watched = self._trials.watch(folds)
            found = choose(watched, penalty, settings, grids, judge, self.one_standard_error)
            self._record(found.points, ratios)
            solution = found.solutions[0]
            if not self.refit:
                solution = self._trials.average(found.points, CRITERION, solution)
            elif folds[0].train is not dataset:
                if (
                    dataset.row_count * dataset.column_count <= _FEW_CELLS
                    and settings.solver == "auto"
                ):
                    settings = replace(settings, aim=0.0)
                solution = refit(dataset, penalty, settings, solution, solution.C)
        self.C_, self.l1_ratio_ = solution.C, solution.l1_ratio
        self._adopt(solution)
        if advice := grid_advice(found, grids, judge):
            warnings.warn(advice, LogitkitWarning, stacklevel=2)
        if advice := convergence_advice(found):
            warnings.warn(advice, ConvergenceWarning, stacklevel=2)
        return self

    @property
    def coefs_paths_(self) -> Floats:
        check_is_fitted(self)
        paths = self._trials.coefficients(len(self.scores_), self.l1_ratios_, self.Cs_, self.coef_)
        return paths if self.fit_intercept else paths[..., :-1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """By `scoring`, as in scikit-learn: by default, the negative log loss."""
        check_is_fitted(self)
        return score_fitted(self, X, y, sample_weight)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The validation score against C, with the choice marked."""
        from logitkit.plots import validation_curve

        check_is_fitted(self)
        curves = {
            f"l1_ratio = {ratio:g}": self.scores_[:, at] for at, ratio in enumerate(self.l1_ratios_)
        }
        name = self.scoring if isinstance(self.scoring, str) else "score"
        return validation_curve(self.Cs_, curves, score_name=name, chosen=self.C_, ax=ax)

    def _ratios(self) -> list[float]:
        if self.use_legacy_attributes is True:
            raise InputError(
                "use_legacy_attributes=True is not supported: C_ is a float and scores_ an array."
            )
        if self.penalty is None:
            raise InputError(
                "There is no penalty to choose with penalty=None. Use LogisticRegression."
            )
        if self.one_standard_error and (leaves_one_out(self.cv) or not self.refit):
            raise InputError("one_standard_error cannot serve with cv='loo' or refit=False.")
        if self.penalty == "elasticnet" and self.l1_ratios is None:
            raise InputError("penalty='elasticnet' needs l1_ratios, such as [0.1, 0.5, 0.9].")
        given = [None] if self.l1_ratios is None else np.ravel(self.l1_ratios).tolist()
        ratios = [Penalty(named_penalty(self.penalty, 1.0, ratio)[1]).l1_ratio for ratio in given]
        if not ratios:
            raise InputError("l1_ratios is empty. Give values from 0 to 1.")
        return ratios

    def _folds(
        self,
        X: Any,
        dataset: MemoryDataset | PartitionedDataset,
        sample_weight: Any,
        class_factors: Floats | None,
        groups: Any,
        seed: int | None,
    ) -> list[Fold]:
        if isinstance(dataset, PartitionedDataset):
            folds = partitioned_folds(self.cv, groups, dataset, class_factors, seed)
        else:
            weights = row_weights(sample_weight, dataset.row_count)
            folds = memory_folds(self.cv, X, groups, dataset, weights, self.classes_)
        if self.one_standard_error and len(folds) < 2:
            raise InputError("one_standard_error needs two folds or more.")
        return folds

    def _grids(self, ranges: Ranges, ratios: list[float]) -> dict[float, Grid]:
        if self.Cs is None:
            return {ratio: ranges.automatic(ratio) for ratio in ratios}
        Cs = count_or_values(self.Cs)
        if not isinstance(Cs, int):
            return dict.fromkeys(ratios, GivenGrid(Cs.tolist()))
        ends = np.array([ranges.ends(ratio) for ratio in ratios])
        return dict.fromkeys(ratios, SpacedGrid.between(ends.min(), ends.max(), Cs))

    def _record(self, points: list[Point], ratios: list[float]) -> None:
        Cs = self.Cs if np.ndim(self.Cs) else sorted({point.C for point in points})
        self.Cs_, self.l1_ratios_ = np.array(Cs, float), np.array(ratios)
        self.scores_ = -loss_table(points, CRITERION, self.l1_ratios_, self.Cs_)
        if np.isnan(self.scores_).all():
            cause = "the score is undefined on every fold"
            if leaves_one_out(self.cv):
                cause = "the fits pass through single rows"
            raise InputError(f"No penalty could be scored: {cause}. Use other folds or penalties.")
