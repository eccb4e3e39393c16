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
from logitkit.solvers.plan import Plan, choose_plan, pass_cost
from logitkit.solvers.preconditioner import Preconditioner, build_preconditioner
from logitkit.solvers.secants import Secants

# Plain L-BFGS seldom needs fewer passes than this, so a Hessian that costs less is bought at once.
_FIRST_BUDGET_PASSES = 30
# Nanoseconds that nobody will miss.
_SMALL_BUDGET = 5e6
# The quadratic model understates the gap, by a factor of two on nearly separable data.
_SAFETY = 4.0
# A relative fall in the objective that changes the rows' curvature enough to matter.
_REAL_MOVE = 0.01
_ROUNDING = 1e-15
TRACE = False
AFTER = 0.02
WAIT = 3


class QuasiNewton:
    """Keeps its preconditioner from one problem to the next, as along a path."""

    _preconditioner: Preconditioner | None = None

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        """Points, each with an estimate of its height above the minimum.

        They end when no lower point can be found. `tol` only guides what is worth computing.
        """
        self._objective, self._unit = objective, pass_cost(objective.dataset)
        if start.shape[1] > 1:
            # Steps sum to zero over the classes, as the optimum does, so the start must too.
            start = start - start.mean(axis=1, keepdims=True)
        point = objective.evaluate(start, with_moments=True)
        assert point.moments is not None
        if not math.isfinite(point.value + point.moments[1].sum()):
            yield point, math.nan
            return
        self._values, self._built_at, self._bought = [point.value], 0, 0.0
        self._plans: dict[int, Plan] = {}
        self._secants = Secants(self._preconditioner.precision if self._preconditioner else float)
        known = self._preconditioner
        if known is None or known.tail or known.is_stale(objective, point.moments):
            self._rebuild(point)
        while True:
            direction, promised = self._direction(point)
            yield point, self._gap(point, promised, tol)
            plan = self._plan()
            has_tail = plan.head < objective.dataset.column_count
            if not has_tail and self._worth_rebuilding(plan, promised, tol):
                self._rebuild(point)
                direction, promised = self._direction(point)
            # The diagonal comes with a pass, so it has to be asked for one step ahead.
            renew_tail = has_tail and self._tail_is_due(plan)
            found = None
            if promised > 0:
                found = backtrack(objective, point, direction, -2 * promised, renew_tail)
            if found is None:
                return
            self._secants.record(point, found)
            point = found
            self._values.append(point.value)
            if renew_tail:
                self._rebuild(point)

    def renew(self, point: Point) -> None:
        """Bring the Hessian up to date at the last point, for the problem that follows."""
        if self._plan().head == self._objective.dataset.column_count and self._has_moved():
            self._rebuild(point)

    def _plan(self) -> Plan:
        spent = self._bought + len(self._values) * self._unit
        first_budget = max(_FIRST_BUDGET_PASSES * self._unit, _SMALL_BUDGET)
        doublings = int(spent / first_budget + 1).bit_length() - 1
        if doublings not in self._plans:
            budget = first_budget * 2**doublings
            self._plans[doublings] = choose_plan(self._objective.dataset, budget)
        return self._plans[doublings]

    def _rebuild(self, point: Point) -> None:
        plan = self._plan()
        built = build_preconditioner(self._objective, point, plan, self._preconditioner)
        self._preconditioner, self._built_at = built, len(self._values) - 1
        self._bought += plan.cost
        if TRACE: print('   ', plan, plan.cost / self._unit, built.needs_doubles)
        if plan.exact or built.precision is not self._secants.precision:
            self._secants = Secants(built.precision)

    def _direction(self, point: Point) -> tuple[Floats, float]:
        """The next step, and the decrease that the quadratic model promises for it."""
        assert self._preconditioner is not None
        direction = self._secants.direction(point.gradient, self._preconditioner)
        return direction, -0.5 * float(np.vdot(point.gradient, direction))

    def _worth_rebuilding(self, plan: Plan, promised: float, tol: float) -> bool:
        """Whether a new Hessian would save more passes than it costs."""
        assert self._preconditioner is not None
        values, steps = self._values, len(self._values) - 1 - self._built_at
        if not steps or promised <= 0:
            return False
        price = plan.cost / self._unit
        if price < 4 and plan.cost < _SMALL_BUDGET / 5:
            return True
        if plan == self._preconditioner.plan and not plan.exact and not self._has_moved():
            return False
        span = min(steps, 3)
        earlier = max(values[-1 - span] - values[-1], 0.0) + promised
        rate = min((promised / earlier) ** (1 / span), 0.98)
        wanted = math.log(max(tol, _ROUNDING) * values[-1] / (_SAFETY * promised))
        saved = wanted / math.log(rate) - wanted / math.log(AFTER if plan.exact else 0.3)
        # Early curvature is soon out of date, so the last Hessian first has to earn part of its price.
        return saved > price and steps >= price / WAIT

    def _tail_is_due(self, plan: Plan) -> bool:
        assert self._preconditioner is not None
        steps = len(self._values) - self._built_at
        if steps < max(3, self._built_at, plan.cost / self._unit):
            return False
        return self._has_moved() or plan.head > self._preconditioner.plan.head

    def _has_moved(self) -> bool:
        return self._values[self._built_at] > (1 + _REAL_MOVE) * self._values[-1]

    def _gap(self, point: Point, promised: float, tol: float) -> float:
        assert self._preconditioner is not None
        estimate, values = _SAFETY * max(promised, 0.0), self._values
        if TRACE: print(len(values) - 1, point.value, f'{promised / point.value:.1e}')
        if self._preconditioner.plan.exact or promised <= _ROUNDING * point.value:
            return estimate
        # Without the whole Hessian, flat directions may be unseen. At any steady rate of
        # convergence, though, the last sixth of the steps gained more than is left.
        window = max(2, len(values) // 6)
        recent = values[-1 - window] - values[-1] if len(values) > window else math.inf
        if estimate <= tol * point.value < recent:
            recent = min(recent, self._objective.gap_bound(point, self._preconditioner.diagonal[-1]))
        return min(max(estimate, recent), point.value)
