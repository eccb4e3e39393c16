"""The solvers' parameters, and the way back to the user's coefficients.

Parameters are one array of shape (columns + 1, 1 or classes) that ends with the intercepts. Those
are the scores at a centre near the data, where they do not cancel against large column values.
"""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import score_width


@dataclass(frozen=True)
class Coordinates:
    centre: Floats
    fit_intercept: bool

    def parameters(self, coefficients: Floats, intercepts: Floats) -> Floats:
        result = np.zeros((len(self.centre) + 1, len(coefficients)))
        result[:-1] = coefficients.T
        if self.fit_intercept:
            result[-1] = intercepts + self.centre @ result[:-1]
        return result

    def coefficients(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Coefficients of shape (1 or classes, columns), and intercepts."""
        return parameters[:-1].T, parameters[-1] - self.centre @ parameters[:-1]

    def base_rates(self, class_totals: Floats) -> Floats:
        """The best parameters that use no column."""
        # A class can be absent from a fold. Its intercept is then very low, but finite.
        logs = np.log(np.where(class_totals > 0, class_totals, class_totals.sum() * 1e-12))
        result = np.zeros((len(self.centre) + 1, score_width(len(logs))))
        if self.fit_intercept:
            result[-1] = logs[1] - logs[0] if len(logs) == 2 else logs - logs.mean()
        return result
