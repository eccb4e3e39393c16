"""Run the search and the final fit, each as precisely as it needs, and report on the way."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from logitkit.data.dataset import MemoryDataset
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import GivenGrid, Grid
from logitkit.selection.search import Fold, Point, refit, search
from logitkit.solvers.fitter import Fitter, Solution
from logitkit.solvers.settings import SolverSettings
from logitkit.workflow.summary import describe_penalty, finite

Progress: TypeAlias = Callable[[str, float | None], None]

_USUAL_GRID_LENGTH = 5
# The usual tolerance settles the objective, but not the last printed digit of a coefficient or of
# an accuracy. With few rows and coefficients, the iterations that settle those cost little.
_FINE_TOLERANCE = 1e-13
_CHEAP_ROWS, _CHEAP_COEFFICIENTS = 100_000, 500
# Enough for fits that only rank the penalties of an automatic grid and are then thrown away.
_RANKING_TOLERANCE = 1e-4


def tune(
    dataset: MemoryDataset,
    folds: list[Fold],
    penalty: Penalty,
    settings: SolverSettings,
    grid: Grid,
    progress: Progress,
) -> tuple[float, Solution, list[Point]]:
    """The chosen C, its fit on all of `dataset`, and the path that led to it."""
    coefficient_count = dataset.column_count * dataset.width
    is_cheap = dataset.row_count <= _CHEAP_ROWS and coefficient_count <= _CHEAP_COEFFICIENTS
    if is_cheap and settings.max_iter is None:
        settings = replace(settings, tol=_FINE_TOLERANCE)
    if not folds:
        C = grid.next_C({})
        assert C is not None
        progress("Fitting", None)
        return C, Fitter(dataset, penalty, settings).solve(C), []

    expected = len(folds) * (len(grid.Cs) if isinstance(grid, GivenGrid) else _USUAL_GRID_LENGTH)
    done = 0

    def on_fit(C: float, fold: int) -> None:
        nonlocal done
        where = f", fold {fold + 1} of {len(folds)}" if len(folds) > 1 else ""
        progress(f"Trying {describe_penalty(finite(C))}{where}", done / max(expected + 1, done + 2))
        done += 1

    is_final = folds[0].train is dataset
    only_ranks = not (is_final or is_cheap or isinstance(grid, GivenGrid))
    path_settings = replace(settings, tol=_RANKING_TOLERANCE) if only_ranks else settings
    found = search(folds, penalty, path_settings, grid, on_fit=on_fit)
    if is_final:
        return found.best.C, found.solutions[0], found.points
    progress("Refitting on all rows", done / (done + 1))
    return found.best.C, refit(dataset, penalty, settings, found), found.points


def cautions(grid: Grid, best_C: float, solution: Solution, points: list[Point]) -> list[str]:
    sentences = [grid.advice(best_C), solution.advice]
    if solution.converged and (stopped := [point.C for point in points if not point.converged]):
        sentences.append(
            f"The validation fits at C = {', '.join(f'{C:g}' for C in stopped)} did not converge, "
            "so their scores are approximate. The final fit did."
        )
    return [sentence for sentence in sentences if sentence]
