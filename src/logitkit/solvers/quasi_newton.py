"""The default solver for smooth objectives: L-BFGS around a preconditioner that earns its cost.

Where the Hessian is about as cheap as a pass, it is rebuilt at every step, and this is Newton's
method. Where it is dear, the solver starts with less of it and buys more as the passes add up.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.line_search import backtrack
from logitkit.solvers.plan import UNNOTICED_COST, choose_plan, pass_cost, sample_size
from logitkit.solvers.preconditioner import Preconditioner, build_preconditioner
from logitkit.solvers.secants import Secants

# Plain L-BFGS seldom needs fewer passes than this, so a Hessian that costs less is bought at once.
_FIRST_BUDGET_PASSES = 30
# The quadratic model understates the gap, by a factor of two on nearly separable data.
_SAFETY = 4.0
# A relative fall in the objective that changes the rows' curvature enough to matter.
_REAL_MOVE = 0.02
# The share of the gap that a step leaves when the Hessian is good.
_GOOD_RATE = 0.05
_ROUNDING = 1e-15
_SAMPLE_TOL = 4e-3
_SAMPLE_STEPS = 25
# How many times too high the ridge's bound on the gap is, at least, on ordinary problems.
_LOOSENESS = 30


class QuasiNewton:
    """Keeps its preconditioner from one problem to the next, as along a path."""

    default_max_iter = 10_000

    def __init__(self) -> None:
        self._kept: Preconditioner | None = None

    def cold_start(self, objective: Objective, base_rates: Floats) -> Floats:
        """The base rates or, on tall data, the fit to a sample, whose Hessian is kept too."""
        size = sample_size(objective.dataset)
        if size is None:
            return base_rates
        small = replace(objective, dataset=objective.dataset.sample(size))
        for point, height in islice(self.iterates(small, base_rates, _SAMPLE_TOL), _SAMPLE_STEPS):
            if height <= _SAMPLE_TOL * point.value:
                if self._run.preconditioner.tail is None and self._run.has_moved():
                    self._run.rebuild()
                    self._kept = self._run.preconditioner
                return point.parameters
        # The sample is separable, or otherwise no guide.
        return base_rates

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        if start.shape[1] > 1:
            # Steps sum to zero over the classes, as the optimum does, so the start must too.
            start = start - start.mean(axis=1, keepdims=True)
        point = objective.evaluate(start, with_moments=True)
        assert point.moments is not None
        if not math.isfinite(point.value + point.moments[1].sum()):
            yield point, math.nan
            return
        run = self._run = _Run(objective, point, tol, self._kept)
        while True:
            height = run.height()
            self._kept = run.preconditioner
            yield run.point, height
            if not run.step():
                return

    def cure(self) -> str | None:
        return None


class _Run:
    """The state of one minimisation."""

    def __init__(
        self, objective: Objective, point: Point, tol: float, kept: Preconditioner | None
    ) -> None:
        self.objective, self.point, self.tol = objective, point, tol
        self.values, self.built_at = [point.value], 0
        self.unit, self.bought = pass_cost(objective.dataset), 0.0
        self.budget, self.fewest_rows = max(_FIRST_BUDGET_PASSES * self.unit, 5 * UNNOTICED_COST), 0
        if kept is not None:
            self.budget = max(self.budget, kept.plan.cost)
        self.plan = choose_plan(objective.dataset, self.budget, self.fewest_rows)
        assert point.moments is not None
        if kept is None or kept.tail or kept.drift(objective, point.moments) > 2:
            kept = build_preconditioner(objective, point, self.plan, kept)
            self.bought = self.plan.cost
        self.preconditioner, self.secants = kept, Secants(kept.precision)
        self._aim()

    def step(self) -> bool:
        """Move to a lower point, if there is one."""
        if self.bought + len(self.values) * self.unit > self.budget:
            self.budget *= 2
            self.plan = choose_plan(self.objective.dataset, self.budget, self.fewest_rows)
        has_tail = self.plan.head < self.objective.dataset.column_count
        if not has_tail and self._hessian_is_due():
            self.rebuild()
        # The diagonal comes with a pass, so it has to be asked for one step ahead.
        renew_tail = has_tail and self._tail_is_due()
        found = self._search(renew_tail)
        if found is None and self._steps():
            self.secants = Secants(self.preconditioner.precision)
            self.rebuild()
            found = self._search(renew_tail)
        if found is None:
            return False
        self.secants.record(self.point, found)
        self.point = found
        self.values.append(found.value)
        if renew_tail:
            self.rebuild()
        else:
            self._aim()
        return True

    def height(self) -> float:
        """An estimate, meant to err upwards, of how far the point is above the minimum."""
        enough = self.tol * self.point.value
        if self.preconditioner.plan.exact and self._estimate() <= enough and self._is_outdated():
            self.rebuild()
        estimate = self._estimate()
        if not self.preconditioner.plan.exact and _SAFETY * self.promised <= enough:
            # A plateau fools the estimate but not the bound. The bound can be loose by any
            # factor, though, so it only makes us wait for a much smaller estimate.
            bound = self._bound()
            estimate = min(max(estimate, min(bound / _LOOSENESS, 1e3 * estimate)), bound)
        return min(estimate, self.point.value)

    def rebuild(self) -> None:
        objective = self.objective
        if self.plan == self.preconditioner.plan and not self.has_moved():
            # The last Hessian was not out of date, so it must have come from too few rows.
            self.fewest_rows = 4 * self.plan.rows
            self.plan = choose_plan(objective.dataset, self.budget, self.fewest_rows)
        if self.plan.head < objective.dataset.column_count and self.point.moments is None:
            self.point = objective.evaluate(self.point.parameters, with_moments=True)
        built = build_preconditioner(objective, self.point, self.plan, self.preconditioner)
        self.preconditioner, self.built_at = built, len(self.values) - 1
        self.bought += self.plan.cost
        if self.plan.exact or built.precision is not self.secants.precision:
            self.secants = Secants(built.precision)
        self._aim()

    def has_moved(self) -> bool:
        return self.values[self.built_at] > (1 + _REAL_MOVE) * self.values[-1]

    def _aim(self) -> None:
        """Find the next step, and the decrease that the quadratic model promises for it."""
        self.direction = self.secants.direction(self.point.gradient, self.preconditioner)
        self.promised = max(-0.5 * float(np.vdot(self.point.gradient, self.direction)), 0.0)

    def _search(self, with_moments: bool) -> Point | None:
        if not self.promised > 0:
            return None
        slope = -2 * self.promised
        return backtrack(self.objective, self.point, self.direction, slope, with_moments)

    def _steps(self) -> int:
        """How many steps the preconditioner has served."""
        return len(self.values) - 1 - self.built_at

    def _rate(self) -> float:
        """The share of the gap that each of the last few steps left."""
        span = min(self._steps(), 3)
        gained = max(self.values[-1 - span] - self.values[-1], 0.0)
        return float((self.promised / (gained + self.promised + 1e-300)) ** (1 / max(span, 1)))

    def _estimate(self) -> float:
        values, modelled = self.values, _SAFETY * self.promised
        exact = self.preconditioner.plan.exact
        if exact and (not self._steps() or self._rate() < 3 * _GOOD_RATE):
            return modelled
        if self.promised <= _ROUNDING * values[-1]:
            return modelled
        # Flat directions may be unseen. At any steady rate of convergence, though, the last
        # sixth of the steps gained more than is left.
        window = max(1 if exact else 2, len(values) // 6)
        return max(modelled, values[-1 - window] - values[-1] if len(values) > window else math.inf)

    def _bound(self) -> float:
        """The most that the point can be above the minimum, since the ridge makes a bowl."""
        ridge, gradient = self.objective.ridge[:-1], self.point.gradient
        if not ridge.all():
            return math.inf
        slopes, intercepts, tail = gradient[:-1], gradient[-1], self.preconditioner.tail
        if tail is not None:
            slopes = slopes - tail.means[:-1] * intercepts
        curvature = self.preconditioner.diagonal[-1] + 1e-300
        return 0.5 * float(np.vdot(slopes, slopes / ridge) + np.sum(intercepts**2 / curvature))

    def _is_outdated(self) -> bool:
        """Whether the Hessian is too old to vouch for the point.

        A column that separates a few rows loses nearly all its curvature, and an old Hessian
        hides how much is still to be gained there.
        """
        if (not self.has_moved() and self._rate() < 3 * _GOOD_RATE) or not self._steps():
            return False
        if self.plan.cost < max(5 * self.unit, 5 * UNNOTICED_COST):
            return True
        self.point = self.objective.evaluate(self.point.parameters, with_moments=True)
        assert self.point.moments is not None
        return self.preconditioner.drift(self.objective, self.point.moments, evenly=False) > 2

    def _hessian_is_due(self) -> bool:
        """Whether a new Hessian would save more passes than it costs."""
        steps, price = self._steps(), self.plan.cost / self.unit
        if not steps or not self.promised > 0:
            return False
        if self.plan.cost < UNNOTICED_COST:
            return True
        if steps >= price + 2:
            return self.plan.exact or self.has_moved() or self.plan != self.preconditioner.plan
        # Curvature changes most at first, so the last Hessian has to earn part of its price.
        if steps < price / 3 or not self.plan.exact:
            return False
        to_go = math.log(self.tol * self.point.value / (_SAFETY * self.promised))
        return to_go / math.log(min(self._rate(), 0.98)) - to_go / math.log(_GOOD_RATE) > price

    def _tail_is_due(self) -> bool:
        if self._steps() + 1 < max(3, self.built_at, self.plan.cost / self.unit):
            return False
        return self.has_moved() or self.plan.head > self.preconditioner.plan.head
