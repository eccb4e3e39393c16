"""How far to go along a direction."""

import math

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point

_TRIALS = 30
_SUFFICIENT_SHARE = 1e-4


def backtrack(
    objective: Objective, point: Point, direction: Floats, with_moments: bool
) -> Point | None:
    """The first point that is lower enough, trying the whole step first. None if there is none."""
    slope, length = float(np.vdot(point.gradient, direction)), 1.0
    for _ in range(_TRIALS):
        step = direction if length == 1 else length * direction
        trial = objective.evaluate(point.parameters + step, with_moments)
        end_slope = float(np.vdot(trial.gradient, direction))
        # The objective is convex, so a falling slope proves a decrease that rounding may hide.
        if trial.value <= point.value + _SUFFICIENT_SHARE * length * slope or end_slope < 0:
            return trial
        # Take the bottom of a parabola. After a huge overshoot the loss is linear, not quadratic,
        # and the bottom is no further than where the starting slope would use up the objective.
        excess = trial.value - point.value - length * slope
        bottom = -slope * length / (2 * excess) if 0 < excess < math.inf else 0.0
        length = min(length * min(max(bottom, 0.01), 0.5), 10 * point.value / -slope)
    return None
