"""Minimise a quadratic with a lasso penalty and bounds.

Coordinate descent finds which coordinates are free. Where it crawls, as on nearly equal columns,
those are solved for directly.

A `Hessian` is (blocks, diagonal, factors, signed factors): square blocks along the first
coordinates, plus the diagonal, plus factors @ signed_factors.T, whose width is a multiple of
LANES. The gradient at the present values is slopes + factors @ carried.
"""

import math

from logitkit.arrays import Array, Floats
from logitkit.kernels.cholesky import drop, factorise, solve
from logitkit.kernels.compiling import inlined, kernel, subroutine
from logitkit.kernels.vectors import LANES, load, multiply_add, repeat, store, total

Hessian = tuple[Floats, Floats, Floats, Floats]

# Sweeps end when one gains this share of the whole: next to nothing if the model is trusted.
EXACT_SHARE, ROUGH_SHARE = 1e-8, 1e-4
_MOST_DROPS = 200


@inlined
def settle(
    value: float, slope: float, curvature: float, lasso: float, lower: float, upper: float
) -> tuple[float, float]:
    """The best value of one coordinate, and the decrease that it brings."""
    pull = curvature * value - slope
    if abs(pull) <= lasso:
        best = 0.0 if lasso > 0 or curvature > 0 else value
    elif curvature > 0:
        best = (pull - lasso if pull > 0 else pull + lasso) / curvature
    else:
        best = value
    best = min(max(best, lower), upper)
    return best, _gain(value, best, slope, curvature, lasso)


@inlined
def _gain(value: float, new: float, slope: float, curvature: float, lasso: float) -> float:
    step = new - value
    return lasso * (abs(value) - abs(new)) - step * (slope + 0.5 * curvature * step)


@inlined
def _product(factors: Floats, at: int, others: Floats, start: int) -> float:
    sums, rank = repeat(0.0), factors.shape[1]
    for lane in range(0, rank, LANES):
        sums = multiply_add(load(factors, at * rank + lane), load(others, start + lane), sums)
    result: float = total(sums)
    return result


@subroutine
def _entry(hessian: Hessian, row: int, column: int) -> float:
    blocks, diagonal, factors, signed = hessian
    size = blocks.shape[1]
    entry = _product(factors, row, signed, column * factors.shape[1])
    block = row // size if len(blocks) > 1 else 0
    if row < len(blocks) * size and 0 <= column - block * size < size:
        entry += blocks[block, row - block * size, column - block * size]
    return entry + diagonal[row] if row == column else entry


@subroutine
def _move(hessian: Hessian, at: int, step: float, slopes: Floats, carried: Floats) -> None:
    blocks, diagonal, factors, signed = hessian
    size, rank = blocks.shape[1], factors.shape[1]
    slopes[at] += step * diagonal[at]
    for lane in range(0, rank, LANES):
        own = load(signed, at * rank + lane)
        store(carried, lane, multiply_add(own, repeat(step), load(carried, lane)))
    if at < len(blocks) * size:
        block = at // size
        row, others = blocks[block, at - block * size], slopes[block * size :]
        for other in range(size):
            others[other] += step * row[other]


@subroutine
def _solve_free(
    hessian: Hessian, limits: Floats, free: Array, work: Floats, matrix: Floats
) -> None:
    """Newton steps that keep each sign and bound. A coordinate that meets one is then held.

    work[0] has the free values, which are moved, and work[1] their slopes.
    """
    values, slopes, steps, edges = work[0], work[1], work[2], work[3]
    count = len(free)
    for row in range(count):
        for column in range(row, count):
            matrix[row, column] = _entry(hessian, free[row], free[column])
        slopes[row] += math.copysign(limits[0, free[row]], values[row])
    factorise(matrix, count)
    for _ in range(_MOST_DROPS):
        for row in range(count):
            steps[row] = -slopes[row]
        solve(matrix, count, steps)
        length, blocked = 1.0, -1
        for row in range(count):
            at, value, step = free[row], values[row], steps[row]
            edge = limits[2, at] if step > 0 else limits[1, at]
            if limits[0, at] > 0 and value * step < 0 and value * edge <= 0:
                edge = 0.0
            edges[row] = edge
            if step != 0 and (edge - value) / step < length:
                length, blocked = max((edge - value) / step, 0.0), row
        for row in range(count):
            values[row] += length * steps[row]
            slopes[row] *= 1.0 - length
        if blocked < 0:
            return
        values[blocked], slopes[blocked] = edges[blocked], 0.0
        drop(matrix, count, blocked)


@kernel
def minimise_quadratic(
    hessian: Hessian,
    limits: Floats,
    values: Floats,
    slopes: Floats,
    sweeps: int,
    rounds: int,
    share: float,
    carried: Floats,
    free: Array,
    work: Floats,
    matrix: Floats,
) -> float:
    """Move `values` until a sweep gains no more than `share` of the whole, which is returned.

    Each round is at most `sweeps` sweeps and, if the free coordinates fit in `matrix`, a direct
    solve. `limits` is (lasso, lower, upper). `carried` is zero; the arrays after it are scratch.
    """
    factors, curvatures, gained = hessian[2], work[4], 0.0
    for at in range(len(values)):
        curvatures[at] = _entry(hessian, at, at)
    for _ in range(rounds):
        for _ in range(sweeps):
            gain = 0.0
            for at in range(len(values)):
                slope, value = slopes[at] + _product(factors, at, carried, 0), values[at]
                best, own_gain = settle(
                    value, slope, curvatures[at], limits[0, at], limits[1, at], limits[2, at]
                )
                if best != value:
                    _move(hessian, at, best - value, slopes, carried)
                    values[at] = best
                    gain += own_gain
            gained += gain
            if gain <= share * gained:
                return gained
        count = 0
        for at in range(len(values)):
            is_inside = limits[1, at] < values[at] < limits[2, at] and curvatures[at] > 0
            if is_inside and (values[at] != 0 or limits[0, at] == 0):
                free[count], work[0, count] = at, values[at]
                work[1, count] = slopes[at] + _product(factors, at, carried, 0)
                count += 1
        if count > len(matrix):
            continue
        _solve_free(hessian, limits, free[:count], work, matrix)
        for row in range(count):
            at, new = free[row], work[0, row]
            slope = slopes[at] + _product(factors, at, carried, 0)
            gained += _gain(values[at], new, slope, curvatures[at], limits[0, at])
            _move(hessian, at, new - values[at], slopes, carried)
            values[at] = new
    return gained
