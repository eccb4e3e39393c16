"""The ridge penalty: the units that it falls on, and the strengths to try."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from logitkit.arrays import Array
from logitkit.data.dataset import MemoryDataset
from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import GivenGrid, RidgeGrid
from logitkit.selection.spread import column_variances
from logitkit.tables.encoder import TableEncoder

Values: TypeAlias = float | Sequence[float | str] | Array | None


def standardising(encoder: TableEncoder, dataset: MemoryDataset) -> Penalty:
    """A penalty on each numeric column's coefficient per standard deviation."""
    scales = encoder.scales
    if dataset.weights is not None:
        # The deviations are weighted too, so that a weight of 2 equals a repeated row.
        is_numeric = (np.arange(len(scales)) < len(encoder.numbers)) | (scales != 1)
        deviations = np.sqrt(column_variances(dataset))
        scales = np.where(is_numeric & (deviations > 0), deviations, scales)
    return Penalty(scales=scales)


def automatic_grid(dataset: MemoryDataset, penalty: Penalty) -> RidgeGrid:
    variances = column_variances(dataset)
    if penalty.scales is not None:
        variances /= penalty.scales**2
    return RidgeGrid.for_columns(variances, float(dataset.class_totals.sum()))


def given_grid(C: Values, l2: Values) -> GivenGrid | None:
    if C is not None and l2 is not None:
        raise InputError("Give --C or --l2, not both: they spell one penalty, C = 1 / (2 * l2).")
    if C is not None:
        Cs = _numbers(C, "--C")
        if not all(value > 0 and 1 / value < math.inf for value in Cs):
            raise InputError("--C must be above 0. For no penalty, give inf.")
        return GivenGrid(Cs)
    if l2 is not None:
        l2s = _numbers(l2, "--l2")
        if not all(0 <= value < math.inf for value in l2s):
            raise InputError("--l2 must be finite, and 0 or more. For no penalty, give 0.")
        return GivenGrid(0.5 / value if value else math.inf for value in l2s)
    return None


def _numbers(values: Values, option: str) -> list[float]:
    try:
        numbers = [float(value) for value in np.ravel(np.asarray(values))]
    except (TypeError, ValueError):
        numbers = []
    if not numbers:
        raise InputError(f"{option} takes one or more numbers, such as 0.1,1,10, not {values!r}.")
    return numbers
