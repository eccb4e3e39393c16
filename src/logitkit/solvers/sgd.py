"""Stochastic gradient descent. Each epoch reshuffles the rows and uses every one once."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.batches import StepRule, run_epoch
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.data.narrowing import narrowed
from logitkit.errors import InputError
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.descent import Descent, refuse_divergence
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.spread import Spread, unit_rates

_BATCH_SIZE = 32
# What the automatic step is multiplied by after an epoch that helped, and one that did not.
_GROWTH, _CUT = 1.1, 0.5
_PLAIN_CUTS = 4


class StochasticDescent(Descent):
    default_max_iter = 1_000

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        used = narrowed(in_memory(objective.dataset), start[:-1])
        narrow = replace(objective, dataset=used.dataset, ridge=used.narrow(objective.ridge))
        for point, height in super().iterates(narrow, used.narrow(start), tol):
            parameters, gradient = used.widen(point.parameters), used.widen(point.gradient)
            yield Point(parameters, point.value, gradient, point.loss, None), height

    def points(self, objective: Objective, start: Point) -> Iterator[Point]:
        step_size, size = self.settings.step_size, batch_size(self.settings, objective.dataset)
        random = np.random.default_rng(self.settings.seed)
        if step_size is None:
            return _automatic_epochs(objective, start, size, random)
        return fixed_epochs(
            objective, start, fixed_rule(objective, step_size, size), step_size, random
        )

    def cure(self) -> str | None:
        return super().cure() or (
            "SGD comes near quickly but gains the last digits slowly. Raise tol if this is near "
            "enough; otherwise raise max_iter, or use the solver 'auto'."
        )


class AutomaticSteps:
    """Steps as if dense columns were standardised and sparse ones scaled."""

    def __init__(self, objective: Objective, spread: Spread, size: int, rows_seen: int) -> None:
        dataset, block = objective.dataset, in_memory(objective.dataset).block
        self._centred = dataset.dense_count if objective.fit_intercept else 0
        self._centre = np.zeros(dataset.column_count)
        self._centre[: self._centred] = spread.means[: self._centred]
        self._block = replace(block, matrix=block.matrix.shifted(self._centre))
        curvatures = spread.curvatures(self._centre)
        rates = unit_rates(curvatures, objective)
        # In these units no direction curves by more than the trace or than a row's length. The
        # first term keeps one batch from overshooting, and the second holds the noise down.
        trace = max(float(np.vdot(curvatures, rates)), 1.0)
        steepest = min(trace, dataset.dense_count + dataset.stored_per_row + 1)
        self.length = 1 / ((size * steepest + trace) / rows_seen + math.sqrt(trace / rows_seen) / 2)
        self._rule = StepRule(rates, objective.ridge, size, whole_last_step=False)

    def epoch(
        self,
        parameters: Floats,
        random: np.random.Generator,
        ridge_share: float = 1.0,
        gradient: Floats | None = None,
    ) -> tuple[Floats, float]:
        rule, centre = self._rule, self._centre[: self._centred]
        ridge = rule.ridge if ridge_share == 1 else ridge_share * rule.ridge
        rule = replace(rule, rates=self.length * rule.rates, ridge=ridge)
        start = parameters.copy()
        start[-1] += centre @ start[: self._centred]
        if gradient is not None:
            gradient = gradient.copy()
            gradient[: self._centred] -= np.outer(centre, gradient[-1])
        reached, loss = run_epoch(self._block, start, rule, random, gradient)
        reached[-1] -= centre @ reached[: self._centred]
        return reached, loss


def batch_size(settings: SolverSettings, dataset: Dataset) -> int:
    return min(settings.batch_size or _BATCH_SIZE, dataset.row_count)


def in_memory(dataset: Dataset) -> MemoryDataset:
    if not isinstance(dataset, MemoryDataset):
        raise InputError(
            "The solver 'sgd' shuffles all rows, so it needs them in memory. Use the solver 'auto' "
            "or 'gd', or give LogisticRegression.partial_fit one part at a time."
        )
    return dataset


def fixed_rule(objective: Objective, step_size: float, size: int) -> StepRule:
    """`step_size` times each batch's estimate of the mean objective's gradient."""
    dataset = objective.dataset
    size = min(size, dataset.row_count)
    rate = step_size * dataset.row_count / (size * dataset.class_totals.sum())
    rates = np.full_like(objective.ridge, rate)
    rates[-1] *= objective.fit_intercept
    return StepRule(rates, objective.ridge, size, whole_last_step=True)


def fixed_epochs(
    objective: Objective,
    start: Point,
    rule: StepRule,
    step_size: float,
    random: np.random.Generator,
) -> Iterator[Point]:
    point, usual = start, start.value + objective.dataset.class_totals.sum()
    block = in_memory(objective.dataset).block
    while True:
        point = objective.evaluate(run_epoch(block, point.parameters, rule, random)[0])
        refuse_divergence(point.value, usual, step_size)
        yield point


def _automatic_epochs(
    objective: Objective, point: Point, size: int, random: np.random.Generator
) -> Iterator[Point]:
    """An epoch that does not lower the objective is undone, and the step is cut.

    Cuts alone would quell the noise only by bringing the descent to a halt. So after a few, the
    steps are corrected by the full gradient, which costs more but lets them be long again.
    """
    spread = Spread.measure(objective, point)
    steps = AutomaticSteps(objective, spread, size, objective.dataset.row_count)
    first_length, cuts = steps.length, 0
    while True:
        gradient = point.gradient if cuts >= _PLAIN_CUTS else None
        trial = objective.evaluate(steps.epoch(point.parameters, random, gradient=gradient)[0])
        helped = trial.value < point.value
        steps.length *= _GROWTH if helped else _CUT
        cuts += not helped
        if not helped and cuts == _PLAIN_CUTS:
            steps.length = first_length
        point = trial if helped else point
        yield point
