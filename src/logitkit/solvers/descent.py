"""What gradient descent and SGD share: where they start, how high they are, and what went wrong."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from logitkit.arrays import Floats
from logitkit.errors import InputError
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.plan import UNNOTICED_COST, pass_cost
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.smooth_model import SmoothModel

_MOST_SOUNDING_STEPS = 500
_SOUNDING_PASSES = 30
_ROUNDING = 1e-12
# An objective that has grown by this factor is not coming back.
_DIVERGED = 1e15


class Descent(ABC):
    """A solver that only supplies points. A given step size is taken as it is, from zero."""

    default_max_iter: int

    def __init__(self, settings: SolverSettings) -> None:
        self.settings = settings
        self.values: list[float] = []

    @abstractmethod
    def points(self, objective: Objective, start: Point) -> Iterator[Point]:
        """The point after each epoch."""

    def cold_start(self, objective: Objective, base_rates: Floats) -> Floats:
        return base_rates if self.settings.step_size is None else np.zeros_like(base_rates)

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        point: Point | None = objective.evaluate(start, with_moments=True)
        assert point is not None
        if not is_finite(point):
            yield point, math.nan
            return
        limit = self.default_max_iter if self.settings.max_iter is None else self.settings.max_iter
        points, self.values, floor = self.points(objective, point), [], None
        while point is not None:
            self.values.append(point.value)
            epoch = len(self.values) - 1
            # Slow progress does not show that the minimum is near, only that it is time to look.
            change = abs(self.values[-2] - point.value) if epoch else math.inf
            if floor is None and (0 < change <= 10 * tol * point.value or self._is_stuck()):
                floor = sound_floor(objective, point, tol)
            if floor is None and epoch == limit and self._is_worth_sounding(objective):
                floor = sound_floor(objective, point, 0.01, steps=epoch // 4)
            yield point, math.inf if floor is None else max(point.value - floor, 0.0)
            point = next(points, None)

    def cure(self) -> str | None:
        if self.settings.step_size is None or not oscillates(self.values):
            return None
        return (
            f"The objective rises and falls, so the step size {self.settings.step_size:g} is too "
            "large to settle. Lower it, or leave it out to have it chosen."
        )

    def _is_worth_sounding(self, objective: Objective) -> bool:
        """On large data, measuring how far a few epochs fall short costs as much as they did."""
        is_long = len(self.values) > _SOUNDING_PASSES
        return is_long or pass_cost(objective.dataset) < 5 * UNNOTICED_COST

    def _is_stuck(self) -> bool:
        """Whether no epoch has made any difference yet, as at a start that is already the best."""
        return len(self.values) > 1 and self.values[-1] == self.values[0]


def sound_floor(
    objective: Objective, point: Point, tol: float, steps: int = _MOST_SOUNDING_STEPS
) -> float:
    """An estimate of the minimum that errs downwards. The default solver's points are not kept."""
    floor = 0.0
    for lower, height in islice(
        QuasiNewton(SmoothModel()).iterates(objective, point.parameters, tol / 10), steps + 1
    ):
        floor = lower.value - height if height < lower.value else 0.0
        if height <= tol / 10 * lower.value or lower.value < _ROUNDING * point.value:
            break
    return floor


def is_finite(point: Point) -> bool:
    assert point.moments is not None
    return math.isfinite(point.value + point.moments[1].sum())


def oscillates(values: Sequence[float]) -> bool:
    """Whether the objective still rose in the later half of a run, or ended above its start."""
    later = np.array(values[(len(values) - 1) // 2 :])
    rose = (np.diff(later) > _ROUNDING * later[1:]).any()
    return bool(rose or values[-1] > (1 + _ROUNDING) * values[0])


def refuse_divergence(value: float, usual: float, step_size: float) -> None:
    if not value <= _DIVERGED * usual:
        raise InputError(
            f"The fit diverged: with the step size {step_size:g} the objective grows without "
            "limit. Lower the step size, scale the columns, or weaken the penalty."
        )
