"""Sparse fits of wide data in memory: solve on a few coefficients, then check all the others.

A check reads all of X, so along a path one check serves several penalties.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.columns import Columns
from logitkit.data.dataset import MemoryDataset
from logitkit.kernels.threads import in_parallel, limit_threads, thread_count
from logitkit.problem.objective import Objective
from logitkit.solvers.protocol import Attempt
from logitkit.solvers.working_set import Descent, Fit, RowTerms, WorkingSet

_MOST_AT_ONCE = 8
_MOST_LANES = 2
_MOST_NUMBERS = 1 << 22
# Penalties further apart than this are no guide to one another's working set.
_NEAR = 0.6
_MARGIN = 0.97
# Solving one penalty takes about this many sweeps.
_SWEEPS = 10


class Screening:
    """`unit` is the objective at C = 1, on a dataset in memory."""

    def __init__(self, unit: Objective, dataset: MemoryDataset, tol: float, max_iter: int) -> None:
        assert unit.lasso is not None
        self._unit, self._tol, self._max_iter = unit, tol, max_iter
        self._columns = Columns.of(dataset.matrix)
        self._rows = RowTerms(dataset, self._columns)
        # The columns may have been copied for another fold, around its centre.
        self._apart = dataset.matrix.parts()[1] - self._columns.centre
        self._shape = dataset.width, dataset.column_count
        self._scales = 1 / np.maximum(unit.lasso[:-1, 0], 1e-150)
        self._first_growth = max(dataset.row_count // 16, 20) * (1 + dataset.width // 4)
        self._solved: deque[Fit] = deque(maxlen=2)
        # For each coefficient, the penalty strength below which it would leave zero.
        self._pulls = np.empty(0)

    def path(self, start: Floats | None, Cs: Sequence[float]) -> Iterator[Attempt]:
        if start is not None:
            self._begin(start)
        waiting = deque(1 / C for C in Cs)
        fits: list[Fit] = []
        wanted: Integers = np.empty(0, np.int64)
        while fits or waiting:
            strengths = self._next_strengths(waiting, fits)
            last = (fits or self._solved)[-1]
            weakest = min([*strengths, *(fit.strength for fit in fits)])
            working, is_crowded = self._working_set(fits, last, weakest, wanted)
            before = {id(fit): fit.history[-1] for fit in fits if fit.height <= self._goal(fit)}
            self._solve(working, fits, strengths, self._is_near(weakest))
            wanted = self._check(fits, before, is_crowded)
            while fits and fits[0].residuals is None:
                self._solved.append(fits.pop(0))
                yield self._attempt(self._solved[-1])

    def _solve(
        self, working: WorkingSet, fits: list[Fit], strengths: list[float], is_near: bool
    ) -> None:
        """Improve the unfinished fits, then add one for each strength."""
        # Far from the last solution, the set is chosen again after each step, and more of the
        # error lies in directions where sweeps gain too slowly to show it.
        steps, tol = (self._max_iter + 1, self._tol) if is_near else (1, self._tol / 6)

        def improve(some: list[Fit]) -> None:
            in_parallel(lambda fit: Descent(working, fit).run(tol, steps, self._max_iter), some)

        # Sweeps cannot be shared between threads, but neighbouring penalties can.
        lanes = min(thread_count(2 * working.work), _MOST_LANES)
        with limit_threads(lanes):
            improve([fit for fit in fits if fit.residuals is not None])
            for first in range(0, len(strengths), lanes):
                earlier = [*self._solved, *fits][-2:]
                some = strengths[first : first + lanes]
                fits += [self._guess(earlier, strength, working.places) for strength in some]
                improve(fits[-len(some) :])

    def _is_near(self, strength: float) -> bool:
        return 0 < _NEAR * self._solved[-1].strength < strength

    def _goal(self, fit: Fit) -> float:
        return self._tol * fit.history[-1]

    def _begin(self, start: Floats) -> None:
        slopes = start[:-1].T.ravel()
        places = np.flatnonzero(slopes)
        intercepts = start[-1] - self._apart @ start[: len(self._apart)]
        fit = Fit(0.0, places, np.append(slopes[places], intercepts))
        Descent(WorkingSet(self._columns, self._rows, self._unit, places), fit).run(0.0, 0, 0)
        self._pulls = self._measure([fit])[0]
        self._solved.clear()
        self._solved.append(fit)

    def _next_strengths(self, waiting: deque[float], fits: list[Fit]) -> list[float]:
        """As many more penalties as keep the check's cost below that of solving."""
        last = (fits or self._solved)[-1]
        if fits and not last.height <= self._goal(last):
            return []
        sizes = self._columns.sizes
        solving = _SWEEPS * sizes[last.used % len(sizes)].sum() + 200_000
        count = min(
            2 + int(4 * sizes.sum() / solving) * 2, _MOST_NUMBERS // len(self._pulls), _MOST_AT_ONCE
        )
        strengths = [waiting.popleft()] if waiting and not fits else []
        while waiting and len(fits) + len(strengths) < count:
            if not _NEAR * last.strength < waiting[0] <= last.strength:
                break
            strengths.append(waiting.popleft())
        return strengths

    def _working_set(
        self, fits: list[Fit], last: Fit, weakest: float, wanted: Integers
    ) -> tuple[WorkingSet, bool]:
        """The set, and whether it had to leave out many coefficients that want to move."""
        is_kept = np.zeros(len(self._pulls), bool)
        for fit in (*self._solved, *fits):
            is_kept[fit.used] = True
        room = max(len(last.used), self._first_growth)
        near = np.flatnonzero((self._pulls > _MARGIN * weakest) & ~is_kept)
        is_crowded = len(near) > room and not self._is_near(weakest)
        if len(near) > room:
            near = near[np.argpartition(self._pulls[near], -room)[-room:]]
        is_kept[near] = is_kept[wanted] = True
        working = WorkingSet(self._columns, self._rows, self._unit, np.flatnonzero(is_kept))
        return working, is_crowded

    def _guess(self, earlier: list[Fit], strength: float, places: Integers) -> Fit:
        """The last solution, carried on in the direction in which the path was heading."""
        parameters, last = earlier[-1].on(places), earlier[-1].strength
        if len(earlier) == 2 and earlier[0].strength > last > strength > _NEAR * last:
            reach = min(math.log(last / strength) / math.log(earlier[0].strength / last), 2.5)
            ahead = parameters + reach * (parameters - earlier[0].on(places))
            slopes = ahead[: len(places)]
            slopes[slopes * parameters[: len(places)] <= 0] = 0.0
            if self._unit.bounds is not None:
                slopes.clip(*self._unit.limits(places % self._shape[1])[1:], out=slopes)
            parameters = ahead
        return Fit(strength, places, parameters, slowness=earlier[-1].slowness)

    def _check(self, fits: list[Fit], before: dict[int, float], is_crowded: bool) -> Integers:
        """Drop the residuals of each fit that is done. Returns the places that the others lack."""
        for fit in fits:
            # Newcomers that gained next to nothing cannot have stirred any others.
            gained = before.get(id(fit), math.inf) - fit.history[-1]
            if fit.is_stuck or (not is_crowded and gained + fit.height <= self._goal(fit)):
                fit.residuals = None
        unchecked = [fit for fit in fits if fit.residuals is not None]
        wanted = [np.empty(0, np.int64)]
        for fit, pulls in zip(unchecked, self._measure(unchecked), strict=True):
            lacking = pulls > fit.strength * (1 + 1e-9)
            lacking[fit.places] = False
            if not math.isfinite(pulls.max()):
                fit.residuals, fit.is_stuck = None, True
            elif fit.height <= self._goal(fit) and not lacking.any():
                fit.residuals = None
            elif fit is not fits[-1]:
                wanted.append(np.flatnonzero(lacking))
            self._pulls = pulls
        return np.concatenate(wanted)

    def _measure(self, fits: list[Fit]) -> Floats:
        if not fits:
            return np.empty((0, 0))
        pulls = self._columns.products(np.concatenate([fit.residuals for fit in fits]))
        if self._unit.bounds is not None:
            lower, upper = (bound[:-1, 0] for bound in self._unit.bounds)
            pulls *= np.where(pulls > 0, lower < 0, upper > 0)
        np.abs(pulls, out=pulls)
        pulls *= self._scales
        return pulls.reshape(len(fits), -1)

    def _attempt(self, fit: Fit) -> Attempt:
        result = np.zeros((self._shape[1] + 1, self._shape[0]))
        classes, columns = np.divmod(fit.places, self._shape[1])
        result[columns, classes] = fit.parameters[: len(columns)]
        result[-1] = fit.parameters[len(columns) :] + self._apart @ result[: len(self._apart)]
        height = math.inf if fit.is_stuck else fit.height
        if result.shape[1] == 1:
            return Attempt(result, fit.history, height)
        # Sweeps barely move all classes together, so what that would gain is not in the height.
        levelled = self._unit.admissible(result)
        saved = fit.strength * (self._unit.penalty(result) - self._unit.penalty(levelled))
        return Attempt(levelled, [*fit.history[:-1], fit.history[-1] - saved], height + saved)
