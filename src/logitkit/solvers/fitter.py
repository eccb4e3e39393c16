"""The driver: it picks a solver, says when it is done, and carries warm starts along a path."""

import math
from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Dataset
from logitkit.data.finite import refuse_non_finite
from logitkit.errors import InputError
from logitkit.kernels.threads import serial_blas
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.objective import Objective, Point
from logitkit.problem.penalty import Penalty
from logitkit.solvers.choice import choose_solver
from logitkit.solvers.memory import refuse_oversized
from logitkit.solvers.settings import SolverSettings

# Sums of doubles cannot show a smaller relative change.
_TIGHTEST_TOL = 1e-13
# Unpenalised separable data has no minimum. The fit stops at this share of the starting loss.
_SEPARATED_SHARE = 1e-9


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    intercepts: Floats
    objective: float
    converged: bool
    # The estimated height above the minimum, relative to the objective.
    optimality: float
    iterations: int
    # The objective at the start and after each iteration.
    history: Floats
    # Why the fit did not converge, and the cure.
    advice: str | None


class Fitter:
    """Solves one dataset at one penalty strength after another, each from the last solution."""

    def __init__(
        self,
        dataset: Dataset,
        penalty: Penalty,
        settings: SolverSettings,
        start: tuple[Floats, Floats] | None = None,
    ) -> None:
        refuse_oversized(dataset)
        self._penalty, self._settings = penalty, settings
        centre = np.zeros(dataset.column_count)
        # A step size given by the user is a step in the user's own coordinates.
        if settings.fit_intercept and settings.step_size is None:
            with np.errstate(invalid="ignore"):  # The first pass reports infinite values.
                dataset, centre = dataset.centred()
        self._dataset = dataset
        self._coordinates = Coordinates(centre, settings.fit_intercept)
        self._parameters = None if start is None else self._coordinates.parameters(*start)
        self._solver = choose_solver(settings, penalty)

    def solve(self, C: float) -> Solution:
        if not C > 0:
            raise InputError(f"C must be above zero, not {C!r}. Use inf for no penalty.")
        dataset, settings = self._dataset, self._settings
        objective = self._penalty.objective(dataset, C, settings.fit_intercept)
        # Trial steps may overflow; the line search then shortens them.
        with serial_blas, np.errstate(over="ignore", invalid="ignore", under="ignore"):
            start = self._parameters
            if start is None:
                base_rates = self._coordinates.base_rates(dataset.class_totals)
                start = self._solver.cold_start(objective, base_rates)
            point, gap, history, advice = self._iterate(objective, start)
        self._parameters = point.parameters
        return Solution(
            *self._coordinates.coefficients(point.parameters),
            objective=point.value,
            converged=advice is None,
            optimality=gap,
            iterations=len(history) - 1,
            history=np.array(history),
            advice=advice,
        )

    def _iterate(
        self, objective: Objective, start: Floats
    ) -> tuple[Point, float, list[float], str | None]:
        settings = self._settings
        tol = max(settings.tol, _TIGHTEST_TOL)
        max_iter = self._solver.default_max_iter if settings.max_iter is None else settings.max_iter
        history: list[float] = []
        cure = "No lower point could be found. Look for extreme values or nearly equal columns."
        for point, height in self._solver.iterates(objective, start, tol):
            if math.isnan(height):
                refuse_non_finite(objective.dataset)
            gap = min(height / point.value, 1.0) if point.value else 0.0
            history.append(point.value)
            if settings.on_iteration is not None:
                settings.on_iteration(len(history) - 1, point.value, gap)
            if self._is_separated(objective, point):
                return point, 1.0, history, _SEPARATED
            if gap <= tol:
                return point, gap, history, None
            if len(history) > max_iter:
                cure = f"It stopped at max_iter={max_iter}. Raise max_iter."
                break
        distance = f"about {gap:.1e}" if gap < 1 else "far"
        advice = (
            f"The fit did not converge: its objective is {distance} above the minimum "
            f"in relative terms, and tol is {settings.tol:g}. {self._solver.cure() or cure}"
        )
        return point, gap, history, advice

    def _is_separated(self, objective: Objective, point: Point) -> bool:
        totals = self._dataset.class_totals
        vanished = point.value < _SEPARATED_SHARE * (totals.sum() - totals.max() or totals.sum())
        return bool(vanished and objective.has_free_columns)


_SEPARATED = (
    "The classes are perfectly separated, so without a penalty the coefficients grow without "
    "limit and there is no optimum. Use a finite C."
)
