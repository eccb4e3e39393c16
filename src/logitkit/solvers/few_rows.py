"""Ridge on wide data: solve in the space of the rows, then confirm on the columns."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.problem.objective import Objective, Point
from logitkit.problem.penalty import Penalty
from logitkit.problem.row_space import RowSpace
from logitkit.solvers.newton import Newton
from logitkit.solvers.plan import suits_newton
from logitkit.solvers.protocol import INNER_STEPS
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.smooth_model import SmoothModel

_FEWEST_PASSES = 15
# The confirmation has only a loose bound to go by, so the start has to be much better than asked.
_INNER_SHARE = 1e-5


class FewRows(QuasiNewton):
    """Products of rows lose digits on unscaled columns. The confirming run then does the rest."""

    def __init__(self, penalty: Penalty, price: float) -> None:
        """`price` is what the row space costs, in passes. It is bought once as many are spent."""
        super().__init__(SmoothModel())
        self._penalty, self._inner = penalty, QuasiNewton(SmoothModel())
        self._unpaid = price - _FEWEST_PASSES
        self._space: RowSpace | None = None
        self._last: Floats | None = None

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        if self._unpaid > 0 or objective.has_free_columns:
            for point, height in super().iterates(objective, start, tol):
                yield point, height
                start, self._unpaid = point.parameters, self._unpaid - 1
                if self._unpaid <= 0 and not objective.has_free_columns:
                    break
            else:
                return
        yield from super().iterates(objective, self._solve_small(objective, start, tol), tol)

    def _solve_small(self, objective: Objective, start: Floats, tol: float) -> Floats:
        dataset = objective.dataset
        assert isinstance(dataset, MemoryDataset)
        unit = self._penalty.objective(dataset, 1.0, objective.fit_intercept).ridge[:-1, 0]
        space = self._space = self._space or RowSpace(dataset, unit)
        if not space.is_usable:
            return start
        C = float(unit[0] / objective.ridge[0, 0])
        small = Penalty().objective(space.dataset, C, objective.fit_intercept)
        if self._last is None:
            self._last = np.zeros((space.dataset.column_count + 1, start.shape[1]))
        aim = max(tol * _INNER_SHARE, 1e-14)
        if suits_newton(space.dataset):
            [attempt] = Newton(small, space.dataset, aim, INNER_STEPS).path(self._last, [1.0])
            self._last = attempt.parameters
            if attempt.height <= aim * attempt.history[-1]:
                return space.expand(self._last)
        for point, height in islice(self._inner.iterates(small, self._last, aim), INNER_STEPS):
            self._last = point.parameters
            if height <= aim * point.value:
                break
        return space.expand(self._last)
