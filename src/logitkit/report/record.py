"""What the pages about a fit are made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from logitkit.arrays import Floats
from logitkit.selection.assessment import Assessment
from logitkit.selection.trace import Trace
from logitkit.tables.encoder import TableEncoder


class LossPath(NamedTuple):
    """Log losses at each penalty that was tried with the chosen `l1_ratio`."""

    Cs: Floats
    training: Floats
    validation: Floats
    """(folds, Cs)"""


@dataclass(frozen=True, eq=False)
class FitRecord:
    target: str
    classes: Sequence[str]
    class_rows: Sequence[int]
    class_shares: Floats
    encoder: TableEncoder
    roles: Mapping[str, str]
    """What each column that is not a feature was used for."""
    is_weighted: bool
    is_balanced: bool
    slopes: Floats
    intercepts: Floats
    spreads: Floats
    threshold: float | None
    C: float
    l1_ratio: float
    penalty: str
    """In words, with the reason for the choice."""
    used_terms: int
    converged: bool
    scores: Mapping[str, float | None]
    """On the held-out rows as the search weighed them, or without any on the training rows."""
    training_loss: float
    """Of the fits that `scores` judge, on their own rows."""
    validation: str
    validation_method: str
    validation_rows: int
    path: LossPath
    trace: Trace | None
    held_out: Assessment | None
    mistakes: pl.DataFrame | None
    notes: Sequence[str]
    warnings: Sequence[str]

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @cached_property
    def effects(self) -> Floats:
        """Coefficients per standard deviation of their term, which compare across units."""
        return self.slopes * self.spreads
