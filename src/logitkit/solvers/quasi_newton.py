"""The default solver for smooth objectives: L-BFGS around a preconditioner that earns its cost.

Where the Hessian is about as cheap as a pass, it is rebuilt at every step, and this is Newton's
method. Where it is dear, the solver starts with less of it and buys more as the passes add up.
"""

import math
from collections.abc import Iterator

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.line_search import backtrack
from logitkit.solvers.plan import choose_plan, pass_cost
from logitkit.solvers.preconditioner import Preconditioner, build_preconditioner, needs_moments
from logitkit.solvers.secants import Secants

FIRST_BUDGET = 8.0
GROWTH = 1.0
SMALL_BUDGET = 3e6
FAST = 0.05
PATIENCE = 1.0
MOVED = 1e-2
SAFETY = 5.0
WINDOW = 6
TRACE = False


class QuasiNewton:
    """Keeps its preconditioner from one problem to the next, as along a path."""

    def __init__(self) -> None:
        self.preconditioner: Preconditioner | None = None

    def iterates(self, objective: Objective, start: Floats) -> Iterator[tuple[Point, float]]:
        """Points, each with an estimate of its distance above the minimum."""
        unit = pass_cost(objective.dataset)
        point = objective.evaluate(start, with_moments=True)
        values, secants = [point.value], Secants()
        if not np.isfinite(point.gradient).all():
            yield point, math.nan
            return
        refresh = self.preconditioner is None or _is_stale(self.preconditioner, objective, point)
        built_at, spent = 0, 0.0
        plan = choose_plan(objective.dataset, max(FIRST_BUDGET * unit, SMALL_BUDGET))
        while True:
            if refresh:
                if point.moments is None and needs_moments(objective, plan, self.preconditioner):
                    point = objective.evaluate(point.parameters, with_moments=True)
                self.preconditioner = build_preconditioner(objective, point, plan, self.preconditioner)
                built_at = len(values) - 1
                spent += plan.cost
                if plan.exact:
                    secants.clear()
            assert self.preconditioner is not None
            current = self.preconditioner.plan
            direction = secants.direction(point.gradient, self.preconditioner)
            promised = -0.5 * float(np.vdot(point.gradient, direction))
            gap = _estimate_gap(objective, point, values, promised, current.exact)
            if TRACE:
                print(len(values) - 1, point.value, f"{promised / point.value:.1e} {gap / point.value:.1e}", refresh and plan)
            yield point, gap

            spent += unit
            plan = choose_plan(objective.dataset, max(FIRST_BUDGET * unit, SMALL_BUDGET, GROWTH * spent))
            earned = (len(values) - built_at) * unit >= PATIENCE * plan.cost or plan.cost < SMALL_BUDGET/10
            slow = len(values) < 2 or promised > FAST * (values[-2] - values[-1])
            moved = values[built_at] - point.value + promised > MOVED * point.value
            richer = (plan.head, plan.coupled) > (current.head, current.coupled)
            refresh = earned and (moved or slow) and (plan.exact or moved or richer)
            if len(values) < 2 and not moved:
                refresh = False
            with_moments = refresh and needs_moments(objective, plan, self.preconditioner)
            found = backtrack(objective, point, direction, with_moments) if promised > 0 else None
            if found is None:
                return
            secants.record(found.parameters - point.parameters, found.gradient - point.gradient)
            point = found
            values.append(point.value)


def _is_stale(preconditioner: Preconditioner, objective: Objective, point: Point) -> bool:
    assert point.moments is not None
    rows = slice(None) if objective.fit_intercept else slice(-1)
    now, then = (point.moments[1] + objective.ridge)[rows], preconditioner.diagonal[rows]
    return bool((now > 2 * then).any() or (then > 2 * now).any())


def _estimate_gap(
    objective: Objective, point: Point, values: list[float], promised: float, exact: bool
) -> float:
    if promised <= 0:
        return 0.0
    if exact:
        return SAFETY * promised
    window = max(2, len(values) // WINDOW)
    if len(values) <= window:
        return math.inf
    return max(SAFETY * promised, values[-1 - window] - values[-1])
