"""The penalty's shape. Its strength, C, varies along a path and is given apart."""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats


@dataclass(frozen=True)
class Penalty:
    """The penalty falls on scales * w, so standardising a column needs no change to X."""

    l1_ratio: float = 0.0
    factors: Floats | None = None
    scales: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None

    def ridge(self, C: float, column_count: int) -> Floats:
        """Each parameter's multiplier of w^2 / 2, as a column that ends with the intercept's 0."""
        return self._per_parameter((1 - self.l1_ratio) / C, 2, column_count)

    def _per_parameter(self, strength: float, power: int, column_count: int) -> Floats:
        result = np.full((column_count + 1, 1), strength)
        result[-1] = 0.0
        if self.factors is not None:
            result[:-1, 0] *= self.factors
        if self.scales is not None:
            result[:-1, 0] *= self.scales**power
        return result
