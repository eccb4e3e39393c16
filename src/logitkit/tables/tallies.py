"""Counts of a column's values that add up over chunks, and never outgrow a set size."""

import pickle
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from logitkit.arrays import Array, Integers
from logitkit.tables.cells import Spellings, find_distinct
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
        return Sketch.of(np.concatenate([self.hashes, theirs]))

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


@dataclass(frozen=True, eq=False)
class LevelTally(Spellings):
    """Past `room` spellings the rarest are forgotten, and how many there were is estimated."""

    values: pl.Series
    counts: Integers
    room: int
    filled_rows: int
    sketch: Sketch
    is_complete: bool = True

    @classmethod
    def of(cls, table: Table, name: str, room: int) -> "LevelTally":
        distinct = find_distinct(table, name)
        occur = distinct.counts > 0
        values, counts = distinct.values.filter(occur), distinct.counts[occur]
        filled = values.str.strip_chars().str.len_bytes().to_numpy() > 0
        sketch = Sketch.of(values.hash().to_numpy()[filled])
        return cls(values, counts, room, int(counts[filled].sum()), sketch)

    def __add__(self, other: "LevelTally") -> "LevelTally":
        both = {
            "value": pl.concat([self.values, other.values]),
            "count": np.concatenate([self.counts, other.counts]),
        }
        total = pl.DataFrame(both).group_by("value", maintain_order=True).sum()
        fits = total.height <= self.room
        if not fits:
            total = total[np.argsort(-total["count"].to_numpy(), kind="stable")[: self.room // 2]]
        return LevelTally(
            detached(total["value"]),
            total["count"].to_numpy(),
            self.room,
            self.filled_rows + other.filled_rows,
            self.sketch + other.sketch,
            fits and self.is_complete and other.is_complete,
        )

    def count_filled(self) -> tuple[int, int]:
        if self.is_complete:
            return super().count_filled()
        return min(self.sketch.count, self.filled_rows), self.filled_rows


def detached(cells: Cells) -> Cells:
    """A copy. Polars' own few cells may keep the text of a whole chunk alive."""
    copy: Cells = pickle.loads(pickle.dumps(cells))
    return copy
