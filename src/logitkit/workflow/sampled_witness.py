"""Diagnostics for folds that are not in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import Block, Dataset
from logitkit.selection.assessment import MOST_ASSESSED, Predictions
from logitkit.selection.search import Fold
from logitkit.solvers.fitter import Solution
from logitkit.workflow.witness import Witness


class SampledWitness(Witness):
    """Fetches the scores of a sample of the held-out rows, never the rows themselves.

    `judged` is the data that the folds validate on, and `weighted` is the same with class weights.
    """

    def __init__(
        self, training: Dataset, folds: Sequence[Fold], judged: Dataset, weighted: Dataset
    ) -> None:
        super().__init__(training, folds, None)
        present = judged.class_totals > 0
        factors = np.divide(
            weighted.class_totals, judged.class_totals, where=present, out=1.0 * present
        )
        self._class_weights = factors if judged.is_weighted else None

    @cached_property
    def held_out(self) -> tuple[Integers, list[Predictions]]:
        sets = [fold.validation for fold in self.folds]
        width = len(self._best[0].intercepts)
        share = MOST_ASSESSED / (width * sum(rows.row_count for rows in sets))
        parts = []
        for number, rows in enumerate(sets):
            found = rows.add_up(partial(_predict_some, self._best[number], share))
            linear, labels, weights = (np.concatenate(each) for each in list[Any](found))
            factors = self._class_weights
            parts.append(
                Predictions(linear, labels, None if factors is None else weights / factors[labels])
            )
        return np.empty(0, np.int64), parts


def _predict_some(
    fit: Solution, share: float, block: Block
) -> tuple[list[Floats], list[Integers], list[Floats]]:
    rows = np.asarray(block.rows)
    if share < 1:
        rows = rows[np.random.default_rng(len(rows)).random(len(rows)) < share]
    linear = replace(block, rows=rows).scores(fit.coefficients, fit.intercepts)
    weights = np.ones(len(rows)) if block.weights is None else block.weights[rows]
    return [linear], [block.labels[rows]], [weights]
