"""Full-batch gradient descent, with the user's step or with one chosen at each iteration."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.descent import Descent, refuse_divergence
from logitkit.solvers.line_search import backtrack
from logitkit.solvers.spread import Spread, unit_rates


class GradientDescent(Descent):
    default_max_iter = 10_000

    def points(self, objective: Objective, start: Point) -> Iterator[Point]:
        if self.settings.step_size is None:
            return _automatic_steps(objective, start)
        return fixed_steps(objective, start, self.settings.step_size)


def fixed_steps(objective: Objective, start: Point, step_size: float) -> Iterator[Point]:
    """Steps on the mean objective."""
    weight = float(objective.dataset.class_totals.sum())
    point, usual = start, start.value + weight
    while True:
        point = objective.evaluate(point.parameters - step_size / weight * point.gradient)
        refuse_divergence(point.value, usual, step_size)
        yield point


def _automatic_steps(objective: Objective, point: Point) -> Iterator[Point]:
    """Descent as if the columns were standardised. No step raises the objective."""
    spread = Spread.measure(objective, point)
    means = spread.means if objective.fit_intercept else np.zeros_like(spread.means)
    rates = unit_rates(spread.curvatures(means), objective)

    def downhill(gradient: Floats) -> Floats:
        direction: Floats = -rates * (gradient - np.outer(np.append(means, 0.0), gradient[-1]))
        direction[-1] -= means @ direction[:-1]
        return direction

    direction, length = downhill(point.gradient), 1.0
    for iteration in count():
        slope = length * float(np.vdot(point.gradient, direction))
        found = backtrack(objective, point, length * direction, slope, False) if slope < 0 else None
        if found is None:
            yield point
            return
        yield found
        # Barzilai and Borwein's two estimates of one over the curvature, in turn.
        following = downhill(found.gradient)
        moved, turned = found.parameters - point.parameters, found.gradient - point.gradient
        bend = np.vdot(moved, turned)
        if iteration % 2:
            above, below = bend, np.vdot(turned, direction - following)
        else:
            above, below = np.vdot(moved, point.gradient) ** 2, -bend * slope / length
        length = float(above / below) if above > 0 and below > 0 else 2 * length
        point, direction = found, following
