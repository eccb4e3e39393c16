"""The rows of an analysis, and the products with them that the solvers have no need of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitkit.arrays import Array, Floats, Integers, Sparse
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count

_PIECE_NUMBERS = 1 << 17


@dataclass(frozen=True, eq=False)
class Terms:
    """One column per term: those of `dense` first, then those of `sparse`, which is CSR."""

    dense: Array | None
    sparse: Sparse | None = None

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.dense, self.sparse)

    def take(self, rows: Integers | slice) -> "Terms":
        dense, sparse = (None if part is None else part[rows] for part in (self.dense, self.sparse))
        return Terms(dense, sparse)

    def centred(self, centre: Floats) -> Floats:
        """Every cell, measured from `centre`, and a last column of ones."""
        parts = [] if self.dense is None else [self.dense]
        if self.sparse is not None:
            parts.append(self.sparse.toarray())
        result = np.concatenate([*parts, np.ones((len(parts[0]), 1))], axis=1)
        result -= np.append(centre, 0.0)
        return result

    def sums(self, values: Floats, centre: Floats) -> Floats:
        """`centred(centre).T @ values`, without forming that matrix."""
        totals = values.sum(axis=0, keepdims=True)
        products = [part.T @ values for part in (self.dense, self.sparse) if part is not None]
        return np.concatenate([np.concatenate(products) - centre[:, None] * totals, totals])


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled rows. A weight is the number of times that its row was seen, and is above zero."""

    terms: Terms
    labels: Integers
    class_count: int
    weights: Floats | None = None
    offsets: Floats | None = None
    """(rows, 1), or (rows, classes) for more than two classes."""
    intercept: bool = True

    @cached_property
    def dataset(self) -> MemoryDataset:
        matrix = self.terms.matrix
        return MemoryDataset(matrix, self.labels, self.class_count, self.weights, self.offsets)

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(len(self.labels)) if self.weights is None else self.weights


def pieces(row_count: int, numbers_per_row: int, least: int = 256) -> list[slice]:
    """Runs of rows that are short enough to stay in cache."""
    height = max(_PIECE_NUMBERS // numbers_per_row, least)
    return [slice(start, min(start + height, row_count)) for start in range(0, row_count, height)]


def add_pieces(function: Callable[[slice], Floats], runs: list[slice]) -> Floats:
    """The sum of the function over the runs, on all cores and in a fixed order."""

    def add(share: tuple[int, int]) -> Floats:
        first, *others = runs[slice(*share)]
        total = function(first)
        for run in others:
            total += function(run)
        return total

    if len(runs) == 1:
        return function(runs[0])
    first, *others = in_parallel(add, even_ranges(len(runs), thread_count()))
    return sum(others, first)
