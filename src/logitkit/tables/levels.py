"""Categorical columns: one term per level."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from logitkit.tables.cells import Distinct
from logitkit.tables.counted import Count, Counted
from logitkit.tables.design import Slot
from logitkit.tables.table import quote

# A few small levels are each worth a term; a long tail of them is not.
_POOL_ABOVE_LEVELS = 20
_RARE_BELOW_ROWS = 5
_MOST_LEVELS = 10_000


@dataclass(frozen=True)
class LevelColumn:
    """Every level has a term, so a level that was never seen is neutral: it has none."""

    name: str
    keys: tuple[str, ...]
    """The levels as `level_keys` gives them, in sorted order; "" is the level of empty cells."""
    spellings: tuple[str, ...]
    pooled: tuple[str, ...] = ()
    """The keys of rare levels, which share one last term."""

    def __post_init__(self) -> None:
        keys = {*self.keys, *self.pooled}
        if (
            not 0
            < len(keys)
            == len(self.spellings) + len(self.pooled)
            == len(self.keys + self.pooled)
        ):
            raise ValueError(f"the levels of {self.name!r} do not match their names")

    @property
    def terms(self) -> list[str]:
        levels = [spelling or "(missing)" for spelling in self.spellings]
        return [f"{self.name}={level}" for level in levels + ["(rare)"] * bool(self.pooled)]

    @property
    def term_count(self) -> int:
        return len(self.keys) + bool(self.pooled)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each known key's term."""
        own = {key: at for at, key in enumerate(self.keys)}
        return dict.fromkeys(self.pooled, len(self.keys)) | own

    def encode(self, distinct: Distinct) -> tuple[list[Slot], list[str]]:
        positions = distinct.look_up(self.positions, default=-1)
        slot = Slot(self.term_count, positions[distinct.codes])
        unseen = (positions < 0) & (distinct.counts > 0)
        if not unseen.any():
            return [slot], []
        row_count = int(distinct.counts[unseen].sum())
        return [slot], [self.describe_unseen(distinct.values.filter(unseen), row_count)]

    def describe_unseen(self, spellings: Iterable[str], row_count: int) -> str:
        levels = sorted({level.strip() or "(missing)" for level in spellings})
        opening = f"Column {quote(self.name)} has a level that was not seen in training in "
        ending = "); it counts as neutral."
        return Counted(Count(opening, row_count, "row", " (", tuple(levels), ending=ending))


def fit_levels(name: str, tally: pl.DataFrame) -> LevelColumn:
    """From `SpellingCounts.tally`."""
    counts = tally["count"].to_numpy()
    rare = (counts < _RARE_BELOW_ROWS) & (len(counts) > _POOL_ABOVE_LEVELS)
    rare[np.argsort(-counts, kind="stable")[_MOST_LEVELS:]] = True
    if rare.sum() == 1 or (rare.all() and len(counts) <= _MOST_LEVELS):
        rare[:] = False  # A pool of one level, or of all, would only lose their names.
    kept = tally.filter(~rare)
    pooled = tally["key"].filter(rare)
    return LevelColumn(name, tuple(kept["key"]), tuple(kept["spelling"]), tuple(pooled))
