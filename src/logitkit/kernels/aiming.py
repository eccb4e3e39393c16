"""A whole Hessian of the loss, and the step to the minimum of the model that it gives.

The intercept is the last parameter. `ridge` has an entry for each parameter that may move.
"""

from typing import NamedTuple

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.cholesky import DAMPING, factorise, solve
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.coordinates import EXACT_SHARE, minimise_quadratic

# A step teaches nothing if rounding could account for its curvature.
FAINTEST_CURVATURE = 1e-12


class Lasso(NamedTuple):
    """The arguments of `minimise_quadratic`."""

    limits: Floats
    block: Floats
    diagonal: Floats
    no_factors: Floats
    values: Floats
    slopes: Floats
    nothing_carried: Floats
    free: Array
    work: Floats


def new_lasso(size: int) -> Lasso:
    limits, (diagonal, values, slopes) = np.empty((3, size)), np.empty((3, size))
    limits[1], limits[2] = -np.inf, np.inf
    return Lasso(
        limits, np.empty((1, size, size)), diagonal, np.empty((size, 0)), values, slopes,
        np.empty(0), np.empty(size, np.int64), np.empty((5, size)),
    )  # fmt: skip


@kernel
def learn(hessian: Floats, step: Floats, change: Floats, product: Floats) -> None:
    """The BFGS update by which `step` brings this `change` in gradient. `product` is scratch."""
    seen = expected = faintest = 0.0
    for row in range(len(step)):
        product[row] = 0.0
    for row in range(len(step)):
        own, amount = hessian[row], step[row]
        for column in range(len(step)):
            product[column] += amount * own[column]
    for row in range(len(step)):
        seen, expected = seen + step[row] * change[row], expected + step[row] * product[row]
        faintest += FAINTEST_CURVATURE * hessian[row, row] * step[row] ** 2
    for row in range(len(step) if min(seen, expected) > faintest else 0):
        own, up, down = hessian[row], change[row] / seen, product[row] / expected
        for column in range(len(step)):
            own[column] += up * change[column] - down * product[column]


@subroutine
def aim_under_ridge(
    hessian: Floats, ridge: Floats, gradient: Floats, step: Floats, factor: Floats
) -> tuple[float, bool]:
    """The promised decrease, and whether damping leaves every direction in view."""
    size, promised, is_clear = len(ridge), 0.0, True
    for row in range(size):
        for column in range(row, size):
            factor[row, column] = hessian[row, column]
        factor[row, row] += ridge[row]
        step[row] = -gradient[row]
    factorise(factor, size)
    solve(factor, size, step)
    for at in range(size):
        promised -= 0.5 * gradient[at] * step[at]
        is_clear &= factor[at, at] ** 2 > 10 * DAMPING * (hessian[at, at] + ridge[at])
    return promised, is_clear


@subroutine
def aim_under_lasso(
    hessian: Floats,
    ridge: Floats,
    lasso: Lasso,
    value: float,
    parameters: Floats,
    gradient: Floats,
    step: Floats,
    factor: Floats,
) -> float:
    """The promised decrease. Sweeps need centred columns, on which the intercept has no say."""
    limits, block, diagonal, no_factors, values, slopes, nothing_carried, free, work = lasso
    last, sums = len(hessian) - 1, hessian[-1]
    scale = 1 / sums[last] if len(ridge) > last else 0.0
    for row in range(last):
        mean, own = sums[row] * scale, block[0, row]
        for column in range(last):
            own[column] = hessian[row, column] - mean * sums[column]
        values[row], slopes[row] = parameters[row], gradient[row] - mean * gradient[last]
        # Rounding leaves nothing of a constant column, and a sample can miss a rare one.
        floor = 1e-12 * hessian[row, row] + slopes[row] ** 2 / (100 * value)
        diagonal[row] = ridge[row] + max(floor - own[row], 1e-12 * hessian[row, row])
    promised = minimise_quadratic(
        (block, diagonal, no_factors, no_factors), limits, values, slopes, 2 + last // 30, 12,
        EXACT_SHARE, nothing_carried, free, work, factor,
    )  # fmt: skip
    step[last] = -gradient[last] * scale
    for at in range(last):
        step[at] = values[at] - parameters[at]
        step[last] -= step[at] * sums[at] * scale
    result: float = promised + 0.5 * gradient[last] ** 2 * scale
    return result
