"""The driver: it picks a solver, says when it is done, and carries warm starts along a path."""

import math
from dataclasses import dataclass, replace

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Dataset
from logitkit.errors import InputError
from logitkit.kernels.threads import serial_blas
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.objective import Objective
from logitkit.problem.penalty import Penalty
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.settings import SolverSettings

SAMPLE = 100
SAMPLE_TOL = 1e-3


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    intercepts: Floats
    objective: float
    converged: bool
    # The estimated distance above the minimum, relative to the objective.
    optimality: float
    iterations: int
    # The objective at the start and after each iteration.
    history: Floats
    # Why the fit did not converge, and the cure.
    advice: str | None


class Fitter:
    def __init__(
        self,
        dataset: Dataset,
        penalty: Penalty,
        settings: SolverSettings,
        start: tuple[Floats, Floats] | None = None,
    ) -> None:
        self._penalty, self._settings = penalty, settings
        centre = np.zeros(dataset.column_count)
        if settings.fit_intercept:
            dataset, centre = dataset.centred()
        self._dataset = dataset
        self._coordinates = Coordinates(centre, settings.fit_intercept)
        self._parameters = None if start is None else self._coordinates.parameters(*start)
        self._solver = QuasiNewton()

    def solve(self, C: float) -> Solution:
        dataset, settings = self._dataset, self._settings
        objective = Objective(dataset, self._penalty.ridge(C, dataset.column_count), settings.fit_intercept)
        with serial_blas:
            start = self._parameters
            if start is None:
                start = self._coordinates.base_rates(dataset.class_totals)
                size = SAMPLE * (dataset.column_count + 20)
                if 5 * size < dataset.row_count:
                    small = replace(objective, dataset=dataset.sample(size))
                    for point, gap in self._solver.iterates(small, start):
                        if not gap > SAMPLE_TOL * point.value:
                            break
                    start = point.parameters
            history = []
            for point, gap in self._solver.iterates(objective, start):
                history.append(point.value)
                if not gap > settings.tol * point.value or len(history) > (settings.max_iter or 1000):
                    break
        self._parameters = point.parameters
        converged = gap <= settings.tol * point.value
        return Solution(*self._coordinates.coefficients(point.parameters), point.value, converged, gap / point.value, len(history) - 1, np.array(history), None if converged else "no")
