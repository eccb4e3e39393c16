"""Counts of a column's values that add up over chunks, and never outgrow a set size."""

import pickle
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from logitkit.arrays import Array, Integers
from logitkit.tables.cells import SpellingCounts, find_distinct
from logitkit.tables.table import Table

Cells = TypeVar("Cells", pl.Series, pl.DataFrame)

_SKETCH_SIZE = 1 << 17
# Four standard errors of a full sketch's estimate.
_SKETCH_ERROR = 4 / _SKETCH_SIZE**0.5


@dataclass(frozen=True, eq=False)
class Sketch:
    """The lowest hashes of some values. How low they are tells how many values differ."""

    hashes: Array

    @classmethod
    def of(cls, hashes: Array) -> "Sketch":
        return cls(pl.Series(hashes).unique().sort().head(_SKETCH_SIZE).to_numpy().copy())

    def __add__(self, other: "Sketch") -> "Sketch":
        theirs = other.hashes if self.is_exact else other.hashes[other.hashes < self.hashes[-1]]
        return Sketch.of(np.concatenate([self.hashes, theirs])) if len(theirs) else self

    @property
    def is_exact(self) -> bool:
        return len(self.hashes) < _SKETCH_SIZE

    @property
    def count(self) -> int:
        if self.is_exact:
            return len(self.hashes)
        return round((_SKETCH_SIZE - 1) * 2.0**64 / float(self.hashes[-1]))

    def could_reach(self, count: float) -> bool:
        return self.count >= count * (1 if self.is_exact else 1 - _SKETCH_ERROR)


_NOTHING = Sketch(np.empty(0, np.uint64))


@dataclass(frozen=True, eq=False)
class LevelTally(SpellingCounts):
    """Past `room` spellings the rarest are forgotten, and how many there were is estimated."""

    values: pl.Series
    counts: Integers
    room: int
    forgotten_rows: int = 0
    forgotten: Sketch = _NOTHING

    @classmethod
    def of(cls, table: Table, name: str, room: int) -> "LevelTally":
        distinct = find_distinct(table, name)
        return cls(distinct.values, distinct.counts, room)

    def __add__(self, other: "LevelTally") -> "LevelTally":
        both = {
            "value": pl.concat([self.values, other.values]),
            "count": np.concatenate([self.counts, other.counts]),
        }
        total = pl.DataFrame(both).group_by("value", maintain_order=True).sum()
        rows, sketch = self.forgotten_rows + other.forgotten_rows, self.forgotten + other.forgotten
        if total.height > self.room:
            order = np.argsort(-total["count"].to_numpy(), kind="stable")
            total, rare = total[order[: self.room // 2]], total[order[self.room // 2 :]]
            rows += int(rare["count"].sum())
            sketch += Sketch.of(rare["value"].hash().to_numpy())
        return LevelTally(
            detached(total["value"]), total["count"].to_numpy(), self.room, rows, sketch
        )

    @property
    def is_complete(self) -> bool:
        return not self.forgotten_rows

    def count_filled(self) -> tuple[int, int]:
        spellings, rows = super().count_filled()
        if self.is_complete:
            return spellings, rows
        kept = self.values.filter(self.values.str.strip_chars() != "").hash().to_numpy()
        rows += self.forgotten_rows
        return min((self.forgotten + Sketch.of(kept)).count, rows), rows


def detached(cells: Cells) -> Cells:
    """A copy. Polars' own few cells may keep the text of a whole chunk alive."""
    copy: Cells = pickle.loads(pickle.dumps(cells))
    return copy
