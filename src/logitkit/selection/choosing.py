"""Choose among the searches of several l1_ratios, by the best score or one standard error."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import Grid
from logitkit.selection.search import Fold, Judge, Point, Search, announce, refit, search
from logitkit.solvers.settings import SolverSettings


def choose(
    folds: Sequence[Fold],
    penalty: Penalty,
    settings: SolverSettings,
    grids: Mapping[float, Grid],
    judge: Judge,
    one_standard_error: bool = False,
    on_fit: Callable[[float, int], None] = lambda C, fold: None,
) -> Search:
    """`grids` has one for each l1_ratio. The points come ratio by ratio."""
    points: list[Point] = []
    winner = None
    for ratio, grid in grids.items():
        found = search(folds, replace(penalty, l1_ratio=ratio), settings, grid, judge, on_fit)
        points += found.points
        if winner is None or judge.rank(found.best) < judge.rank(winner.best):
            winner = found
    assert winner is not None
    chosen, solutions = winner.best, winner.solutions
    if one_standard_error:
        highest = judge.rank(chosen)[0] + _standard_error(chosen, folds, judge.criterion)
        chosen = next(point for point in winner.points if judge.rank(point)[0] <= highest)
    if chosen is not winner.best:
        solutions = [
            refit(fold.train, penalty, settings, start, chosen.C)
            for fold, start in zip(folds, solutions, strict=True)
        ]
    announce(folds, solutions, True)
    return Search(points, chosen, solutions)


def grid_advice(found: Search, grids: Mapping[float, Grid], judge: Judge) -> str | None:
    """A warning, if a better penalty may lie outside the grid."""
    best = min(found.points, key=judge.rank)
    return grids[best.l1_ratio].advice(best.C)


def convergence_advice(found: Search) -> str | None:
    if not (stopped := sorted({point.C for point in found.points if not point.converged})):
        return None
    listed = ", ".join(f"{C:g}" for C in stopped[:5]) + (" and more" if stopped[5:] else "")
    return f"The validation fits at C = {listed} did not converge, so their scores are approximate."


def _standard_error(point: Point, folds: Sequence[Fold], criterion: str) -> float:
    """Of the weighted mean over the folds."""
    scores = np.array([scores[criterion] for scores in point.fold_scores])
    weights = np.array([fold.validation.class_totals.sum() for fold in folds])
    defined = np.isfinite(scores)
    if defined.sum() < 2:
        return 0.0
    deviations = scores[defined] - point.validation[criterion]
    return math.sqrt(np.average(deviations**2, weights=weights[defined]) / (defined.sum() - 1))
