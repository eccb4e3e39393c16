"""What a fit leaves behind for reports and explanations. None of it is a user's row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.selection.assessment import MOST_ASSESSED, Assessment, Predictions, assess
from logitkit.selection.search import Fold
from logitkit.selection.spread import column_variances
from logitkit.selection.trace import Trace, Tracer
from logitkit.solvers.fitter import Solution
from logitkit.workflow.summary import plain_scores


@dataclass(frozen=True, eq=False)
class Diagnostics:
    spreads: Floats
    """Each term's standard deviation in training."""
    class_shares: Floats
    """The base rates in training, by row weight."""
    held_out: Assessment | None = None
    trace: Trace | None = None

    def state(self) -> dict[str, Any]:
        held_out, trace = self.held_out, self.trace
        return {
            "spreads": self.spreads,
            "class_shares": self.class_shares,
            "held_out": held_out and vars(held_out) | {"scores": plain_scores(held_out.scores)},
            "trace": trace and vars(trace),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], slopes: Floats) -> "Diagnostics":
        spreads, shares = state["spreads"], state["class_shares"]
        held_out, trace = state["held_out"], state["trace"] and Trace(**state["trace"])
        class_count = max(len(slopes), 2)
        fits = spreads.shape == slopes.shape[1:] and shares.shape == (class_count,)
        fits = fits and all(((part >= 0) & (part < np.inf)).all() for part in (spreads, shares))
        if held_out is not None:
            scores = {name: float(np.float64(score)) for name, score in held_out["scores"].items()}
            held_out = Assessment(**held_out | {"scores": scores})
            fits = fits and held_out.confusion[:2].max() < class_count
        if trace is not None:
            fits = fits and ((trace.positions >= 0) & (trace.positions < slopes.size)).all()
        if not fits:
            raise ValueError("the diagnostics do not suit the terms and classes")
        return cls(spreads, shares, held_out, trace)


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
        self._spreads = np.sqrt(column_variances(training))
        self._shares = training.class_totals / training.class_totals.sum()
        self._weights = held_out_weights
        self._tracers: dict[float, Tracer] = defaultdict(partial(Tracer, self._spreads))
        self._best: dict[int, Solution] = {}

    def diagnostics(self, chosen_C: float) -> Diagnostics:
        if not self.folds:
            return Diagnostics(self._spreads, self._shares)
        trace = self._tracers[self._best[0].l1_ratio].trace(chosen_C)
        return Diagnostics(self._spreads, self._shares, assess(self.held_out[1]), trace)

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
