"""Coordinate descent on a quadratic with a lasso penalty and bounds."""

from logitkit.arrays import Floats
from logitkit.kernels.compiling import inlined, kernel
from logitkit.kernels.vectors import LANES, load, multiply_add, repeat, store, total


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
    step = best - value
    return best, lasso * (abs(value) - abs(best)) - step * (slope + 0.5 * curvature * step)


@kernel
def descend_quadratic(
    values: Floats,
    slopes: Floats,
    blocks: Floats,
    diagonal: Floats,
    factors: Floats,
    signed_factors: Floats,
    carried: Floats,
    curvatures: Floats,
    limits: Floats,
    sweeps: int,
    share: float,
) -> bool:
    """Sweep until one sweep gains no more than `share` of what all have. Says whether it did.

    The Hessian is the square `blocks` along the first coordinates, plus `diagonal`, plus factors
    @ signed_factors.T, whose width is a multiple of LANES. `curvatures` is its whole diagonal.
    The gradient at `values` is slopes + factors @ carried. `limits` is (lasso, lower, upper).
    """
    size, rank = blocks.shape[1], factors.shape[1]
    gained = 0.0
    for _ in range(sweeps):
        gain = 0.0
        for at in range(len(values)):
            sums = repeat(0.0)
            for lane in range(0, rank, LANES):
                sums = multiply_add(load(factors, at * rank + lane), load(carried, lane), sums)
            slope, value = slopes[at] + total(sums), values[at]
            best, own_gain = settle(
                value, slope, curvatures[at], limits[0, at], limits[1, at], limits[2, at]
            )
            if best == value:
                continue
            step, values[at] = best - value, best
            gain += own_gain
            slopes[at] += step * diagonal[at]
            for lane in range(0, rank, LANES):
                own = load(signed_factors, at * rank + lane)
                store(carried, lane, multiply_add(own, repeat(step), load(carried, lane)))
            if at < len(blocks) * size:
                row, others = blocks[at // size, at % size], slopes[at - at % size :]
                for other in range(size):
                    others[other] += step * row[other]
        gained += gain
        if gain <= share * gained:
            return True
    return False
