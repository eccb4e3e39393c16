"""Two-class fits of few columns in memory, each in one call to a kernel."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import listed
from logitkit.kernels.aiming import new_lasso
from logitkit.kernels.newton import SHARE, minimise, new_state
from logitkit.kernels.survey import Rows, new_scratch, new_sums
from logitkit.kernels.team import dismiss, new_board
from logitkit.kernels.threads import in_parallel, thread_count
from logitkit.problem.objective import Objective
from logitkit.solvers.factor import reciprocal
from logitkit.solvers.plan import newton_plan, sample_size
from logitkit.solvers.protocol import Attempt
from logitkit.solvers.quasi_newton import SAMPLE_STEPS, SAMPLE_TOL
from logitkit.solvers.run import SAFETY

_MOST_STEPS = 60
# Threads are woken once for as many penalties as make steps of about this cost.
_BATCH_COST = 2e7
_NO_POSITIONS = np.empty(0, np.int64)
# Rows are put in order of length in runs of at least this many.
_WINDOW = 1024


class Newton:
    """`unit` is the objective at C = 1, with a penalty on every column and no bounds."""

    def __init__(self, unit: Objective, dataset: MemoryDataset, tol: float, max_iter: int) -> None:
        self._unit, self._tol, self._steps = unit, tol, min(max_iter, _MOST_STEPS)
        self._dataset, self._plan = dataset, newton_plan(dataset)
        dense, centre, sparse = dataset.matrix.parts()
        self._matrix, columns = (dense if len(centre) else None, sparse), dataset.column_count
        lengths = None if sparse is None else np.diff(sparse[2])
        self._rows = Rows(
            dataset.row_count,
            centre,
            _visiting_order(dataset, lengths),
            *dataset.block.per_row(),
            np.arange(columns, dtype=np.int32),
        )
        self._longest = 0 if lengths is None else int(lengths.max())
        self._state = new_state(columns + 1)
        self._lasso = None if unit.lasso is None else new_lasso(columns)

    def path(self, start: Floats | None, Cs: Sequence[float]) -> Iterator[Attempt]:
        if start is not None and Cs:
            self._begin(start, Cs[0])
        batch = int(_BATCH_COST / self._plan.cost) + 1
        for first in range(0, len(Cs), batch):
            board = new_board(len(self._scratch))
            work = partial(self._work, board, Cs[first : first + batch])
            yield from in_parallel(work, range(len(self._scratch)))[0]

    def _begin(self, start: Floats, C: float) -> None:
        state, dataset, self._is_surveyed = self._state, self._dataset, False
        parts, first = thread_count(4 * self._plan.cost), dataset.dense_count
        self._sums = new_sums(parts, first, dataset.column_count - first)
        self._scratch = [new_scratch(first, self._longest) for _ in range(parts)]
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

    def _work(self, board: Integers, Cs: Sequence[float], member: int) -> list[Attempt]:
        if member:
            self._minimise(board, member, np.empty(0), np.empty(0))
            return []
        try:
            return [self._lead(board, C) for C in Cs]
        finally:
            dismiss(board)

    def _lead(self, board: Integers, C: float) -> Attempt:
        state, dataset, unit = self._state, self._dataset, self._unit
        ridge = unit.ridge[: dataset.column_count + unit.fit_intercept, 0] / C
        if self._lasso is not None and unit.lasso is not None:
            self._lasso.limits[0] = unit.lasso[:-1, 0] / C
        state.trial[:], state.notes[SHARE] = state.parameters, self._plan.rows / dataset.row_count
        history = np.empty(self._steps + 1)
        steps, promised = self._minimise(board, 0, ridge, history)
        self._is_surveyed = promised < math.inf
        parameters = state.parameters[:, None].copy()
        return Attempt(parameters, history[:steps].tolist(), SAFETY * promised)

    def _minimise(
        self, board: Integers, member: int, ridge: Floats, history: Floats
    ) -> tuple[int, float]:
        return minimise(
            *self._matrix, self._rows, ridge, self._lasso, self._tol / SAFETY, self._is_surveyed,
            self._state, self._sums, self._scratch[member], board, member, history,
        )  # fmt: skip


def _visiting_order(dataset: MemoryDataset, lengths: Integers | None) -> Integers:
    """Rows of one length go together, since a processor guesses each loop's end by the last."""
    rows = dataset.block.rows
    if lengths is None or len(rows) < _WINDOW or np.ptp(lengths) < 4:
        return _NO_POSITIONS if isinstance(rows, range) and not rows.start else listed(rows)
    window = max(_WINDOW, len(rows) // 255)
    keys = np.repeat(np.arange(0, 1 << 16, 256, dtype=np.uint16)[: len(rows) // window + 1], window)
    keys = keys[: len(rows)] + np.minimum(dataset.block.own(lengths), 255).astype(np.uint16)
    return listed(rows)[np.argsort(keys, kind="stable")]
