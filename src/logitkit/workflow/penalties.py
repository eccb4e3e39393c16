"""The penalty: the units that it falls on, and the kinds and strengths to try."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import GivenGrid
from logitkit.tables.encoder import TableEncoder

Values: TypeAlias = float | Sequence[float | str] | Array | None

# No fit needs a stronger penalty, and this one leaves room to multiply by a column's variance.
_LEAST_C = 1e-100


@dataclass(frozen=True)
class PenaltyChoices:
    given: GivenGrid | None
    l1_ratios: tuple[float, ...]
    one_standard_error: bool

    @classmethod
    def read(
        cls, C: Values, l2: Values, l1_ratio: Values, one_standard_error: bool
    ) -> "PenaltyChoices":
        ratios = [0.0] if l1_ratio is None else _numbers(l1_ratio, "--l1-ratio")
        if not all(0 <= ratio <= 1 for ratio in ratios):
            raise InputError("--l1-ratio must be from 0, which is ridge, to 1, which is the lasso.")
        if l2 is not None and any(ratios):
            raise InputError("--l2 is the strength of a ridge penalty. With --l1-ratio, use --C.")
        return cls(_given_grid(C, l2), tuple(dict.fromkeys(ratios)), one_standard_error)

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing to choose."""
        return self.given is not None and len(self.given.Cs) == len(self.l1_ratios) == 1


def standardising(encoder: TableEncoder, weighted_spreads: Floats | None) -> Penalty:
    """A penalty on each numeric column's coefficient per standard deviation."""
    scales = encoder.scales
    if weighted_spreads is not None:
        # The deviations are weighted too, so that a weight of 2 equals a repeated row.
        is_numeric = (np.arange(len(scales)) < len(encoder.numbers)) | (scales != 1)
        scales = np.where(is_numeric & (weighted_spreads > 0), weighted_spreads, scales)
    return Penalty(scales=scales)


def _given_grid(C: Values, l2: Values) -> GivenGrid | None:
    if C is not None and l2 is not None:
        raise InputError("Give --C or --l2, not both: they spell one penalty, C = 1 / (2 * l2).")
    if C is not None:
        Cs = _numbers(C, "--C")
        if not all(value >= _LEAST_C for value in Cs):
            raise InputError(
                f"--C must be above 0, and at least {_LEAST_C:g}. For no penalty, give inf."
            )
        return GivenGrid(Cs)
    if l2 is not None:
        l2s = _numbers(l2, "--l2")
        if not all(0 <= value < math.inf for value in l2s):
            raise InputError("--l2 must be finite, and 0 or more. For no penalty, give 0.")
        if max(l2s) > 0.5 / _LEAST_C:
            raise InputError(f"--l2 is too large. The most is {0.5 / _LEAST_C:g}.")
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
