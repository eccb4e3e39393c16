"""Ridge on wide dense data: solve in the space of the rows, then confirm on the columns."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.problem.objective import Objective, Point
from logitkit.problem.penalty import Penalty
from logitkit.problem.row_space import RowSpace
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.smooth_model import SmoothModel

INNER_STEPS = 100
# The confirmation has only a loose bound to go by, so the start has to be much better than asked.
_INNER_SHARE = 1e-5


class FewRows(QuasiNewton):
    """Products of rows lose digits on unscaled columns. The confirming run then does the rest."""

    def __init__(self, penalty: Penalty) -> None:
        super().__init__(SmoothModel())
        self._penalty, self._inner = penalty, QuasiNewton(SmoothModel())
        self._space: RowSpace | None = None
        self._last: Floats | None = None

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        dataset = objective.dataset
        assert isinstance(dataset, MemoryDataset)
        if objective.has_free_columns:
            return super().iterates(objective, start, tol)
        unit = self._penalty.objective(dataset, 1.0, objective.fit_intercept).ridge[:-1, 0]
        space = self._space = self._space or RowSpace(dataset, unit)
        if not space.is_usable:
            return super().iterates(objective, start, tol)
        C = float(unit[0] / objective.ridge[0, 0])
        small = Penalty().objective(space.dataset, C, objective.fit_intercept)
        if self._last is None:
            self._last = np.zeros((space.dataset.column_count + 1, start.shape[1]))
        aim = max(tol * _INNER_SHARE, 1e-14)
        for point, height in islice(self._inner.iterates(small, self._last, aim), INNER_STEPS):
            self._last = point.parameters
            if height <= aim * point.value:
                break
        return super().iterates(objective, space.expand(self._last), tol)
