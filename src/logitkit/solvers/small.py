"""Ridge fits of small two-class problems, in one call to a kernel."""

from collections.abc import Iterator, Sequence

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import listed
from logitkit.kernels.newton import minimise_small
from logitkit.kernels.vectors import LANES
from logitkit.problem.objective import Objective
from logitkit.solvers.protocol import Attempt
from logitkit.solvers.run import SAFETY

_MOST_STEPS = 60


class SmallNewton:
    """`unit` is the objective at C = 1, with a penalty on every column."""

    def __init__(self, unit: Objective, dataset: MemoryDataset, tol: float, max_iter: int) -> None:
        self._unit, self._tol, self._steps = unit, tol, min(max_iter, _MOST_STEPS)
        count, size = dataset.row_count, dataset.column_count + unit.fit_intercept
        padded = -(-count // LANES) * LANES
        taken = dataset.matrix.take(listed(dataset.block.rows), np.arange(dataset.column_count))
        self._columns, self._rows = np.zeros((size, padded)), np.zeros((6, padded))
        self._labels = np.zeros(padded, np.int64)
        self._columns[:, :count], self._labels[:count] = taken.T[:size], dataset.labels
        self._rows[0, :count] = 1.0 if dataset.weights is None else dataset.weights
        if dataset.offsets is not None:
            self._rows[1, :count] = dataset.offsets[:, 0]

    def path(self, start: Floats | None, Cs: Sequence[float]) -> Iterator[Attempt]:
        size = len(self._columns)
        if start is not None:
            self._parameters = start
        for C in Cs:
            parameters, history = self._parameters.copy(), np.empty(self._steps + 1)
            count, promised = minimise_small(
                self._columns,
                self._labels,
                self._rows,
                self._unit.ridge[:size, 0] / C,
                parameters.ravel()[:size],
                self._tol / SAFETY,
                history,
                np.empty((size + 3, size + 3)),
            )
            self._parameters = parameters
            yield Attempt(parameters, history[:count].tolist(), SAFETY * promised)
