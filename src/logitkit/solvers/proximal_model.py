"""The model of an objective with a lasso penalty or bounds, over the coordinates that can move.

It holds the loss's curvature alone, so it serves one penalty after another along a path. Its
coordinates are those of centred columns, in which the intercept is independent of the slopes.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.kernels.aiming import learn
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.factor import reciprocal
from logitkit.solvers.model import Aim
from logitkit.solvers.plan import Plan, choose_plan
from logitkit.solvers.preconditioner import Preconditioner, build_preconditioner
from logitkit.solvers.quadratic import Quadratic

_MEMORY = 6


class ProximalModel:
    _built: Preconditioner
    # Along a flat direction the lasso has a slope, which damping does not hide.
    is_blurred = False

    def __init__(self) -> None:
        self.plan: Plan | None = None
        self._pairs: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)

    def choose(self, objective: Objective, point: Point, budget: float, fewest_rows: int) -> Plan:
        plan = choose_plan(objective.dataset, budget, fewest_rows)
        if not plan.has_tail:
            return plan
        return choose_plan(
            objective.dataset, budget, fewest_rows, _working_columns(objective, point)
        )

    def build(self, objective: Objective, point: Point, plan: Plan) -> None:
        columns = _working_columns(objective, point)
        if len(columns) != plan.head:
            columns = np.arange(plan.head)
        previous = None if self.plan is None else self._built
        built = build_preconditioner(_unpenalised(objective), point, plan, columns, previous)
        self._built, self.plan = replace(built, factors=[]), plan
        width, head = point.parameters.shape[1], built.head[: len(built.head) * bool(plan.head)]
        self._means, self._tail = np.zeros((2, *point.parameters.shape))
        if built.tail is not None:
            self._means[...], self._tail[...] = built.tail.means, reciprocal(built.tail.inverse)
        self._blocks = np.zeros((0, 1, 1))
        if plan.head:
            self._blocks = np.array([factor.matrix() for factor in built.factors])
            self._means[head], self._tail[head] = _centre(self._blocks, len(head)), 0.0
        self._head = (head * width + np.arange(width)[:, None]).ravel()
        self._frame = _Frame(self._head, self._means, self._tail)
        if plan.exact:
            self.forget()

    def record(self, objective: Objective, before: Point, after: Point) -> None:
        step = after.parameters - before.parameters
        change = after.gradient - before.gradient - objective.ridge * step
        if self._built.plan.exact:
            step, change = self._frame.step(step), self._frame.gradient(change)
            learn(self._blocks[0], step, change, np.empty(len(step)))
        else:
            self._pairs.append((step, change))

    def forget(self) -> None:
        self._pairs.clear()

    def aim(self, objective: Objective, point: Point) -> Aim:
        frame, plan = self._frame, self._built.plan
        if plan.has_tail:
            frame = _Frame(self._places(objective, point), self._means, self._tail)
        ridge = objective.ridge.take(frame.columns)
        quadratic = Quadratic(self._blocks, frame.tail + ridge)
        if self._pairs:
            steps = np.array([frame.step(step) for step, _ in self._pairs])
            changes = np.array([frame.gradient(change) for _, change in self._pairs])
            if not plan.head:
                quadratic.diagonal = ridge + frame.tail * _scale(steps[-1], changes[-1], frame.tail)
            quadratic.learn(steps, changes + ridge * steps)

        limits = objective.limits(frame.columns)
        start, gradient = point.parameters.take(frame.places), frame.gradient(point.gradient)
        values, promised = quadratic.minimise(start, gradient, limits, plan.exact)
        step = values - start
        slope = float(gradient @ step + limits[0] @ (np.abs(values) - np.abs(start)))
        values[frame.intercepts] -= frame.shifts(step)
        target = point.parameters.copy()
        target.put(frame.places, values)
        if target.shape[1] > 1:
            before = objective.penalty(target)
            target = objective.admissible(target)
            saved = before - objective.penalty(target)
            slope, promised = slope - saved, promised + saved
        return Aim(target - point.parameters, min(slope, 0.0), max(promised, 0.0))

    def drift(self, objective: Objective, moments: Floats, evenly: bool) -> float:
        return self._built.drift(_unpenalised(objective), moments, evenly)

    def bound(self, objective: Objective, point: Point) -> float:
        return math.inf

    def _places(self, objective: Objective, point: Point) -> Integers:
        """Positions among the parameters: the head's, then any others that have moved or would."""
        moving = objective.can_move(point)
        moving[-1] = True
        for step, _ in self._pairs:
            moving |= step != 0
        moving.put(self._head, False)
        return np.append(self._head, np.flatnonzero(moving))


class _Frame:
    """Some of the parameters, as a vector in centred coordinates."""

    def __init__(self, places: Integers, means: Floats, tail: Floats) -> None:
        self.places, self._means, self.tail = places, means.take(places), tail.take(places)
        self.columns, self._classes = np.divmod(places, means.shape[1])
        self.intercepts = np.flatnonzero(self.columns == len(means) - 1)

    def gradient(self, gradient: Floats) -> Floats:
        result: Floats = gradient.take(self.places) - self._means * gradient[-1].take(self._classes)
        return result

    def step(self, step: Floats) -> Floats:
        result = step.take(self.places)
        result[self.intercepts] += self.shifts(result)
        return result

    def shifts(self, step: Floats) -> Floats:
        """How far the slopes of a step move each class's mean score."""
        return np.asarray(
            np.bincount(self._classes, self._means * step, len(self.intercepts)), float
        )


def _working_columns(objective: Objective, point: Point) -> Integers:
    return np.flatnonzero(objective.can_move(point)[:-1].any(axis=1))


def _unpenalised(objective: Objective) -> Objective:
    return replace(objective, ridge=np.zeros_like(objective.ridge))


def _centre(matrices: Floats, size: int) -> Floats:
    """Make these the Hessians of centred columns, and return the means as (size, classes)."""
    per_matrix = matrices.shape[1] // size
    blocks = matrices.reshape(len(matrices), per_matrix, size, per_matrix, size)
    sums = np.einsum("mkjk->mkj", blocks[..., -1])
    means = sums * reciprocal(sums[..., -1:])
    means[..., -1] = 0.0
    diagonal = np.einsum("mjj->mj", matrices)
    # Rounding leaves nothing of a constant column, and must not leave less.
    allowance = 1e-12 * diagonal
    blocks -= blocks[..., -1:] * means[:, None, None]
    blocks -= blocks[:, :, -1:] * means[..., None, None]
    diagonal += allowance
    return np.reshape(means, (-1, size)).T


def _scale(step: Floats, change: Floats, diagonal: Floats) -> float:
    """How many times the diagonal's curvature the last step met."""
    seen, expected = step @ change, change @ (change * reciprocal(diagonal) * (step != 0))
    return float(expected / seen) if seen > 0 and expected > 0 else 1.0
