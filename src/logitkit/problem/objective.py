"""The objective: summed loss plus penalty, with the gradient of its smooth part."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.data.dataset import Block, Dataset
from logitkit.problem.levelling import levelled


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
        gradient = sums[0]
        gradient += (shrinkage := self.ridge * parameters)
        if not self.fit_intercept:
            gradient[-1] = 0.0
        value = loss + self.penalty(parameters, shrinkage)
        return Point(parameters, value, gradient, loss, sums[1:] if with_moments else None)

    def penalty(self, parameters: Floats, shrinkage: Floats | None = None) -> float:
        """`shrinkage` is the ridge's gradient, for a caller who has it already."""
        shrinkage = self.ridge * parameters if shrinkage is None else shrinkage
        value = 0.5 * float(np.vdot(shrinkage, parameters))
        if self.lasso is not None:
            value += float((self.lasso.T @ np.abs(parameters)).sum())
        return value

    def reweigh(self, point: Point, earlier: "Objective") -> Point:
        """A point of an objective that differs from this one only in its penalty."""
        gradient = point.gradient + (self.ridge - earlier.ridge) * point.parameters
        return replace(point, value=point.loss + self.penalty(point.parameters), gradient=gradient)

    def subgradient(self, point: Point) -> Floats:
        if self.lasso is None:
            return point.gradient
        return point.gradient + self.lasso * np.sign(point.parameters)

    def can_move(self, point: Point) -> Booleans:
        """Which parameters the lasso does not hold at zero."""
        assert self.lasso is not None
        moving: Booleans = (point.parameters != 0) | (np.abs(point.gradient) > self.lasso)
        return moving

    def limits(self, columns: Integers) -> Floats:
        """Three rows: the lasso's strength on these columns, and their lower and upper bounds."""
        assert self.lasso is not None
        result = np.empty((3, len(columns)))
        result[0], result[1], result[2] = self.lasso.take(columns), -np.inf, np.inf
        if self.bounds is not None:
            result[1:] = [bound[columns, 0] for bound in self.bounds]
        return result

    def within_bounds(self, parameters: Floats) -> Floats:
        return parameters if self.bounds is None else np.asarray(parameters.clip(*self.bounds))

    def admissible(self, parameters: Floats) -> Floats:
        """Within the bounds and, of all parameters that predict the same, the least penalised."""
        parameters = self.within_bounds(parameters)
        if parameters.shape[1] == 1:
            return parameters
        if self.lasso is None:
            centred: Floats = parameters - parameters.mean(axis=1, keepdims=True)
            return centred
        used, result = np.flatnonzero(parameters.any(axis=1)), parameters.copy()
        bounds = self.bounds and (self.bounds[0][used], self.bounds[1][used])
        result[used] = levelled(parameters[used], self.ridge[used], self.lasso[used], bounds)
        return result
