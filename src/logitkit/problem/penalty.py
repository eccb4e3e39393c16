"""The penalty's shape. Its strength, C, varies along a path and is given apart."""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Dataset
from logitkit.errors import InputError
from logitkit.problem.objective import Objective


@dataclass(frozen=True)
class Penalty:
    """The penalty falls on scales * w, so standardising a column needs no change to X."""

    l1_ratio: float = 0.0
    factors: Floats | None = None
    scales: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.l1_ratio <= 1:
            raise InputError(f"l1_ratio must be from 0 to 1, not {self.l1_ratio!r}.")
        if self.factors is not None and not ((self.factors >= 0) & (self.factors < np.inf)).all():
            raise InputError("Every penalty factor must be a finite number, zero or more.")
        if not self.is_bounded:
            return
        lower = -np.inf if self.lower is None else self.lower
        upper = np.inf if self.upper is None else self.upper
        wrong = np.flatnonzero(~np.array((lower <= upper) & (lower < np.inf) & (upper > -np.inf)))
        if len(wrong):
            raise InputError(f"No number lies between the bounds of column {wrong[0]}.")

    @property
    def is_smooth(self) -> bool:
        return self.l1_ratio == 0 and not self.is_bounded

    @property
    def is_bounded(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def is_even(self) -> bool:
        """Whether every column is penalised alike."""
        return all(own is None or not np.ptp(own) for own in (self.factors, self.scales))

    def objective(self, dataset: Dataset, C: float, fit_intercept: bool) -> Objective:
        count = dataset.column_count
        ridge = self._strengths((1 - self.l1_ratio) / C, 2, count)
        if self.is_smooth:
            return Objective(dataset, ridge, fit_intercept)
        bounds = None
        if self.is_bounded:
            bounds = _column(self.lower, -np.inf, count), _column(self.upper, np.inf, count)
        lasso = self._strengths(self.l1_ratio / C, 1, count)
        return Objective(dataset, ridge, fit_intercept, lasso, bounds)

    def _strengths(self, strength: float, power: int, count: int) -> Floats:
        result = np.full((count + 1, 1), strength)
        result[-1] = 0.0
        if strength and self.factors is not None:
            result[:-1, 0] *= self.factors
        if strength and self.scales is not None:
            result[:-1, 0] *= self.scales**power
        return result


def _column(values: Floats | None, default: float, count: int) -> Floats:
    result = np.full((count + 1, 1), default)
    if values is not None:
        result[:-1, 0] = values
    return result
