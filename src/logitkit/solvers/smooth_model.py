"""The model of a smooth objective: L-BFGS around a preconditioner."""

import math
from dataclasses import replace

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.categories import find_categories
from logitkit.solvers.model import Aim
from logitkit.solvers.plan import Plan, choose_plan, secant_memory
from logitkit.solvers.preconditioner import Preconditioner, build_preconditioner
from logitkit.solvers.secants import Secants


class SmoothModel:
    _preconditioner: Preconditioner
    _secants: Secants

    def __init__(self) -> None:
        self.plan: Plan | None = None
        self.is_blurred = False

    def choose(self, objective: Objective, point: Point, budget: float, fewest_rows: int) -> Plan:
        return choose_plan(objective.dataset, budget, fewest_rows)

    def build(self, objective: Objective, point: Point, plan: Plan) -> None:
        previous = None if self.plan is None else self._preconditioner
        built = build_preconditioner(objective, point, plan, np.arange(plan.head), previous)
        if plan.has_tail:
            built = replace(built, categories=find_categories(objective, point))
        self._preconditioner, self.plan, self.is_blurred = built, plan, built.is_blurred
        if previous is None or built.precision is not previous.precision:
            memory = secant_memory(objective.dataset)
            self._secants = Secants(built.precision, memory, point.parameters.size)
        elif plan.exact:
            self.forget()

    def record(self, objective: Objective, before: Point, after: Point) -> None:
        self._secants.record(before, after)

    def forget(self) -> None:
        self._secants.forget()

    def aim(self, objective: Objective, point: Point) -> Aim:
        direction = self._secants.direction(point.gradient, self._preconditioner)
        slope = min(float(np.vdot(point.gradient, direction)), 0.0)
        return Aim(direction, slope, -0.5 * slope)

    def drift(self, objective: Objective, moments: Floats, evenly: bool) -> float:
        return self._preconditioner.drift(objective, moments, evenly)

    def bound(self, objective: Objective, point: Point) -> float:
        """The ridge makes a bowl, whose depth the gradient gives."""
        ridge, gradient = objective.ridge[:-1], point.gradient
        if not ridge.all():
            return math.inf
        slopes, intercepts, tail = gradient[:-1], gradient[-1], self._preconditioner.tail
        if tail is not None:
            slopes = slopes - tail.means[:-1] * intercepts
        curvature = self._preconditioner.diagonal[-1] + 1e-300
        return 0.5 * float(np.vdot(slopes, slopes / ridge) + np.sum(intercepts**2 / curvature))
