"""Newton's method from start to end, for problems so small that Python would cost the most."""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.cholesky import factorise, solve
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.loss import loss_terms
from logitkit.kernels.vectors import LANES, load, multiply, multiply_add, repeat, total

_TRIALS = 30


@subroutine
def _value(columns: Floats, labels: Array, ridge: Floats, at: Floats, rows: Floats) -> float:
    """The objective. `rows` is weights and offsets, then gets scores, losses and derivatives."""
    offsets, scores, losses, value = rows[1], rows[2], rows[3], 0.0
    for row in range(len(scores)):
        scores[row] = offsets[row]
    for column in range(len(columns)):
        own, slope = columns[column], at[column]
        value += 0.5 * ridge[column] * slope * slope
        for row in range(len(scores)):
            scores[row] += slope * own[row]
    loss_terms(scores, labels, rows[0], len(scores), 1, losses, rows[4], rows[5])
    sums = repeat(0.0)
    for row in range(0, len(scores), LANES):
        sums = multiply_add(load(losses, row), repeat(1.0), sums)
    result: float = value + total(sums)
    return result


@subroutine
def _fill_derivatives(columns: Floats, rows: Floats, gradient: Floats, hessian: Floats) -> None:
    residuals, curvatures, last = rows[4], rows[5], len(columns) - 1
    for first in range(len(columns)):
        own = columns[first]
        for second in range(first, len(columns), 4):
            w, x = columns[second], columns[min(second + 1, last)]
            y, z = columns[min(second + 2, last)], columns[min(second + 3, last)]
            a = b = c = d = slope = repeat(0.0)
            for row in range(0, len(own), LANES):
                lanes = load(own, row)
                slope = multiply_add(lanes, load(residuals, row), slope)
                lanes = multiply(lanes, load(curvatures, row))
                a, b = multiply_add(lanes, load(w, row), a), multiply_add(lanes, load(x, row), b)
                c, d = multiply_add(lanes, load(y, row), c), multiply_add(lanes, load(z, row), d)
            gradient[first] = total(slope)
            hessian[first, second], hessian[first, second + 1] = total(a), total(b)
            hessian[first, second + 2], hessian[first, second + 3] = total(c), total(d)


@kernel
def minimise_small(
    columns: Floats,
    labels: Array,
    rows: Floats,
    ridge: Floats,
    parameters: Floats,
    share: float,
    history: Floats,
    work: Floats,
) -> tuple[int, float]:
    """Move `parameters` until a step promises at most `share` of the objective, for two classes.

    Returns how many values `history` got, and the last promise. Rows are padded to a multiple of
    LANES. `work` is scratch, with three more rows and columns than there are parameters.
    """
    size = len(columns)
    gradient, step, trial = work[size], work[size + 1], work[size + 2]
    value, promised = _value(columns, labels, ridge, parameters, rows), np.inf
    for count in range(len(history)):
        history[count] = value
        _fill_derivatives(columns, rows, gradient, work)
        for at in range(size):
            work[at, at] += ridge[at]
            gradient[at] += ridge[at] * parameters[at]
            step[at] = -gradient[at]
        factorise(work, size)
        solve(work, size, step)
        promised = 0.0
        for at in range(size):
            promised -= 0.5 * gradient[at] * step[at]
        if not promised > share * value or count + 1 == len(history):
            return count + 1, promised
        length = min(1.0, 0.6 * value / promised)
        for _ in range(_TRIALS):
            for at in range(size):
                trial[at] = parameters[at] + length * step[at]
            lower = _value(columns, labels, ridge, trial, rows)
            if lower <= value - 1e-4 * length * promised:
                break
            length *= 0.5
        else:
            return count + 1, promised
        value = lower
        for at in range(size):
            parameters[at] = trial[at]
    return len(history), promised
