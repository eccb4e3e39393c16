"""Gather a fit's diagnostics while its search goes by."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import cast

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.selection.assessment import MOST_ASSESSED, Predictions, assess
from logitkit.selection.search import Fold
from logitkit.selection.spread import column_variances
from logitkit.selection.trace import Tracer
from logitkit.solvers.fitter import Solution
from logitkit.workflow.diagnostics import Diagnostics


class Witness:
    """Watches a search for each fold's best fit, and for the first fold's coefficient path.

    Search on `folds`. `training` and `held_out_weights` are free of class weights, so that curves
    and thresholds describe the real mix of classes. The latter has an entry for each row of the
    matrix that the folds validate on.
    """

    def __init__(
        self, training: Dataset, folds: Sequence[Fold], held_out_weights: Floats | None
    ) -> None:
        self.folds = [
            fold._replace(on_solved=partial(self._see, number)) for number, fold in enumerate(folds)
        ]
        self.spreads = np.sqrt(column_variances(training))
        self._shares = training.class_totals / training.class_totals.sum()
        self._weights = held_out_weights
        self._tracers: dict[float, Tracer] = defaultdict(partial(Tracer, self.spreads))
        self._best: dict[int, Solution] = {}

    def diagnostics(self, chosen_C: float) -> Diagnostics:
        if not self.folds:
            return Diagnostics(self.spreads, self._shares)
        trace = self._tracers[self._best[0].l1_ratio].trace(chosen_C)
        return Diagnostics(self.spreads, self._shares, assess(self.held_out[1]), trace)

    @cached_property
    def held_out(self) -> tuple[Integers, list[Predictions]]:
        """The held-out rows, or a sample of very many, scored by the fits that did not see them."""
        sets = [cast(MemoryDataset, fold.validation) for fold in self.folds]
        share = MOST_ASSESSED / sum(rows.row_count * rows.width for rows in sets)
        random, numbers, parts = np.random.default_rng(0), [], []
        for number, rows in enumerate(sets):
            if share < 1:
                size = math.ceil(share * rows.row_count)
                rows = rows.subset(np.sort(random.choice(rows.row_count, size, replace=False)))
            block, best = rows.block, self._best[number]
            numbers.append(block.own(np.arange(block.matrix.row_count)))
            weights = None if self._weights is None else self._weights[numbers[-1]]
            linear = rows.scores(best.coefficients, best.intercepts)
            parts.append(Predictions(linear, rows.labels, weights))
        return np.concatenate(numbers), parts

    def _see(self, number: int, solution: Solution, is_best: bool) -> None:
        if is_best:
            self._best[number] = solution
        if number == 0:
            self._tracers[solution.l1_ratio].add(solution.C, solution.coefficients)
