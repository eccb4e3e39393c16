"""The driver: it picks a solver, says when it is done, and carries warm starts along a path."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.data.finite import refuse_non_finite
from logitkit.errors import InputError
from logitkit.kernels.threads import serial_blas
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.objective import Objective
from logitkit.problem.penalty import Penalty
from logitkit.solvers.choice import choose_shortcut, choose_solver
from logitkit.solvers.memory import refuse_oversized
from logitkit.solvers.newton import Newton
from logitkit.solvers.protocol import Attempt, Shortcut
from logitkit.solvers.settings import SolverSettings

# Sums of doubles cannot show a smaller relative change.
_TIGHTEST_TOL = 1e-13
# Unpenalised separable data has no minimum. The fit stops at this share of the starting loss.
_SEPARATED_SHARE = 1e-9


@dataclass(frozen=True)
class Solution:
    C: float
    l1_ratio: float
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
        self._solver = choose_solver(settings, penalty, dataset)
        self._tol = max(min(settings.tol, settings.aim), _TIGHTEST_TOL)
        given = settings.max_iter
        self._max_iter = self._solver.default_max_iter if given is None else given
        self._shortcut: Shortcut | None = None
        self._shortcut_start: Floats | None = None
        # Made now, and not on whichever thread solves first: folds share what the first one makes.
        if (shortcut := choose_shortcut(settings, penalty, dataset)) is not None:
            assert isinstance(dataset, MemoryDataset)
            unit, known = self._objective(1.0), self._parameters
            with np.errstate(over="ignore", invalid="ignore"):
                self._shortcut = shortcut(unit, dataset, self._tol, self._max_iter)
            self._shortcut_start = unit.admissible(self._base_rates() if known is None else known)

    def solve(self, C: float) -> Solution:
        [solution] = self.path([C])
        return solution

    def path(self, Cs: Sequence[float]) -> Iterator[Solution]:
        """The solutions in turn. This is quickest from the strongest penalty to the weakest."""
        for C in Cs:
            if not C > 0:
                raise InputError(f"C must be above zero, not {C!r}. Use inf for no penalty.")
        attempts = self._attempts(list(filter(math.isfinite, Cs)))
        # Telling BLAS takes longer than a small fit does, and the Newton kernel has no use for it.
        blas = nullcontext() if isinstance(self._shortcut, Newton) else serial_blas
        for C in Cs:
            # Trial steps may overflow; the line search then shortens them.
            with blas, np.errstate(over="ignore", invalid="ignore", under="ignore"):
                attempt = next(attempts) if self._shortcut and math.isfinite(C) else None
                history, gap, advice = self._finish(C, attempt)
                assert self._parameters is not None
                coefficients = self._coordinates.coefficients(self._parameters)
            yield Solution(
                C,
                self._penalty.l1_ratio,
                *coefficients,
                objective=history[-1],
                converged=advice is None,
                optimality=gap,
                iterations=len(history) - 1,
                history=np.array(history),
                advice=advice,
            )

    def _attempts(self, Cs: Sequence[float]) -> Iterator[Attempt | None]:
        assert self._shortcut is not None
        start, self._shortcut_start = self._shortcut_start, None
        yield from self._shortcut.path(start, Cs)

    def _finish(self, C: float, attempt: Attempt | None) -> tuple[list[float], float, str | None]:
        """The history, the relative gap and any advice."""
        history: list[float] = []
        if attempt is not None:
            self._parameters, history, height = attempt
            last = history[-1]
            is_done = height <= self._tol * last and self._vanished < last < math.inf
            for iteration, value in enumerate(history if is_done else history[:-1]):
                gap = min((value - last + height) / value, 1.0) if value else 0.0
                self._tell(iteration, value, gap)
            if is_done:
                return history, height / last, None
        with serial_blas:
            return self._iterate(C, history[:-1])

    def _iterate(self, C: float, history: list[float]) -> tuple[list[float], float, str | None]:
        objective, start = self._objective(C), self._parameters
        if start is None:
            start = self._solver.cold_start(objective, self._base_rates())
        cure = "No lower point could be found. Look for extreme values or nearly equal columns."
        for point, height in self._solver.iterates(objective, start, self._tol):
            if math.isnan(height):
                refuse_non_finite(objective.dataset)
            self._parameters = point.parameters
            gap = min(height / point.value, 1.0) if point.value else 0.0
            history.append(point.value)
            self._tell(len(history) - 1, point.value, gap)
            if point.value < self._vanished and objective.has_free_columns:
                return history, 1.0, _SEPARATED
            if gap <= self._tol:
                return history, gap, None
            if len(history) > self._max_iter:
                cure = f"It stopped at max_iter={self._max_iter}. Raise max_iter."
                break
        if gap <= self._settings.tol:
            return history, gap, None
        distance = f"about {gap:.1e}" if gap < 1 else "far"
        advice = (
            f"The fit did not converge: its objective is {distance} above the minimum "
            f"in relative terms, and tol is {self._settings.tol:g}. {self._solver.cure() or cure}"
        )
        return history, gap, advice

    def _objective(self, C: float) -> Objective:
        return self._penalty.objective(self._dataset, C, self._settings.fit_intercept)

    def _base_rates(self) -> Floats:
        return self._coordinates.base_rates(self._dataset.class_totals)

    def _tell(self, iteration: int, value: float, gap: float) -> None:
        if self._settings.on_iteration is not None:
            self._settings.on_iteration(iteration, value, gap)

    @cached_property
    def _vanished(self) -> float:
        """An objective below which the classes count as separated."""
        totals = self._dataset.class_totals
        return _SEPARATED_SHARE * float(totals.sum() - totals.max() or totals.sum())


_SEPARATED = (
    "The classes are perfectly separated, so without a penalty the coefficients grow without "
    "limit and there is no optimum. Use a finite C."
)
