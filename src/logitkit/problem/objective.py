"""The objective: summed loss plus penalty, with the gradient of its smooth part."""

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
    # Like `ridge`, these are columns that end with the intercept's entry.
    lasso: Floats | None = None
    bounds: tuple[Floats, Floats] | None = None

    @property
    def has_free_columns(self) -> bool:
        """Whether some column has no penalty, so that there may be no minimum."""
        return not (self.ridge if self.lasso is None else self.ridge + self.lasso)[:-1].all()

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
        if self.lasso is not None:
            value += float((self.lasso.T @ np.abs(parameters)).sum())
        return Point(parameters, value, gradient, loss, sums[1:] if with_moments else None)
