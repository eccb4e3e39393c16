"""The one search: a warm-started path of penalties on each fold, scored on its held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from logitkit.data.dataset import MemoryDataset
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import Grid
from logitkit.selection.scoring import Scores, average, measure
from logitkit.solvers.fitter import Fitter, Solution
from logitkit.solvers.settings import SolverSettings

Scorer: TypeAlias = Callable[[MemoryDataset, Solution], Scores]


class Fold(NamedTuple):
    train: MemoryDataset
    validation: MemoryDataset
    on_solved: Callable[[float, Solution, bool], None] | None = None
    """Called with each C, this fold's fit there, and whether that C is the best so far."""


@dataclass(frozen=True)
class Point:
    """What one penalty achieved, as means over the folds."""

    C: float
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


def standard_scores(dataset: MemoryDataset, solution: Solution) -> Scores:
    linear = dataset.scores(solution.coefficients, solution.intercepts)
    return measure(linear, dataset.labels, dataset.weights)


def search(
    folds: Sequence[Fold],
    penalty: Penalty,
    settings: SolverSettings,
    grid: Grid,
    scorer: Scorer = standard_scores,
    criterion: str = "log_loss",
    on_fit: Callable[[float, int], None] = lambda C, fold: None,
) -> Search:
    """Find the C with the lowest validation `criterion`. A tie goes to the stronger penalty.

    A fold starts only from its own earlier fits: any other fold's has seen its held-out labels.
    Coefficients are kept for the best point alone, so a long path takes no more memory.
    """
    fitters = [Fitter(fold.train, penalty, settings) for fold in folds]
    points: list[Point] = []
    best_solutions: list[Solution] = []

    def rank(point: Point) -> tuple[float, float]:
        return point.validation[criterion], point.C

    while (C := grid.next_C({point.C: rank(point)[0] for point in points})) is not None:
        if points and C < points[-1].C:
            # The grid has doubled back, to the neighbourhood of the best point.
            fitters = [
                Fitter(fold.train, penalty, settings, (start.coefficients, start.intercepts))
                for fold, start in zip(folds, best_solutions, strict=True)
            ]
        solutions = []
        for number, fitter in enumerate(fitters):
            on_fit(C, number)
            solutions.append(fitter.solve(C))
        points.append(_score(C, folds, solutions, scorer))
        if min(points, key=rank) is points[-1]:
            best_solutions = solutions
        for fold, solution in zip(folds, solutions, strict=True):
            if fold.on_solved is not None:
                fold.on_solved(C, solution, best_solutions is solutions)
    return Search(sorted(points, key=lambda point: point.C), min(points, key=rank), best_solutions)


def refit(
    dataset: MemoryDataset, penalty: Penalty, settings: SolverSettings, found: Search
) -> Solution:
    """Fit the chosen penalty on all rows, starting from a fold's solution."""
    start = found.solutions[0]
    fitter = Fitter(dataset, penalty, settings, (start.coefficients, start.intercepts))
    return fitter.solve(found.best.C)


def _score(C: float, folds: Sequence[Fold], solutions: Sequence[Solution], scorer: Scorer) -> Point:
    trains, validations, _ = zip(*folds, strict=True)
    fold_scores = list(map(scorer, validations, solutions))
    return Point(
        C=C,
        objective=float(sum(solution.objective for solution in solutions)) / len(solutions),
        converged=all(solution.converged for solution in solutions),
        train=average(list(map(scorer, trains, solutions)), _weights(trains)),
        validation=average(fold_scores, _weights(validations)),
        fold_scores=fold_scores,
    )


def _weights(datasets: Sequence[MemoryDataset]) -> list[float]:
    return [float(dataset.class_totals.sum()) for dataset in datasets]
