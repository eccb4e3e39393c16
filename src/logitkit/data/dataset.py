"""Labelled rows, and the one way that solvers reach them: add up a function over blocks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from logitkit.arrays import Array, Floats, Integers
from logitkit.data.matrix import Matrix, Rows, as_rows
from logitkit.data.weights import weigh_classes
from logitkit.kernels.compiling import read_only
from logitkit.kernels.threads import in_parallel

Sums = TypeVar("Sums", bound=tuple[Any, ...])

_UNWEIGHTED = read_only(np.empty(0))
_NO_OFFSETS = read_only(np.empty((0, 1)))


def score_width(class_count: int) -> int:
    """How many scores a row has: the log odds for two classes, and one each for more."""
    return 1 if class_count == 2 else class_count


@dataclass(frozen=True)
class Block:
    """Some rows of a matrix. The other arrays have an entry for every row of that matrix."""

    matrix: Matrix
    labels: Array
    weights: Floats | None
    offsets: Floats | None
    rows: Rows
    # Such as "partition 3", where the matrix is one of several.
    name: str = ""

    def loss_sums(self, parameters: Floats, planes: int) -> tuple[float, Floats]:
        return self.matrix.loss_sums(self.rows, *self.per_row(), parameters, planes)

    def per_row(self) -> tuple[Array, Floats, Floats]:
        """Labels, weights and offsets as kernels take them."""
        weights = _UNWEIGHTED if self.weights is None else self.weights
        return self.labels, weights, _NO_OFFSETS if self.offsets is None else self.offsets

    def scores(self, coefficients: Floats, intercepts: Floats) -> Floats:
        scores = self.matrix.scores(coefficients, intercepts, self.rows)
        if self.offsets is not None:
            scores += self.own(self.offsets)
        return scores

    def own(self, per_row: Array) -> Array:
        """The entries that belong to this block's rows."""
        rows = self.rows
        return per_row[rows.start : rows.stop] if isinstance(rows, range) else per_row[rows]

    def pieces(self, length: int) -> Iterator["Block"]:
        """The same rows in short runs, for work that keeps something per row."""
        for start in range(0, len(self.rows), length):
            yield replace(self, rows=self.rows[start : start + length])


class Dataset(Protocol):
    """All that a solver knows of the data."""

    row_count: int
    column_count: int
    class_count: int
    # The number of dense columns, and of stored sparse entries per row: what a pass costs.
    dense_count: int
    stored_per_row: float
    # What a pass costs beyond its arithmetic, in rough nanoseconds: much, on a cluster.
    round_trip: float
    # The memory that a solver may use for its matrices.
    spare_bytes: float
    is_weighted: bool

    @property
    def class_totals(self) -> Floats:
        """The summed weight of each class."""

    def add_up(self, function: Callable[[Block], Sums]) -> Sums:
        """The item-by-item sum of the function's results over all blocks, in a fixed order.

        The function may be sent to other processes, so it must not change what it closes over.
        """

    def centred(self) -> tuple[Self, Floats]:
        """The same rows measured from a point near them, and that point."""

    def sample(self, size: int) -> "Dataset":
        """A copy of about `size` rows with every class, weighted to stand for all rows."""


class MemoryDataset:
    """Rows in memory. `labels` are codes from 0; offsets are (rows, 1 or classes) or (rows,)."""

    round_trip, spare_bytes = 0.0, math.inf

    def __init__(
        self,
        matrix: Matrix,
        labels: Integers,
        class_count: int,
        weights: Floats | None = None,
        offsets: Floats | None = None,
        rows: Rows | None = None,
    ) -> None:
        self.matrix, self.class_count = matrix, class_count
        self.width = score_width(class_count)
        if offsets is not None:
            offsets = _per_row(offsets, np.float64, matrix).reshape(matrix.row_count, self.width)
        self.block = Block(
            matrix,
            _per_row(labels, np.int32, matrix),
            None if weights is None else _per_row(weights, np.float64, matrix),
            offsets,
            range(matrix.row_count) if rows is None else as_rows(rows),
        )
        self.row_count, self.column_count = len(self.block.rows), matrix.column_count
        self.dense_count, self.is_weighted = matrix.dense_count, weights is not None
        self.stored_per_row = matrix.stored_count / max(matrix.row_count, 1)

    @property
    def labels(self) -> Integers:
        return self.block.own(self.block.labels)

    @property
    def weights(self) -> Floats | None:
        return None if self.block.weights is None else self.block.own(self.block.weights)

    @property
    def offsets(self) -> Floats | None:
        return None if self.block.offsets is None else self.block.own(self.block.offsets)

    @cached_property
    def class_totals(self) -> Floats:
        return np.array(
            self.class_sizes if self.weights is None else self._count(self.weights), float
        )

    def scores(self, coefficients: Floats, intercepts: Floats) -> Floats:
        return self.block.scores(coefficients, intercepts)

    def subset(self, rows: Integers) -> Self:
        """The rows at the given positions, or where a mask is true. X is not copied."""
        return self._with(rows=self._row_numbers(rows))

    def balanced(self) -> Self:
        """Weighted so that every class has the same total."""
        block = self.block
        assert block.rows == range(self.matrix.row_count)
        weights = weigh_classes(block.labels, self.class_count, block.weights, "balanced")
        return self._with(weights=weights)

    def add_up(self, function: Callable[[Block], Sums]) -> Sums:
        runs = self.matrix.split(self.block.rows, self.width)
        if len(runs) == 1:
            return function(self.block)
        first, *others = in_parallel(function, [replace(self.block, rows=run) for run in runs])
        totals = list(first)
        for other in others:
            for position, item in enumerate(other):
                totals[position] += item
        return tuple(totals)  # type: ignore[return-value]

    def centred(self) -> tuple[Self, Floats]:
        # Rows of weight zero count as deleted, so they have no say in the centre either.
        weights = self.weights
        kept = self if weights is None or weights.all() else self.subset(np.flatnonzero(weights))
        centre = self.matrix.typical_row(kept.block.rows)
        moved = kept._with(matrix=self.matrix.shifted(centre))
        moved.class_totals = self.class_totals
        return moved, centre

    def sample(self, size: int) -> "MemoryDataset":
        random, labels = np.random.default_rng(0), self.labels
        step = self.row_count / size
        chosen = ((np.arange(size) + random.random(size)) * step).astype(np.int64)
        fair_share = size // (4 * self.class_count) + 1
        for label in np.flatnonzero(self.class_sizes < fair_share * step):
            own = np.flatnonzero(labels == label)
            own = own[:: max(len(own) // fair_share, 1)]
            chosen = np.sort(np.append(chosen[labels[chosen] != label], own))
        rows, labels, block = self._row_numbers(chosen), labels[chosen], self.block
        weights = np.ones(len(rows)) if block.weights is None else block.weights[rows]
        found = np.bincount(labels, weights, self.class_count)
        weights *= (self.class_totals / np.where(found, found, 1))[labels]
        offsets = None if block.offsets is None else block.offsets[rows]
        return MemoryDataset(
            self.matrix.copy_rows(rows), labels, self.class_count, weights, offsets
        )

    @cached_property
    def class_sizes(self) -> Array:
        if self.class_count == 2:
            positives = np.count_nonzero(self.labels)
            return np.array([self.row_count - positives, positives])
        return self._count(None)

    def _row_numbers(self, positions: Integers) -> Integers:
        rows = self.block.rows
        if positions.dtype == bool:
            positions = np.flatnonzero(positions)
        if len(positions) and not 0 <= positions.min() <= positions.max() < len(rows):
            raise IndexError(f"A row position is outside 0 to {len(rows) - 1}.")
        return positions + rows.start if isinstance(rows, range) else rows[positions]

    def _count(self, weights: Floats | None) -> Array:
        return np.bincount(self.labels, weights, self.class_count)

    def _with(self, **changes: Any) -> Self:
        fields = vars(self.block) | changes
        del fields["name"]
        return type(self)(class_count=self.class_count, **fields)


def _per_row(values: Array, kind: type, matrix: Matrix) -> Array:
    if len(values) != matrix.row_count:
        raise ValueError(f"Expected a value for each of {matrix.row_count} rows: {len(values)}.")
    return read_only(np.ascontiguousarray(values, kind))
