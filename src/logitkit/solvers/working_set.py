"""Proximal Newton steps on a few of the coefficients, each found by coordinate descent."""

import math
from dataclasses import dataclass, field

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.columns import Columns
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import listed
from logitkit.kernels import columns as kernels
from logitkit.kernels.loss import class_shape
from logitkit.problem.objective import Objective

_TILE_ROWS = 256
_TRAIL = 5
# A call from Python should visit this many numbers to be worth its overhead.
_WORTHWHILE_WORK = 400_000
_MOST_SWEEPS = 1_000
_TRIALS = 20
# How many times a sweep's gain is taken to be still to come, until more has been seen.
_LEAST_SLOWNESS = 0.4
_SAFETY = 3.0
# Where a free column separates some rows, their loss is 5.4 times what a quadratic sees of it.
_TAIL_FACTOR = 6.0


class RowTerms:
    """A dataset's rows as the column kernels need them. Rows that are left out weigh nothing."""

    def __init__(self, dataset: MemoryDataset, columns: Columns) -> None:
        block, count, width = dataset.block, columns.padded_count, dataset.width
        self.shape = width, count
        self._labels = np.zeros(count, np.int64)
        self._labels[: len(block.labels)] = block.labels
        self._weights = np.bincount(listed(block.rows), dataset.weights, count).astype(np.float64)
        self.offsets = None
        if block.offsets is not None:
            self.offsets = np.zeros(self.shape)
            self.offsets[:, : len(block.offsets)] = block.offsets.T

    def at(self, scores: Floats) -> tuple[float, Floats]:
        """The loss, and the terms of its quadratic model."""
        terms = np.empty((2 if self.shape[0] == 1 else 3, *self.shape))
        width = self.shape[0]
        tiles = np.zeros((3, _TILE_ROWS, *class_shape(width)))
        loss = kernels.fill_terms(
            scores, self._labels, self._weights, tiles, np.empty(_TILE_ROWS), terms
        )
        return loss, terms


@dataclass
class Fit:
    """The state of one penalty's solution."""

    strength: float
    # Positions among the (class, column) pairs, ascending.
    places: Integers
    # One for each place, and then the intercepts.
    parameters: Floats
    history: list[float] = field(default_factory=list)
    # The estimated height above the minimum over the places.
    height: float = math.inf
    residuals: Floats | None = None
    is_stuck: bool = False
    # How many times the gain of a sweep was still to come.
    slowness: float = _LEAST_SLOWNESS

    @property
    def used(self) -> Integers:
        return self.places[np.flatnonzero(self.parameters[: len(self.places)])]

    def on(self, places: Integers) -> Floats:
        """The parameters over other places, which include those in use."""
        if places is self.places:
            return self.parameters
        count, used = len(self.places), np.flatnonzero(self.parameters[: len(self.places)])
        result = np.zeros(len(places) + len(self.parameters) - count)
        result[np.searchsorted(places, self.places[used])] = self.parameters[used]
        result[len(places) :] = self.parameters[count:]
        return result


class WorkingSet:
    """`unit` is the objective at C = 1."""

    def __init__(self, columns: Columns, rows: RowTerms, unit: Objective, places: Integers) -> None:
        self.places, self.rows, self.fit_intercept = places, rows, unit.fit_intercept
        self.classes, own = np.divmod(places, len(columns.sizes))
        class_starts = np.searchsorted(self.classes, np.arange(rows.shape[0] + 1))
        self.layout = columns.store, columns.slots(own), class_starts
        self.unit_limits = np.vstack([unit.limits(own), unit.ridge.take(own)])
        # The numbers that a sweep visits.
        self.work = int(columns.sizes[own].sum()) + 4 * math.prod(rows.shape) + 30 * len(places)


class Descent:
    """The work on one fit. Several may share a working set, on several threads."""

    def __init__(self, working: WorkingSet, fit: Fit) -> None:
        self._set, self._fit, self._rows, self._count = (
            working,
            fit,
            working.rows,
            len(working.places),
        )
        self._limits = working.unit_limits * np.array([[fit.strength], [1], [1], [fit.strength]])
        self._moments, self._scratch = (
            np.empty((2, self._count)),
            np.zeros((3, self._rows.shape[1])),
        )

    def run(self, tol: float, steps: int, max_iter: int) -> None:
        """Take at most `steps` Newton steps, and fewer once within `tol` of the minimum here."""
        fit = self._fit
        parameters = fit.on(self._set.places)
        scores = self._scores(parameters)
        if self._rows.offsets is not None:
            scores += self._rows.offsets
        loss, terms = self._rows.at(scores)
        value = loss + self._penalty(parameters)
        fit.history, fit.height = fit.history or [value], math.inf
        for _ in range(steps):
            fit.is_stuck = len(fit.history) > max_iter or not 0 < value < math.inf
            if fit.is_stuck:
                break
            target, moves, gained, left = self._descend(terms, parameters, value, tol)
            for trial in range(_TRIALS):
                loss, actual = self._rows.at(scores + moves)
                lower = loss + self._penalty(target)
                if lower <= value * (1 + 1e-14) - 1e-4 * gained * 0.5**trial:
                    break
                target, moves = 0.5 * (parameters + target), 0.5 * moves
            else:
                fit.is_stuck = True
                break
            fit.is_stuck = left == math.inf
            error = kernels.model_error(terms, moves, actual, self._scratch)
            fit.height = left + _TAIL_FACTOR * error
            fit.height += gained * (trial > 0)
            parameters, terms, value = target, actual, lower
            scores += moves
            fit.history.append(value)
            if fit.height <= tol * value or fit.is_stuck:
                break
        fit.places, fit.parameters, fit.residuals = self._set.places, parameters, terms[0]

    def _descend(
        self, terms: Floats, start: Floats, value: float, tol: float
    ) -> tuple[Floats, Floats, float, float]:
        """Near the model's minimum: parameters, the change in scores, the gain and what is left."""
        parameters, moves = start.copy(), np.zeros(self._rows.shape)
        stride = min(max(_WORTHWHILE_WORK // (_TRAIL * self._set.work), 1), 8)
        gains, trail = np.empty(stride * _TRAIL), np.empty((_TRAIL + 1, len(start)))
        seen: list[float] = []
        gained, left = 0.0, math.inf
        while len(seen) < _MOST_SWEEPS:
            trail[0] = parameters
            count, doubt, goal = kernels.sweep_columns(
                *self._set.layout,
                self._limits,
                self._set.fit_intercept,
                terms,
                parameters,
                moves,
                self._moments,
                self._scratch,
                not seen,
                (0.7 * tol * value, gained, value, _SAFETY * self._fit.slowness),
                gains,
                trail[1:],
            )
            seen += gains[:count].tolist()
            gained += sum(seen[-count:])
            if goal < 0:
                jump = self._leap(terms, trail, parameters, moves)
                seen.append(-jump)
                gained += jump
            elif (estimate := self._left(seen, goal)) <= goal:
                left = max(estimate, doubt)
                break
        return parameters, moves, gained, left

    def _left(self, seen: list[float], goal: float) -> float:
        """What is still to be gained, from the gains of the sweeps. Leaps' gains are negated."""
        last, later, slowness = seen[-1], 0.0, _LEAST_SLOWNESS
        if last <= 1e-9 * goal:
            return last
        for gain in reversed(seen[1:]):
            if gain > 0:
                slowness = max(slowness, later / gain)
            later += abs(gain)
        if seen[-2] > 0:
            slowness = max(slowness, 2 * last / max(seen[-2] - last, 0.04 * last))
        estimate = _SAFETY * max(slowness, self._fit.slowness) * last
        self._fit.slowness = max(slowness, self._fit.slowness * (0.8 if estimate <= goal else 1))
        return estimate

    def _leap(self, terms: Floats, trail: Floats, parameters: Floats, moves: Floats) -> float:
        """Move towards where the trail is heading, by Anderson's method. Returns the gain."""
        count, (lasso, lower, upper, ridge) = self._count, self._limits
        steps, values = trail[1:, :count] - trail[:-1, :count], parameters[:count]
        products = (steps * (self._moments[1] + ridge)) @ steps.T
        products += (1e-10 * products.trace() + 1e-300) * np.eye(_TRAIL)
        mix = np.linalg.solve(products, np.ones(_TRAIL))
        step = (mix / mix.sum()) @ (trail[1:] - parameters)
        # No sign changes and no zero leaves, so the penalty is quadratic along the way.
        wanted, signs = values + step[:count], np.sign(values)
        allowed = np.where((wanted * signs > 0) | (lasso == 0), wanted, 0.0).clip(lower, upper)
        step[:count] = own = allowed - values
        step[count:] += np.bincount(
            self._set.classes, (wanted - allowed) * self._moments[0], len(moves)
        )
        further = self._scores(step)
        slope, curvature = kernels.slope_and_curvature(terms, moves, further, self._scratch)
        slope += (lasso * signs + ridge * values) @ own
        curvature += (ridge * own) @ own
        if not slope < 0 < curvature:
            return 0.0
        length = min(-slope / curvature, 1.0)
        parameters += length * step
        moves += length * further
        return float(-length * (slope + 0.5 * length * curvature))

    def _scores(self, parameters: Floats) -> Floats:
        scores = np.empty(self._rows.shape)
        kernels.fill_column_scores(*self._set.layout, parameters, scores)
        return scores

    def _penalty(self, parameters: Floats) -> float:
        sizes = np.abs(parameters[: self._count])
        return float(sizes @ (self._limits[0] + 0.5 * self._limits[3] * sizes))
