"""How far to go along a direction."""

import math

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point

_TRIALS = 30
_LONGEST = 1.2
_SUFFICIENT_SHARE = 1e-4


def backtrack(
    objective: Objective, point: Point, direction: Floats, slope: float, with_moments: bool
) -> Point | None:
    """The first point that is lower enough, or None. `slope` is the derivative at the start."""
    # The objective is positive, so a step that promises to use it all up is too long.
    length = min(1.0, _LONGEST * point.value / -slope)
    for _ in range(_TRIALS):
        step = direction if length == 1 else length * direction
        trial = objective.evaluate(objective.within_bounds(point.parameters + step), with_moments)
        if trial.value <= point.value + _SUFFICIENT_SHARE * length * slope:
            return trial
        # The objective is convex, so a falling slope proves a decrease that rounding may hide.
        if np.vdot(objective.subgradient(trial), direction) < 0:
            return trial
        excess = trial.value - point.value - length * slope
        parabola_bottom = -slope * length / (2 * excess) if 0 < excess < math.inf else 0.0
        length *= min(max(parabola_bottom, 0.01), 0.5)
    return None
