"""The smooth part of the objective: summed loss plus ridge, with its gradient."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Block, Dataset


@dataclass(frozen=True)
class Point:
    """What one pass learns at some parameters."""

    parameters: Floats
    value: float
    gradient: Floats
    loss: float
    # X' h and (X * X)' h for the rows' curvature h, shaped like the parameters. The second is the
    # diagonal of the loss's Hessian. They are gathered only on request.
    moments: Floats | None


@dataclass(frozen=True)
class Objective:
    dataset: Dataset
    ridge: Floats
    fit_intercept: bool

    def evaluate(self, parameters: Floats, with_moments: bool = False) -> Point:
        planes = 3 if with_moments else 1
        loss, sums = self.dataset.add_up(
            partial(Block.loss_sums, parameters=parameters, planes=planes)
        )
        gradient, shrinkage = sums[0], self.ridge * parameters
        gradient += shrinkage
        if not self.fit_intercept:
            gradient[-1] = 0.0
        value = loss + 0.5 * float(np.vdot(shrinkage, parameters))
        return Point(parameters, value, gradient, loss, sums[1:] if with_moments else None)

    def gap_bound(self, point: Point, intercept_curvature: Floats) -> float:
        """How far above the minimum a point can be, given that the ridge makes a bowl."""
        ridge = self.ridge[:-1]
        if not ridge.all():
            return math.inf
        slopes, intercepts = point.gradient[:-1], point.gradient[-1]
        return 0.5 * float(
            np.vdot(slopes, slopes / ridge) + np.sum(intercepts**2 / (intercept_curvature + 1e-300))
        )
