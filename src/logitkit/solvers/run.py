"""One minimisation: when to buy a better Hessian, and how far there is still to go.

Where the Hessian is about as cheap as a pass, it is rebuilt at every step, and this is Newton's
method. Where it is dear, the run starts with less of it and buys more as the passes add up.
"""

import math
from dataclasses import replace

from logitkit.kernels.newton import LONG_RUN, LONG_RUN_DOUBT
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.line_search import backtrack
from logitkit.solvers.model import Model
from logitkit.solvers.plan import UNNOTICED_COST, Plan, first_budget, pass_cost

# The quadratic model understates the gap, by a factor of two on nearly separable data.
SAFETY = 4.0
# A relative change in the loss that changes the rows' curvature enough to matter.
_REAL_MOVE = 0.02
# The share of the gap that a step leaves when the Hessian is good.
_GOOD_RATE = 0.05
_ROUNDING = 1e-15
_WORTH_OF_PROOF = 3


class Run:
    """`model` may come from an earlier run. `point` needs moments."""

    point: Point
    _plan: Plan
    _values: list[float]

    def __init__(self, objective: Objective, point: Point, tol: float, model: Model) -> None:
        self.model, self._unit = model, pass_cost(objective.dataset)
        self._budget = first_budget(objective.dataset)
        self._fewest_rows = 0
        if model.plan is not None:
            self._budget = max(self._budget, model.plan.cost)
        assert point.moments is not None
        self._built_loss, self._moments = point.loss, point.moments
        self._begin(objective, point, tol)
        self._refresh()
        self._aim()

    def retarget(self, objective: Objective, tol: float) -> None:
        """Go on at another penalty, with no pass."""
        self._begin(objective, objective.reweigh(self.point, self.objective), tol)
        # The lasso's model is of the loss alone, and serves as it is.
        if objective.lasso is None:
            self._refresh()
        self._aim()

    def step(self) -> bool:
        """Move to a lower point, if there is one."""
        if self._bought + len(self._values) * self._unit > self._budget:
            self._budget *= 2
            self._choose()
        has_tail = self._plan.has_tail
        if not has_tail and self._hessian_is_due():
            self.rebuild()
        # The diagonal comes with a pass, so it has to be asked for one step ahead.
        renew_tail = has_tail and self._tail_is_due()
        found = self._search(renew_tail)
        if found is None and (self._steps() or self.point.loss != self._built_loss):
            self.model.forget()
            self.rebuild()
            found = self._search(renew_tail)
        if found is None:
            return False
        self.model.record(self.objective, self.point, found)
        self.point = found
        self._values.append(found.value)
        if renew_tail:
            self.rebuild()
        else:
            self._aim()
        return True

    def height(self) -> float:
        """An estimate, meant to err upwards, of how far the point is above the minimum."""
        enough = self._tol * self.point.value
        if self._built.exact and self._estimate() <= enough and self._is_outdated():
            self.rebuild()
        estimate = self._estimate()
        if not self._built.exact and SAFETY * self._promised <= enough:
            # A plateau fools the estimate but not the bound. The bound can be loose by any
            # factor, though, so it only makes us wait for a much smaller estimate.
            bound = self.model.bound(self.objective, self.point)
            if bound > enough >= 1e3 * estimate and self._buy_whole_hessian():
                return self.height()
            estimate = min(bound, 1e3 * estimate)
        elif len(self._values) > LONG_RUN and estimate <= enough:
            estimate = min(self.model.bound(self.objective, self.point), LONG_RUN_DOUBT * estimate)
        return min(estimate, self.point.value)

    def rebuild(self) -> None:
        if self._plan == self._built and not self.has_moved():
            # The last Hessian was not out of date, so it must have come from too few rows.
            self._fewest_rows = 4 * self._plan.rows
        self._choose()
        if self._plan.has_tail and self.point.moments is None:
            self.point = self.objective.evaluate(self.point.parameters, with_moments=True)
        self.model.build(self.objective, self.point, self._plan)
        self._built_at, self._built_loss = len(self._values) - 1, self.point.loss
        self._bought += self._plan.cost
        self._aim()

    def has_moved(self) -> bool:
        """Whether the rows' curvature may have changed since the Hessian was built."""
        fallen = self._values[self._built_at] > (1 + _REAL_MOVE) * self._values[-1]
        return fallen or abs(self._built_loss - self.point.loss) > _REAL_MOVE * self.point.value

    @property
    def _built(self) -> Plan:
        assert self.model.plan is not None
        return self.model.plan

    def _begin(self, objective: Objective, point: Point, tol: float) -> None:
        self.objective, self.point, self._tol = objective, point, tol
        self._values, self._built_at, self._bought = [point.value], 0, 0.0
        self._choose()

    def _refresh(self) -> None:
        """Build the model, unless the one that there is still fits."""
        kept, objective, moments = self.model.plan, self.objective, self._moments
        if kept is None or kept.has_tail or self.model.drift(objective, moments, True) > 2:
            self.model.build(objective, replace(self.point, moments=moments), self._plan)
            self._bought, self._built_loss = self._plan.cost, self.point.loss
        self.model.forget()

    def _buy_whole_hessian(self) -> bool:
        """It can vouch for a point where nothing else does, so it may cost more than the rest."""
        budget = _WORTH_OF_PROOF * self._budget
        if not self.model.choose(self.objective, self.point, budget, self._fewest_rows).exact:
            return False
        self._budget = budget
        self.rebuild()
        return self._built.exact

    def _choose(self) -> None:
        self._plan = self.model.choose(self.objective, self.point, self._budget, self._fewest_rows)

    def _aim(self) -> None:
        if self.point.moments is not None:
            self._moments = self.point.moments
        self._direction, self._slope, self._promised = self.model.aim(self.objective, self.point)

    def _search(self, with_moments: bool) -> Point | None:
        if not self._promised > 0:
            return None
        return backtrack(self.objective, self.point, self._direction, self._slope, with_moments)

    def _steps(self) -> int:
        """How many steps the Hessian has served."""
        return len(self._values) - 1 - self._built_at

    def _rate(self) -> float:
        """The share of the gap that each of the last few steps left."""
        span = min(self._steps(), 3)
        gained = max(self._values[-1 - span] - self._values[-1], 0.0)
        return float((self._promised / (gained + self._promised + 1e-300)) ** (1 / max(span, 1)))

    def _estimate(self) -> float:
        values, modelled = self._values, SAFETY * self._promised
        exact = self._built.exact
        if exact and (not self._steps() or self._rate() < 3 * _GOOD_RATE):
            return modelled
        if self._promised <= _ROUNDING * values[-1]:
            return modelled
        # Flat directions may be unseen. At any steady rate of convergence, though, the last
        # sixth of the steps gained more than is left.
        window = max(1 if exact else 2, len(values) // 6)
        return max(modelled, values[-1 - window] - values[-1] if len(values) > window else math.inf)

    def _is_outdated(self) -> bool:
        """Whether the Hessian is too old to vouch for the point.

        A column that separates a few rows loses nearly all its curvature, and an old Hessian
        hides how much is still to be gained there.
        """
        if self.model.is_blurred:
            return True
        if not self.has_moved() and (not self._steps() or self._rate() < 3 * _GOOD_RATE):
            return False
        # A ridge on every column limits what can hide, so the diagonal is then test enough.
        is_held = self.objective.lasso is None and not self.objective.has_free_columns
        cheap = 2 * self._unit if is_held else 5 * max(self._unit, UNNOTICED_COST)
        if self._plan.cost < max(cheap, UNNOTICED_COST / 2):
            return True
        self.point = self.objective.evaluate(self.point.parameters, with_moments=True)
        assert self.point.moments is not None
        return self.model.drift(self.objective, self.point.moments, False) > 2

    def _hessian_is_due(self) -> bool:
        """Whether a new Hessian would save more passes than it costs."""
        steps, price = self._steps(), self._plan.cost / self._unit
        if not steps or not self._promised > 0:
            return False
        if self._plan.cost < UNNOTICED_COST and (self.has_moved() or self._rate() > _GOOD_RATE):
            return True
        if steps >= price + 2:
            return self._plan.exact or self.has_moved() or self._plan != self._built
        # Curvature changes most at first, so the last Hessian has to earn part of its price.
        if steps < price / 3 or not self._plan.exact:
            return False
        to_go = math.log(self._tol * self.point.value / (SAFETY * self._promised))
        return to_go / math.log(min(self._rate(), 0.98)) - to_go / math.log(_GOOD_RATE) > price

    def _tail_is_due(self) -> bool:
        if self._steps() + 1 < max(3, self._built_at, self._plan.cost / self._unit):
            return False
        return self.has_moved() or self._plan.head > self._built.head
