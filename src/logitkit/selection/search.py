"""The one search: a warm-started path of penalties on each fold, scored on its held-out rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.kernels.threads import in_parallel
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import Grid
from logitkit.selection.scoring import Scores, average, measure
from logitkit.selection.summed import summed_scores
from logitkit.solvers.choice import is_serial
from logitkit.solvers.fitter import Fitter, Solution
from logitkit.solvers.settings import SolverSettings

Scorer: TypeAlias = Callable[[Dataset, Solution], Scores]

# Penalties are solved in batches, of no more coefficients than this over all folds.
_BATCH_NUMBERS = 1 << 23
_LONGEST_BATCH = 25


class Fold(NamedTuple):
    train: Dataset
    validation: Dataset
    on_solved: Callable[[Solution, bool], None] | None = None
    """Called with this fold's fit at each penalty, and whether that is the one chosen so far."""


@dataclass(frozen=True)
class Point:
    """What one penalty achieved, as means over the folds."""

    C: float
    l1_ratio: float
    objective: float
    converged: bool
    train: Scores
    validation: Scores
    fold_scores: list[Scores]


@dataclass(frozen=True)
class Search:
    """The points from the strongest penalty to the weakest, the best, and each fold's fit there."""

    points: list[Point]
    best: Point
    solutions: list[Solution]


def standard_scores(dataset: Dataset, solution: Solution) -> Scores:
    if not isinstance(dataset, MemoryDataset):
        return summed_scores(dataset, solution.coefficients, solution.intercepts)
    linear = dataset.scores(solution.coefficients, solution.intercepts)
    return measure(linear, dataset.labels, dataset.weights)


@dataclass(frozen=True)
class Judge:
    """How fits are scored. The lowest validation `criterion` wins."""

    scorer: Scorer = standard_scores
    criterion: str = "log_loss"
    scores_training: bool = True

    def rank(self, point: Point) -> tuple[float, float]:
        """A tie goes to the stronger penalty, and a score that is undefined comes last."""
        loss = point.validation[self.criterion]
        return math.inf if math.isnan(loss) else loss, point.C


def search(
    folds: Sequence[Fold],
    penalty: Penalty,
    settings: SolverSettings,
    grid: Grid,
    judge: Judge,
    on_fit: Callable[[float, int], None] = lambda C, fold: None,
) -> Search:
    """Find the best C. Coefficients are kept for it alone, so a long path takes no more memory.

    A fold starts only from its own earlier fits: any other fold's has seen its held-out labels.
    """
    fitters = [Fitter(fold.train, penalty, settings) for fold in folds]
    points: list[Point] = []
    best_solutions: list[Solution] = []
    first = folds[0].train
    coefficient_count = len(folds) * first.column_count * (first.class_count - 1)
    batch = min(_BATCH_NUMBERS // coefficient_count + 1, _LONGEST_BATCH)

    def follow(number: int) -> list[tuple[Solution, Scores, Scores]]:
        fold, path, results = folds[number], fitters[number].path(Cs), []
        for C in Cs:
            on_fit(C, number)
            solution = next(path)
            train = judge.scorer(fold.train, solution) if judge.scores_training else {}
            results.append((solution, train, judge.scorer(fold.validation, solution)))
        return results

    while Cs := grid.next_Cs({point.C: judge.rank(point)[0] for point in points})[:batch]:
        if points and Cs[0] < points[-1].C:
            # The grid has doubled back, to the neighbourhood of the best point.
            fitters = [
                Fitter(fold.train, penalty, settings, (start.coefficients, start.intercepts))
                for fold, start in zip(folds, best_solutions, strict=True)
            ]
        numbers = range(len(folds))
        side_by_side = is_serial(settings, penalty, first)
        by_fold = in_parallel(follow, numbers) if side_by_side else list(map(follow, numbers))
        for results in zip(*by_fold, strict=True):
            solutions, trains, validations = map(list, zip(*results, strict=True))
            points.append(_point(folds, solutions, trains, validations))
            if min(points, key=judge.rank) is points[-1]:
                best_solutions = solutions
            announce(folds, solutions, best_solutions is solutions)
    best = min(points, key=judge.rank)
    return Search(sorted(points, key=lambda point: point.C), best, best_solutions)


def announce(folds: Sequence[Fold], solutions: Sequence[Solution], is_chosen: bool) -> None:
    for fold, solution in zip(folds, solutions, strict=True):
        if fold.on_solved is not None:
            fold.on_solved(solution, is_chosen)


def refit(
    dataset: Dataset, penalty: Penalty, settings: SolverSettings, start: Solution, C: float
) -> Solution:
    """Fit from another solution, at its l1_ratio."""
    penalty = replace(penalty, l1_ratio=start.l1_ratio)
    return Fitter(dataset, penalty, settings, (start.coefficients, start.intercepts)).solve(C)


def _point(
    folds: Sequence[Fold],
    solutions: list[Solution],
    trains: list[Scores],
    validations: list[Scores],
) -> Point:
    return Point(
        C=solutions[0].C,
        l1_ratio=solutions[0].l1_ratio,
        objective=float(sum(solution.objective for solution in solutions)) / len(solutions),
        converged=all(solution.converged for solution in solutions),
        train=average(trains, [float(fold.train.class_totals.sum()) for fold in folds]),
        validation=average(
            validations, [float(fold.validation.class_totals.sum()) for fold in folds]
        ),
        fold_scores=validations,
    )
