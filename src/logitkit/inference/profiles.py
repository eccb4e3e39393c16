"""Profile likelihoods: the ends of intervals, and the price of holding parameters at zero."""

import math

import numpy as np

from logitkit.arrays import Floats
from logitkit.inference.likelihood import Spot, Surface, invert
from logitkit.inference.minimising import Minimum, Walk, constrained_moves

_MOST_JUMPS = 100
# A nearly quadratic profile is done within these, each jump correcting the last as it goes.
_EASY_JUMPS = 4
# The quadratic model makes up the last step, so these leave errors near 1e-8 standard errors.
_SETTLED = 1e-7
_CLOSE = 3e-4
_ROUGHLY_SETTLED = 1e-2
# A jump that lands this many times too high has left the valley that is to be followed.
_OVERSHOOT = 10.0
_SLIGHT_BEND = 0.3


def profile_interval(
    surface: Surface, best: Minimum, contrast: Floats, critical: float
) -> tuple[float, float]:
    """Where the signed root deviance of `contrast @ theta` is ±`critical`; NaN if not found."""
    move = constrained_moves(best.inverse, contrast[None])[:, 0]
    reach, estimate = (
        critical * math.sqrt(contrast @ best.inverse @ contrast),
        contrast @ best.spot.theta,
    )
    above = _end(surface, best, contrast, critical, reach * move)
    # To the third order, the valley bends the same way on both sides of the estimate.
    bend = above - reach * move
    is_slight = math.sqrt(bend @ best.information @ bend) < _SLIGHT_BEND * critical
    below = _end(surface, best, -contrast, critical, (bend if is_slight else 0.0) - reach * move)
    return float(estimate + contrast @ below), float(estimate + contrast @ above)


def _end(
    surface: Surface, best: Minimum, contrast: Floats, critical: float, move: Floats
) -> Floats:
    """The move from the estimate to the upper end, starting from a guess at it."""
    error, target = math.sqrt(contrast @ best.inverse @ contrast), critical**2 / 2
    walk = Walk(surface, best.spot, best.inverse, contrast[None])
    inside, outside, distance, change = 0.0, math.inf, 0.0, float(contrast @ move)
    for jump in range(_MOST_JUMPS):
        if jump:
            move = walk.step + change * walk.tangents[:, 0]
        landing = surface.evaluate(walk.spot.theta + move)
        if not landing.value - best.spot.value < _OVERSHOOT * (target + 1):
            change /= 2
            walk.settle(_SETTLED)
            continue
        walk.move_to(landing)
        distance += change
        walk.settle(_ROUGHLY_SETTLED if jump < _EASY_JUMPS else _SETTLED)
        height, slope = max(walk.lowest - best.spot.value, 0.0), float(walk.slopes[0])
        # Newton's method on the signed root, which is nearly straight.
        root = math.sqrt(2 * height)
        change = (critical - root) * root / slope if slope > 0 and root > 0 else math.inf
        if abs(change) < _CLOSE * error and walk.promised < _SETTLED:
            return walk.spot.theta + walk.step + change * walk.tangents[:, 0] - best.spot.theta
        if abs(height - target) > 100 * walk.promised:
            inside, outside = (distance, outside) if height < target else (inside, distance)
        if height < target and outside - inside < _CLOSE * error:
            outside = math.inf  # It was judged in a higher valley than this one.
        if not inside <= distance + change <= min(outside, 3 * distance):
            change = min((inside + outside) / 2, 3 * distance) - distance
    return np.full(len(contrast), math.nan)


def rise_when_zero(surface: Surface, best: Minimum, constraints: Floats, origin: Spot) -> float:
    """How far the minimum rises when `constraints @ theta` must be 0, as it is at `origin`."""
    theta, inverse = best.spot.theta, best.inverse
    start = surface.evaluate(
        theta - constrained_moves(inverse, constraints) @ (constraints @ theta)
    )
    if not start.value < origin.value:
        start, inverse = origin, invert(surface.information(origin.theta))
    walk = Walk(surface, start, inverse, constraints)
    return (
        float(np.maximum(walk.lowest - best.spot.value, 0)) if walk.settle(_SETTLED) else math.nan
    )
