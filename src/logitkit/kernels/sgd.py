"""Stochastic gradient steps, one per batch of rows. The gradients come from `add_loss_sums`."""

from typing import Any

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import inlined, kernel, subroutine
from logitkit.kernels.passes import Workspace, add_loss_sums
from logitkit.kernels.sparse import SparseParts, row_extent
from logitkit.kernels.vectors import prefetch

_NUMBERS_PER_LINE = 8
# The processor follows a long row by itself.
_MOST_FETCHED = 256


@kernel
def run_batches(
    parts: tuple[Floats, Array, Floats, Floats, Floats, Floats, Workspace, Floats],
    dense: Array | None,
    sparse: SparseParts | None,
    order: Array,
    batches: tuple[int, int, int, int],
    rule: tuple[Floats, Floats, float, float],
    state: tuple[Floats, Floats, Floats],
) -> float:
    """Take the steps of some batches of the rows in `order`, and return the rows' summed loss.

    `parts` are the other arguments of `add_loss_sums`; its coefficients, intercepts and sums are
    views of `state`, which is the flat parameters, sums and velocity. `batches` is the first, the
    stop, their size, and how many of the epoch's batches visit every column. `rule` is each
    parameter's rate and shrinkage, the momentum, and a factor for the epoch's last step.
    """
    centre, labels, weights, offsets, coefficients, intercepts, space, sums = parts
    first, stop, size, sweeps = batches
    rates, shrinkage, momentum, last_factor = rule
    width, count = len(intercepts), -(-len(order) // size)
    dense_end, intercept_start = len(centre) * width, len(coefficients) * width
    loss = 0.0
    for batch in range(first, stop):
        begin, end = batch * size, min((batch + 1) * size, len(order))
        _fetch(dense, sparse, labels, order, end, size)
        run = order, begin, end
        loss += add_loss_sums(
            dense, centre, sparse, run, labels, weights, offsets, coefficients, intercepts,
            space, sums,
        )  # fmt: skip
        factor = last_factor if batch == count - 1 else 1.0
        # Each sweep falls in the middle of the batches whose shrinkage it applies.
        if ((batch + 1) * sweeps + count // 2) // count > (batch * sweeps + count // 2) // count:
            _step(state, rates, shrinkage, momentum, factor, 0, len(rates))
        elif sparse is not None:
            _step(state, rates, shrinkage, momentum, factor, 0, dense_end)
            _step(state, rates, shrinkage, momentum, factor, intercept_start, len(rates))
            _step_stored(sparse, order[begin:end], dense_end, width, state, rates, factor)
    return loss


@subroutine
def _step(
    state: tuple[Floats, Floats, Floats],
    rates: Floats,
    shrinkage: Floats,
    momentum: float,
    factor: float,
    start: int,
    stop: int,
) -> None:
    """Move a range of parameters, and clear their sums for the next batch."""
    parameters, sums, velocity = state
    for at in range(np.uintp(start), np.uintp(stop)):
        change = -factor * rates[at] * sums[at] - shrinkage[at] * parameters[at]
        if momentum:
            change += momentum * velocity[at]
            velocity[at] = change
        parameters[at] += change
        sums[at] = 0.0


@subroutine
def _step_stored(
    sparse: SparseParts,
    rows: Array,
    first: int,
    width: int,
    state: tuple[Floats, Floats, Floats],
    rates: Floats,
    factor: float,
) -> None:
    """Move only the sparse columns that the rows store, and leave their shrinkage to a sweep."""
    _, columns, starts = sparse
    parameters, sums, own_rates = state[0][first:], state[1][first:], rates[first:]
    for row in rows:
        start, stop = row_extent(starts, row)
        if width == 1:
            for entry in range(start, stop):
                _move(parameters, sums, own_rates, factor, columns[entry])
        else:
            for entry in range(start, stop):
                for label in range(width):
                    at = np.intp(columns[entry]) * width + label
                    _move(parameters, sums, own_rates, factor, at)


@inlined
def _move(parameters: Floats, sums: Floats, rates: Floats, factor: float, at: Any) -> None:
    parameters[at] -= factor * rates[at] * sums[at]
    sums[at] = 0.0


@subroutine
def _fetch(
    dense: Array | None,
    sparse: SparseParts | None,
    labels: Array,
    order: Array,
    start: int,
    size: int,
) -> None:
    """Ask memory for the next batch's rows, which it cannot foresee once they are shuffled."""
    for position in range(start, min(start + size, len(order))):
        row = order[position]
        prefetch(labels, row)
        if dense is not None:
            for column in range(0, min(dense.shape[1], _MOST_FETCHED) + 7, _NUMBERS_PER_LINE):
                prefetch(dense, row * dense.shape[1] + column)
        if sparse is not None:
            values, columns, starts = sparse
            prefetch(starts, order[min(position + size, len(order) - 1)])
            first = np.intp(starts[row])
            stop = min(np.intp(starts[row + 1]), first + _MOST_FETCHED)
            for entry in range(first, stop + 7, _NUMBERS_PER_LINE):
                prefetch(values, entry)
                prefetch(columns, entry)
