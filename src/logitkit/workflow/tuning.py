"""Run the search and the final fit, each as precisely as it needs, and report on the way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from logitkit.data.dataset import Dataset
from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.selection.choosing import choose, convergence_advice, grid_advice
from logitkit.selection.ranges import Ranges
from logitkit.selection.search import Fold, Judge, Point, refit
from logitkit.solvers.fitter import Fitter, Solution
from logitkit.solvers.settings import SolverSettings
from logitkit.workflow.penalties import PenaltyChoices
from logitkit.workflow.summary import describe_penalty, finite

Progress: TypeAlias = Callable[[str, float | None], None]

_USUAL_RIDGE_POINTS, _USUAL_LASSO_POINTS = 5, 20
# The usual tolerance settles the objective, but not the last printed digit of a coefficient or of
# an accuracy. With few rows and coefficients, the iterations that settle those cost little.
_FINE_AIM, _FINE_LASSO_AIM = 1e-13, 1e-9
_CHEAP_ROWS, _CHEAP_COEFFICIENTS = 100_000, 500
# Enough for fits that only rank the penalties of an automatic grid and are then thrown away.
_RANKING_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Tuned:
    """The fit on all rows, the point of the path that it was chosen by, and the whole path."""

    solution: Solution
    chosen: Point | None
    points: list[Point]
    warnings: list[str]


def tune(
    dataset: Dataset,
    folds: list[Fold],
    penalty: Penalty,
    settings: SolverSettings,
    choices: PenaltyChoices,
    progress: Progress,
) -> Tuned:
    given, ratios = choices.given, choices.l1_ratios
    if choices.one_standard_error and len(folds) < 2:
        raise InputError(
            "--one-standard-error needs the spread of the scores over folds. Leave out "
            "--validation, and give --folds if you wish."
        )
    coefficient_count = dataset.column_count * (dataset.class_count - 1)
    is_cheap = dataset.row_count <= _CHEAP_ROWS and coefficient_count <= _CHEAP_COEFFICIENTS
    is_cheap = is_cheap and settings.solver == "auto" and not dataset.round_trip
    if is_cheap:
        settings = replace(settings, aim=_FINE_LASSO_AIM if any(ratios) else _FINE_AIM)
    if not folds:
        assert given is not None
        progress("Fitting", None)
        solution = Fitter(dataset, replace(penalty, l1_ratio=ratios[0]), settings).solve(
            given.Cs[0]
        )
        return Tuned(solution, None, [], [solution.advice] if solution.advice else [])

    usual = [_USUAL_LASSO_POINTS if ratio else _USUAL_RIDGE_POINTS for ratio in ratios]
    expected, done = len(folds) * (len(given.Cs) * len(ratios) if given else sum(usual)), 0

    def on_fit(C: float, fold: int) -> None:
        nonlocal done
        what = f"C = {C:g}" if any(ratios) else describe_penalty(finite(C))
        where = f", fold {fold + 1} of {len(folds)}" if len(folds) > 1 else ""
        progress(f"Trying {what}{where}", done / max(expected + 1, done + 2))
        done += 1

    ranges = Ranges(dataset, penalty, settings.fit_intercept)
    grids = {ratio: given or ranges.automatic(ratio) for ratio in ratios}
    is_final = folds[0].train is dataset
    only_ranks = not (is_final or is_cheap or given)
    path_settings = replace(settings, tol=_RANKING_TOLERANCE) if only_ranks else settings
    found = choose(
        folds, penalty, path_settings, grids, Judge(), choices.one_standard_error, on_fit
    )
    solution = found.solutions[0]
    if not is_final:
        progress("Refitting on all rows", done / (done + 1))
        solution = refit(dataset, penalty, settings, solution, solution.C)
    warnings = [grid_advice(found, grids, Judge()), solution.advice or convergence_advice(found)]
    return Tuned(solution, found.best, found.points, list(filter(None, warnings)))
