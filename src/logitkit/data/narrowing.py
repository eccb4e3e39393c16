"""Leave out the sparse columns that no row stores, as with hashed features most are."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.kernels.compiling import read_only
from logitkit.kernels.renumbering import renumber

# A number for each of this many columns still fits in a core's cache.
_FEW_COLUMNS = 1 << 17


@dataclass(frozen=True)
class Narrowing:
    dataset: MemoryDataset
    # The full position of each column, and then of the intercept. None if all are in place.
    kept: Integers | None
    full_count: int

    def narrow(self, values: Floats) -> Floats:
        """For an array with an entry per column, and perhaps one more for the intercept."""
        if self.kept is None:
            return values
        return values[self.kept if len(values) > self.full_count else self.kept[:-1]]

    def widen(self, values: Floats) -> Floats:
        """The reverse of `narrow`, with zeros for the columns that were left out."""
        if self.kept is None:
            return values
        length = self.full_count + len(values) - self.dataset.column_count
        result = np.zeros((length, *values.shape[1:]))
        result[self.kept[: len(values)]] = values
        return result


def narrowed(dataset: MemoryDataset, slopes: Floats | None) -> Narrowing:
    """Columns that have `slopes`, a row for each, are kept too, since a penalty acts on them."""
    matrix, block = dataset.matrix, dataset.block
    first, total = matrix.dense_count, matrix.column_count
    if matrix.sparse is None or not _FEW_COLUMNS < total - first < 2**32:
        return Narrowing(dataset, None, total)
    values, columns, starts = matrix.sparse
    moved = np.empty(0, int) if slopes is None else np.flatnonzero(slopes[first:].any(axis=1))
    places, kept = np.zeros(total - first, np.uint32), np.empty(total - first, np.int64)
    places[moved], kept[: len(moved)] = np.arange(1, len(moved) + 1), moved
    renumbered = np.empty(matrix.stored_count, columns.dtype)
    count = renumber(columns, places, kept, len(moved), renumbered)
    if not count:
        return Narrowing(dataset, None, total)
    narrow = copy(matrix)
    narrow.sparse, narrow.column_count = (values, read_only(renumbered), starts), first + count
    return Narrowing(
        MemoryDataset(
            narrow, block.labels, dataset.class_count, block.weights, block.offsets, block.rows
        ),
        np.concatenate([np.arange(first), first + kept[:count], [total]]),
        total,
    )
