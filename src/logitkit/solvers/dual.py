"""Ridge fits of wide sparse data in memory, by coordinate ascent on the dual.

Where rows share few columns, a visit to one barely disturbs the others, so this needs far fewer
passes than L-BFGS, and no work on long vectors between them. The duality gap says when to stop.
The objective does not fall with every pass, so a whole solve counts as one iteration.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import listed
from logitkit.kernels.dual import fill_squared_lengths, visit_rows
from logitkit.kernels.loss import class_shape
from logitkit.problem.loss import log_probabilities
from logitkit.problem.objective import Objective
from logitkit.solvers.protocol import INNER_STEPS, Attempt

# The slopes are float32, since long vectors cost more to reach than a row does. This is the
# relative variance of one rounding, and the least gap that is then worth trying for.
_ROUNDING, _TIGHTEST = 2e-15, 1e-8
# The rate of convergence is judged over this many passes.
_SPAN = 4
# A row is sure if its own part of the slopes moves its score by less than this, and its doubt is
# under a tenth of this. It is then visited once in so many passes.
_SURE, _REST = 0.3, 3
# A start whose gap is surely under this share of the objective is left to L-BFGS.
_CLOSE = 0.01


class Dual:
    """`unit` is the objective at C = 1, with the same penalty on every column and no offsets."""

    def __init__(self, unit: Objective, dataset: MemoryDataset, tol: float, max_iter: int) -> None:
        assert dataset.matrix.sparse is not None
        self._unit, self._dataset, self._tol = unit, dataset, max(tol, _TIGHTEST)
        self._sparse, rows = dataset.matrix.sparse, listed(dataset.block.rows)
        self._weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights
        lengths = self._squared_lengths(rows[:: len(rows) // 1000 + 1].copy())
        # Where some rows are far longer than others, as with raw counts, they disturb each other
        # too much, unless there are so many columns that L-BFGS is slow too.
        is_very_wide = dataset.column_count * dataset.width >= 8 * len(rows)
        self._is_promising = is_very_wide or lengths.std() < 0.5 * lengths.mean()
        # Under a strong penalty L-BFGS needs as few passes, and shares them between threads.
        pull = float(lengths.mean() * self._weights.mean()) / unit.ridge[0, 0]
        self._least_C = 0.0 if is_very_wide else 0.2 / (pull + 1e-300)
        self._start: Floats | None = None
        self._per_class = class_shape(dataset.width)

    def path(self, start: Floats | None, Cs: Sequence[float]) -> Iterator[Attempt | None]:
        self._start = self._start if start is None else start
        for C in Cs:
            is_weak = self._least_C < C
            if self._is_promising and is_weak and self._start is not None:
                self._begin(self._start, C)
                self._start = None
            yield (
                self._solve(C / self._unit.ridge[0, 0]) if self._is_promising and is_weak else None
            )

    def _begin(self, start: Floats, C: float) -> None:
        """Given slopes say too little about the beliefs behind them, so those start afresh."""
        dataset, width = self._dataset, self._dataset.width
        lengths = self._squared_lengths(rows := listed(dataset.block.rows))
        self._facts = np.column_stack([rows, dataset.labels, self._weights, lengths])
        self._typical = float(self._weights @ lengths / self._weights.sum())
        self._random, self._C, self._visits = np.random.default_rng(0), math.inf, 0
        self._slopes = np.zeros((dataset.column_count, *self._per_class), np.float32)
        self._intercepts = np.full(self._per_class or 1, -math.inf)
        self._intercepts[:width] = start[-1]
        # Each class's labels less its beliefs, which a free intercept brings to zero.
        self._imbalances = np.zeros(len(self._intercepts))
        self._beliefs = np.zeros((dataset.row_count, *self._per_class))
        self._trust_labels(1.0)
        self._loss = -float(dataset.class_totals @ log_probabilities(start[-1:])[0])
        self._squares = 0.0
        if start[:-1].any():
            objective = replace(self._unit, ridge=self._unit.ridge / C)
            point = objective.evaluate(start)
            self._loss, self._squares = point.loss, float(np.vdot(start[:-1], start[:-1]))
            bound = np.vdot(point.gradient, point.gradient) / (2 * objective.ridge[0, 0])
            self._is_promising = bound > _CLOSE * point.value

    def _solve(self, C: float) -> Attempt | None:
        dataset, before = self._dataset, self._loss + self._squares / (2 * C)
        if self._C < C:
            self._trust_labels(1 - self._C / C)
        elif self._visits:
            self._slopes *= C / self._C
        self._C = C
        # The intercepts are held near their last values, about as firmly as the common part of
        # the rows holds them, and let go after each pass.
        give = 0.04 * C * self._typical + 50 * dataset.class_count / self._weights.sum()
        give *= self._unit.fit_intercept
        scratch = np.zeros((1, *self._per_class)), np.empty((5, len(self._intercepts)))
        gaps: list[float] = []
        while True:
            gap, errors = visit_rows(
                self._sparse, self._order(len(gaps)), self._facts,
                self._beliefs, (C, give), self._slopes, self._intercepts, self._imbalances,
                np.empty(1, np.int64), *scratch,
            )  # fmt: skip
            self._intercepts += give * self._imbalances
            self._visits += dataset.row_count
            gaps.append(gap + 1e-300)
            # A row's loss is about twice its chance of error.
            goal = self._tol * (2 * errors + float(np.vdot(self._slopes, self._slopes)) / (2 * C))
            self._is_promising = math.isfinite(gap + goal) and not _is_too_slow(gaps, goal)
            if not self._is_promising or gap * _rate(gaps) ** 0.5 <= goal:
                parameters, value, height = self._measure()
                if not self._is_promising or height <= self._tol * value:
                    break
        is_lower = value <= before * (1 + 1e-12)
        return Attempt(parameters, [before, min(value, before)], height) if is_lower else None

    def _order(self, passes: int) -> Integers:
        """Rows that are sure of their class barely move or push the others, so they often rest."""
        count = self._dataset.row_count
        if passes < _SPAN:
            return self._random.permutation(count)
        doubts = self._beliefs
        if self._per_class:
            doubts = 1 - doubts[np.arange(count), self._dataset.labels]
        is_due = doubts * np.maximum(self._C * self._weights * self._facts[:, 3], 10.0) > _SURE
        is_due[passes % _REST :: _REST] = True
        return self._random.permutation(np.flatnonzero(is_due))

    def _squared_lengths(self, rows: Integers) -> Floats:
        fill_squared_lengths(self._sparse, rows, lengths := np.empty(len(rows)))
        return lengths

    def _trust_labels(self, share: float) -> None:
        """Move the beliefs towards the labels, so that a larger C gives the same slopes."""
        self._beliefs *= 1 - share
        self._imbalances *= 1 - share
        if self._per_class:
            self._beliefs[np.arange(len(self._beliefs)), self._dataset.labels] += share

    def _measure(self) -> tuple[Floats, float, float]:
        """The parameters, their objective and its height above the dual's."""
        dataset, width, weights = self._dataset, self._dataset.width, self._weights
        parameters = np.empty((dataset.column_count + 1, width))
        parameters[:-1] = self._slopes.reshape(dataset.column_count, -1)[:, :width]
        parameters[-1] = self._intercepts[:width]
        parameters = self._unit.admissible(parameters)
        logs = log_probabilities(dataset.scores(parameters[:-1].T, parameters[-1]))
        own, beliefs = logs[np.arange(len(logs)), dataset.labels], self._beliefs
        if width == 1:
            logs = np.column_stack([own, logs[np.arange(len(logs)), 1 - dataset.labels]])
            beliefs = np.column_stack([1 - beliefs, beliefs])
        beliefs = beliefs[:, : dataset.class_count]
        self._loss = -float(weights @ own)
        self._squares = float(np.vdot(parameters[:-1], parameters[:-1]))
        penalty = self._squares / (2 * self._C)
        height = float((weights @ ((np.log(np.maximum(beliefs, 1e-300)) - logs) * beliefs)).sum())
        if self._unit.fit_intercept:
            # What it would cost the dual to spread the imbalances over the rows.
            curvatures = (weights @ (beliefs * (1 - beliefs)))[-width:] + 1e-300
            prices = self._C * self._typical + 1 / curvatures
            height += 0.5 * float(self._imbalances[:width] ** 2 @ prices)
        height = max(height, 0.0) + _ROUNDING * self._visits * penalty
        return parameters, self._loss + penalty, height


def _rate(gaps: list[float]) -> float:
    """The share of the gap that each of the last few passes left."""
    span = min(len(gaps) - 1, _SPAN)
    return min(float((gaps[-1] / gaps[-1 - span]) ** (1 / span)), 1.0) if span else 1.0


def _is_too_slow(gaps: list[float], goal: float) -> bool:
    """Whether the passes that are left would not reach the goal."""
    left = INNER_STEPS - len(gaps)
    return len(gaps) > _SPAN + 1 and (not left or gaps[-1] * _rate(gaps) ** left > goal)
