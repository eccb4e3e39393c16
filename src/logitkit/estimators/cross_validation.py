"""`LogisticRegressionCV`, a drop-in for scikit-learn's."""

import warnings
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.utils.validation import check_is_fitted

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.errors import InputError, LogitkitWarning
from logitkit.estimators.folds import memory_folds, partitioned_folds
from logitkit.estimators.inputs import row_weights
from logitkit.estimators.linear import LinearClassifier
from logitkit.estimators.options import (
    count_or_values,
    named_penalty,
    penalty_shape,
    solver_settings,
)
from logitkit.estimators.scorers import CRITERION, judge_by_scoring
from logitkit.estimators.training import training_data
from logitkit.kernels.threads import limit_threads
from logitkit.problem.penalty import Penalty
from logitkit.selection.choosing import cautions, choose
from logitkit.selection.grids import GivenGrid, Grid, SpacedGrid
from logitkit.selection.leave_one_out import LeaveOneOut
from logitkit.selection.paths import Packed
from logitkit.selection.ranges import Ranges
from logitkit.selection.search import Fold, Point, refit
from logitkit.solvers.fitter import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    scoring : a scikit-learn scorer or its name. Scores are weighted by `sample_weight`.
    one_standard_error : take the strongest penalty that scores within one of the best.
    refit : fit the choice on all rows. If false, average each fold's best fit.
    use_legacy_attributes : accepted only as False.

    The others are as for `LogisticRegression`.

    Attributes
    ----------
    C_, l1_ratio_ : the choice.
    Cs_, l1_ratios_ : what was tried.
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
            dataset, self.classes_ = training_data(
                self, X, y, sample_weight, offset, self.class_weight
            )
            penalty = penalty_shape(self, ratios[0], dataset)
            folds = self._folds(X, dataset, sample_weight, groups, settings.seed)
            predict = None
            if self._leaves_one_out:
                assert isinstance(dataset, MemoryDataset)
                predict = LeaveOneOut(dataset, penalty, settings.fit_intercept).scores
            judge = judge_by_scoring(self, X, dataset, predict)
            grids = self._grids(Ranges(dataset, penalty, settings.fit_intercept), ratios)
            self._fits: dict[tuple[int, float, float], Packed] = {}
            folds = [
                fold._replace(on_solved=partial(self._keep, at)) for at, fold in enumerate(folds)
            ]
            found = choose(folds, penalty, settings, grids, judge, self.one_standard_error)
            self._record(found.points, ratios, len(folds))
            solution = found.solutions[0]
            if not self.refit:
                solution = self._average(solution, all(at.converged for at in found.points))
            elif folds[0].train is not dataset:
                solution = refit(dataset, penalty, settings, solution, solution.C)
        self.C_, self.l1_ratio_ = solution.C, solution.l1_ratio
        self._adopt(solution)
        for caution in cautions(found, grids, judge):
            kind = ConvergenceWarning if "converge" in caution else LogitkitWarning
            warnings.warn(caution, kind, stacklevel=2)
        return self

    @property
    def coefs_paths_(self) -> Floats:
        check_is_fitted(self)
        result = np.full(
            (*self.scores_.shape, len(self.intercept_), self.n_features_in_ + 1), np.nan
        )
        ratios, Cs = self.l1_ratios_.tolist(), self.Cs_.tolist()
        for (fold, ratio, C), packed in self._fits.items():
            own = result[fold, ratios.index(ratio), Cs.index(C)]
            own[:, :-1], own[:, -1] = 0.0, packed.intercepts
            packed.unpack(own[:, :-1])
        return result if self.fit_intercept else result[..., :-1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """By `scoring`, as in scikit-learn: by default, the negative log loss."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(get_scorer(self.scoring or "neg_log_loss")(self, X, y, **weights))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The validation score against C, with the choice marked."""
        from logitkit.plots import validation_curve

        check_is_fitted(self)
        curves = {
            f"l1_ratio = {ratio:g}": self.scores_[:, at] for at, ratio in enumerate(self.l1_ratios_)
        }
        name = self.scoring if isinstance(self.scoring, str) else "score"
        return validation_curve(self.Cs_, curves, score_name=name, chosen=self.C_, ax=ax)

    @property
    def _leaves_one_out(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "loo"

    def _ratios(self) -> list[float]:
        if self.use_legacy_attributes is True:
            raise InputError(
                "use_legacy_attributes=True is not supported: C_ is a float and scores_ an array."
            )
        if self.penalty is None:
            raise InputError(
                "There is no penalty to choose with penalty=None. Use LogisticRegression."
            )
        if self.one_standard_error and (self._leaves_one_out or not self.refit):
            raise InputError("one_standard_error cannot serve with cv='loo' or refit=False.")
        given = [None] if self.l1_ratios is None else np.ravel(self.l1_ratios).tolist()
        ratios = [Penalty(named_penalty(self.penalty, 1.0, ratio)[1]).l1_ratio for ratio in given]
        if not ratios:
            raise InputError("l1_ratios is empty. Give values from 0 to 1.")
        return list(dict.fromkeys(ratios))

    def _folds(
        self,
        X: Any,
        dataset: MemoryDataset | PartitionedDataset,
        sample_weight: Any,
        groups: Any,
        seed: int | None,
    ) -> list[Fold]:
        if isinstance(dataset, PartitionedDataset):
            return partitioned_folds(self.cv, groups, dataset, seed)
        judged, weights = dataset, row_weights(sample_weight, dataset.row_count)
        if self.class_weight is not None:
            judged = MemoryDataset(
                dataset.matrix, dataset.labels, dataset.class_count, weights, dataset.offsets
            )
        if not self._leaves_one_out:
            folds = memory_folds(self.cv, X, groups, dataset, judged, self.classes_)
            if self.one_standard_error and len(folds) < 2:
                raise InputError("one_standard_error needs two folds or more.")
            return folds
        if groups is not None:
            raise InputError(
                "cv='loo' leaves out rows, not groups. Use cv=5 or LeaveOneGroupOut()."
            )
        sizes = np.bincount(dataset.labels, None if weights is None else weights > 0)
        if (sizes == 1).any():
            lone = self.classes_[sizes == 1].tolist()
            raise InputError(
                f"cv='loo' cannot leave out the only row of the class {lone}. Use cv=5."
            )
        return [Fold(dataset, judged)]

    def _grids(self, ranges: Ranges, ratios: list[float]) -> dict[float, Grid]:
        if self.Cs is None:
            return {ratio: ranges.automatic(ratio) for ratio in ratios}
        Cs = count_or_values(self.Cs)
        if not isinstance(Cs, int):
            return dict.fromkeys(ratios, GivenGrid(Cs.tolist()))
        ends = np.array([ranges.ends(ratio) for ratio in ratios])
        spaced = np.geomspace(ends.min(), ends.max(), max(Cs, 2))
        return dict.fromkeys(ratios, SpacedGrid(spaced.tolist()))

    def _keep(self, fold: int, C: float, solution: Solution, is_chosen: bool) -> None:
        self._fits[fold, solution.l1_ratio, C] = Packed.of(solution)

    def _record(self, points: list[Point], ratios: list[float], fold_count: int) -> None:
        Cs = sorted({point.C for point in points})
        if np.ndim(self.Cs) > 0:
            Cs = list(dict.fromkeys(map(float, self.Cs)))
        self.Cs_, self.l1_ratios_ = np.array(Cs), np.array(ratios)
        self.scores_ = np.full((fold_count, len(ratios), len(Cs)), np.nan)
        for point in points:
            scores = [-each[CRITERION] for each in point.fold_scores]
            self.scores_[:, ratios.index(point.l1_ratio), Cs.index(point.C)] = scores
        if np.isnan(self.scores_).all():
            cause = (
                "the fits pass through single rows" if self._leaves_one_out else "scoring gave NaN"
            )
            raise InputError(f"No penalty could be scored: {cause}. Use other folds or penalties.")

    def _average(self, like: Solution, converged: bool) -> Solution:
        """The mean of each fold's best fit."""
        choices, fits = [], []
        for fold, scores in enumerate(self.scores_):
            ratio, C = np.unravel_index(np.argmax(np.nan_to_num(scores, nan=-np.inf)), scores.shape)
            choices.append((self.l1_ratios_[ratio], self.Cs_[C]))
            fits.append(self._fits.get((fold, *choices[-1])))
        fits = [fit for fit in fits if fit is not None]
        slopes = np.mean([fit.unpack(np.zeros(like.coefficients.shape)) for fit in fits], axis=0)
        ratio, C = np.mean(choices, axis=0).tolist()
        intercepts = np.mean([fit.intercepts for fit in fits], axis=0)
        return replace(
            like,
            C=C,
            l1_ratio=ratio,
            coefficients=slopes,
            intercepts=intercepts,
            converged=converged,
        )
