"""Every fit that a cross-validation made, laid out by fold, l1_ratio and C."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from logitkit.arrays import Floats
from logitkit.selection.paths import Packed
from logitkit.selection.search import Fold, Point
from logitkit.solvers.fitter import Solution


class Trials:
    def __init__(self) -> None:
        self._fits: dict[tuple[int, float, float], Packed] = {}

    def watch(self, folds: list[Fold]) -> list[Fold]:
        """The same folds, whose fits will be kept."""
        return [fold._replace(on_solved=partial(self._keep, at)) for at, fold in enumerate(folds)]

    def coefficients(self, fold_count: int, ratios: Floats, Cs: Floats, like: Floats) -> Floats:
        """(folds, ratios, Cs, classes or 1, columns and the intercept); NaN where not fitted."""
        width, columns = like.shape
        result = np.full((fold_count, len(ratios), len(Cs), width, columns + 1), np.nan)
        keys = product(range(fold_count), ratios, Cs)
        for key, own in zip(keys, result.reshape(-1, width, columns + 1), strict=True):
            if (packed := self._fits.get(key)) is not None:
                own[:, :-1], own[:, -1] = 0.0, packed.intercepts
                packed.unpack(own[:, :-1])
        return result

    def average(self, points: list[Point], criterion: str, like: Solution) -> Solution:
        """The mean of each fold's best fit."""
        losses = np.array([[each[criterion] for each in point.fold_scores] for point in points])
        bests = {
            fold: points[np.nanargmin(own)]
            for fold, own in enumerate(losses.T)
            if not np.isnan(own).all()
        }
        fits = [self._fits[fold, best.l1_ratio, best.C] for fold, best in bests.items()]
        slopes = [fit.unpack(np.zeros(like.coefficients.shape)) for fit in fits]
        return replace(
            like,
            C=float(np.mean([best.C for best in bests.values()])),
            l1_ratio=float(np.mean([best.l1_ratio for best in bests.values()])),
            coefficients=np.mean(slopes, axis=0),
            intercepts=np.mean([fit.intercepts for fit in fits], axis=0),
            converged=all(best.converged for best in bests.values()),
            advice=None,
        )

    def _keep(self, fold: int, solution: Solution, is_chosen: bool) -> None:
        self._fits[fold, solution.l1_ratio, solution.C] = Packed.of(solution)


def loss_table(points: list[Point], criterion: str, ratios: Floats, Cs: Floats) -> Floats:
    """(folds, ratios, Cs), and NaN where a ratio's own grid did not go."""
    table = np.full((len(ratios), len(Cs), len(points[0].fold_scores)), np.nan)
    for point in points:
        places = np.ix_(ratios == point.l1_ratio, Cs == point.C)
        table[places] = [each[criterion] for each in point.fold_scores]
    return np.moveaxis(table, -1, 0)
