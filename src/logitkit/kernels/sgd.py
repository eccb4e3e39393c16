"""Stochastic gradient steps, one per batch of rows. The gradients come from `add_loss_sums`."""

from typing import Any

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import inlined, kernel, subroutine
from logitkit.kernels.passes import Workspace, add_loss_sums
from logitkit.kernels.sparse import MOST_FETCHED, SparseParts, fetch_row, row_extent
from logitkit.kernels.vectors import NUMBERS_PER_LINE, prefetch

Rule = tuple[Floats, Floats, Floats, float, float]


@kernel
def run_batches(
    parts: tuple[Floats, Array, Floats, Floats, Floats, Floats, Workspace, Floats],
    dense: Array | None,
    sparse: SparseParts | None,
    order: Array,
    batches: tuple[int, int, int, int],
    rule: Rule,
    anchor: tuple[Floats, Floats, Floats],
    state: tuple[Floats, Floats, Floats],
) -> float:
    """Take the steps of some batches of the rows in `order`, and return the rows' summed loss.

    `parts` are the other arguments of `add_loss_sums`; its coefficients, intercepts and sums are
    views of `state`, which is the flat parameters, sums and velocity. `batches` is the first, the
    stop, their size, and how many of the epoch's batches visit every column. `rule` is each
    parameter's rate, shrinkage and drift, the momentum, and a factor for the epoch's last step.
    Unless the drift is empty, each batch's gradient at `anchor` is subtracted: that is negated
    weights, coefficients and intercepts.
    """
    centre, labels, weights, offsets, coefficients, intercepts, space, sums = parts
    first, stop, size, sweeps = batches
    rates, _, drift, _, last_factor = rule
    width, count = len(intercepts), -(-len(order) // size)
    dense_end, intercept_start = len(centre) * width, len(coefficients) * width
    # Wide sparse rows move their columns directly, which saves two visits to each through sums.
    is_direct = sweeps < count and width == 1 and not len(centre) + len(drift)
    is_direct = is_direct and size <= len(space[0])
    wanted_sums, loss = sums[: 0 if is_direct else 1], 0.0
    for batch in range(first, stop):
        begin, end = batch * size, min((batch + 1) * size, len(order))
        _fetch(dense, sparse, labels, order, end, size)
        run = order, begin, end
        loss += add_loss_sums(
            dense, centre, sparse, run, labels, weights, offsets, coefficients, intercepts,
            space, wanted_sums,
        )  # fmt: skip
        if len(drift):
            add_loss_sums(
                dense, centre, sparse, run, labels, anchor[0], offsets, anchor[1], anchor[2],
                space, sums,
            )  # fmt: skip
        factor = last_factor if batch == count - 1 else 1.0
        if sparse is not None and is_direct:
            _step_directly(sparse, order[begin:end], space[3][1], state, rates, factor)
        # Each sweep falls in the middle of the batches whose shrinkage it applies.
        if ((batch + 1) * sweeps + count // 2) // count > (batch * sweeps + count // 2) // count:
            _step(state, rule, factor, 0, len(rates))
        elif sparse is not None:
            _step(state, rule, factor, 0, dense_end)
            _step(state, rule, factor, intercept_start, len(rates))
            if not is_direct:
                _step_stored(sparse, order[begin:end], dense_end, width, state, rates, factor)
    return loss


@subroutine
def _step(
    state: tuple[Floats, Floats, Floats],
    rule: Rule,
    factor: float,
    start: int,
    stop: int,
) -> None:
    """Move a range of parameters, and clear their sums for the next batch."""
    parameters, sums, velocity = state
    rates, shrinkage, drift, momentum, _ = rule
    for at in range(np.uintp(start), np.uintp(stop)):
        change = -factor * rates[at] * sums[at] - shrinkage[at] * parameters[at]
        if len(drift):
            change += drift[at]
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
    """Move only the sparse columns that the rows store, and leave the rest to a sweep."""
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


@subroutine
def _step_directly(
    sparse: SparseParts,
    rows: Array,
    residuals: Floats,
    state: tuple[Floats, Floats, Floats],
    rates: Floats,
    factor: float,
) -> None:
    """Like `_step_stored`, from the residuals of one tile. The intercept's sum is left behind."""
    values, columns, starts = sparse
    parameters, sums, _ = state
    for position, row in enumerate(rows):
        residual = residuals.flat[position]
        sums[len(rates) - 1] += residual
        start, stop = row_extent(starts, row)
        for entry in range(start, stop):
            column = columns[entry]
            parameters[column] -= factor * residual * values[entry] * rates[column]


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
            for column in range(0, min(dense.shape[1], MOST_FETCHED) + 7, NUMBERS_PER_LINE):
                prefetch(dense, row * dense.shape[1] + column)
        if sparse is not None:
            prefetch(sparse[2], order[min(position + size, len(order) - 1)])
            fetch_row(sparse, row)
