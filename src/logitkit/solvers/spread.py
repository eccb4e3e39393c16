"""Each column's mean and spread, by which automatic steps suit columns in any units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point

# Below this share of a column's summed squares, its squares about the mean are only rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Spread:
    """Rows count by their curvature, so that these make up the diagonal of the loss's Hessian."""

    total: float
    means: Floats
    # The summed squares about the means.
    squares: Floats

    @classmethod
    def of(cls, sums: Floats, squares: Floats) -> Self:
        """From the weighted sums of the columns and of their squares, the intercept's last.

        A constant column has no spread, whatever rounding leaves.
        """
        total = max(float(sums[-1]), 1e-300)
        means = sums[:-1] / total
        about_means = squares[:-1] - means * sums[:-1]
        return cls(total, means, np.where(about_means > _ROUNDING * squares[:-1], about_means, 0.0))

    @classmethod
    def measure(cls, objective: Objective, point: Point) -> Self:
        """Measured at slopes of zero: a fitted model has next to no curvature on some rows."""
        if point.moments is None or point.parameters[:-1].any():
            point = objective.evaluate(np.zeros_like(point.parameters), with_moments=True)
        assert point.moments is not None
        sums, squares = (
            point.moments[..., 0] if point.gradient.shape[1] == 1 else point.moments.mean(2)
        )
        spread = cls.of(sums, squares)
        # Steps are divided by the spread, and the floor keeps a constant column's from being huge.
        return replace(spread, squares=np.maximum(spread.squares, _ROUNDING * squares[:-1]))

    def moved(self, by: Floats) -> Self:
        return replace(self, means=self.means + by)

    def merged(self, other: Self) -> Self:
        total, apart = self.total + other.total, other.means - self.means
        share = other.total / total
        squares = self.squares + other.squares + self.total * share * apart**2
        return type(self)(total, self.means + share * apart, squares)

    def curvatures(self, centre: Floats) -> Floats:
        """The Hessian's diagonal if the columns are measured from `centre`, the intercept last."""
        return np.append(self.squares + self.total * (self.means - centre) ** 2, self.total)[
            :, None
        ]


def unit_rates(curvatures: Floats, objective: Objective) -> Floats:
    """The step that each parameter would take by itself, per unit of gradient."""
    rates = curvatures + objective.ridge
    np.divide(1.0, rates, out=rates, where=rates > 1e-300)
    rates[-1] *= objective.fit_intercept
    return rates
