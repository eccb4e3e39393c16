"""Two-class ridge fits of few columns in memory, each in one call to a kernel."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import listed
from logitkit.kernels.compiling import read_only
from logitkit.kernels.newton import State, minimise
from logitkit.kernels.survey import Rows, Sums, new_scratch, new_sums
from logitkit.kernels.team import new_board
from logitkit.kernels.threads import in_parallel, thread_count
from logitkit.problem.objective import Objective
from logitkit.solvers.factor import reciprocal
from logitkit.solvers.plan import newton_plan, sample_size
from logitkit.solvers.protocol import Attempt
from logitkit.solvers.quasi_newton import SAMPLE_STEPS, SAMPLE_TOL
from logitkit.solvers.run import SAFETY

_MOST_STEPS = 60
_NO_POSITIONS = np.empty(0, np.int64)
# Rows are put in order of length in runs of at least this many.
_WINDOW = 1024


class Newton:
    """`unit` is the objective at C = 1, with a penalty on every column."""

    def __init__(self, unit: Objective, dataset: MemoryDataset, tol: float, max_iter: int) -> None:
        self._unit, self._tol, self._steps = unit, tol, min(max_iter, _MOST_STEPS)
        self._dataset, self._plan = dataset, newton_plan(dataset)
        dense, centre, sparse = dataset.matrix.parts()
        self._matrix, size = (dense, sparse), dataset.column_count + 1
        lengths = None if sparse is None else np.diff(sparse[2])
        self._longest = 0 if lengths is None else int(lengths.max())
        self._rows = Rows(
            centre,
            _visiting_order(dataset, lengths),
            *dataset.block.per_row(),
            np.arange(size, dtype=np.int32),
        )
        parameters, trial, weights, gradient, step = np.zeros((5, size))
        self._state = State(
            parameters, trial, read_only(trial), weights, np.ones(1), gradient, step,
            np.empty((size, size)),
        )  # fmt: skip
        self._sums: Sums | None = None

    def path(self, start: Floats | None, Cs: Sequence[float]) -> Iterator[Attempt]:
        for C in Cs:
            if start is not None:
                self._begin(start, C)
                start = None
            yield self._solve(C)

    def _begin(self, start: Floats, C: float) -> None:
        state, dataset, self._sums = self._state, self._dataset, None
        state.parameters[:] = start[:, 0]
        if not start[:-1].any() and (size := sample_size(dataset)) is not None:
            few = dataset.sample(size)
            sample = Newton(replace(self._unit, dataset=few), few, SAMPLE_TOL, SAMPLE_STEPS)
            [attempt] = sample.path(start, [C])
            if attempt.height <= SAMPLE_TOL * attempt.history[-1]:
                state.parameters[:] = attempt.parameters[:, 0]
                state.column_weights[:] = sample._state.column_weights
                return
        if self._plan.rows < dataset.row_count:
            moments = self._unit.evaluate(start, with_moments=True).moments
            assert moments is not None
            state.column_weights[:] = reciprocal(moments[1] + self._unit.ridge / C)[:, 0]

    def _solve(self, C: float) -> Attempt:
        state, dataset, is_surveyed = self._state, self._dataset, self._sums is not None
        first, count = dataset.dense_count, dataset.row_count
        sums = self._sums or new_sums(
            thread_count(4 * self._plan.cost), first, dataset.column_count - first
        )
        parts = len(sums.products)
        board, history = new_board(parts), np.empty(self._steps + 1)
        ridge = self._unit.ridge[: dataset.column_count + self._unit.fit_intercept, 0] / C
        state.trial[:], state.share[0] = state.parameters, self._plan.rows / count

        def work(member: int) -> tuple[int, float]:
            return minimise(
                *self._matrix, self._rows, count, ridge, self._tol / SAFETY, is_surveyed, state,
                sums, new_scratch(first, self._longest), board, member, history,
            )  # fmt: skip

        steps, promised = in_parallel(work, range(parts))[0]
        self._sums = sums if promised < math.inf else None
        return Attempt(
            state.parameters[:, None].copy(), history[:steps].tolist(), SAFETY * promised
        )


def _visiting_order(dataset: MemoryDataset, lengths: Integers | None) -> Integers:
    """Rows of one length go together, since a processor guesses each loop's end by the last."""
    rows = dataset.block.rows
    if lengths is None or len(rows) < _WINDOW or np.ptp(lengths) < 4:
        return _NO_POSITIONS if isinstance(rows, range) and not rows.start else listed(rows)
    window = max(_WINDOW, len(rows) // 255)
    keys = np.repeat(np.arange(0, 1 << 16, 256, dtype=np.uint16)[: len(rows) // window + 1], window)
    keys = keys[: len(rows)] + np.minimum(dataset.block.own(lengths), 255).astype(np.uint16)
    return listed(rows)[np.argsort(keys, kind="stable")]
