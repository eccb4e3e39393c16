"""X, as dense and sparse columns side by side. Nothing above this file knows which is which."""

from copy import copy

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, issparse

from logitkit.arrays import Array, Floats, Integers, Sparse
from logitkit.data.storage import dense_storage, sparse_storage
from logitkit.kernels import gram, passes
from logitkit.kernels.combinations import add_row_combinations
from logitkit.kernels.compiling import read_only
from logitkit.kernels.dense import BLOCK
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count

# Row numbers, as int64 unless they are consecutive.
Rows = range | Integers

_CONSECUTIVE = np.empty(0, np.int64)
_GRAM_TILE_NUMBERS = 1 << 17
# What the loss of one row costs, in visits to a number.
_ROW_WORK = 16


class Matrix:
    """The dense columns come first. Float input in C order or CSR is not copied."""

    def __init__(self, dense: Array | None = None, sparse: Sparse | None = None) -> None:
        self.dense = None if dense is None else dense_storage(dense)
        self.sparse = None if sparse is None else sparse_storage(sparse)
        (self.row_count,) = {part.shape[0] for part in (dense, sparse) if part is not None}
        self.dense_count: int = 0 if dense is None else dense.shape[1]
        self.column_count: int = self.dense_count + (0 if sparse is None else sparse.shape[1])
        self.stored_count = 0 if self.sparse is None else int(self.sparse[2][-1])
        self._centre = np.zeros(self.dense_count)
        # The matrix that this one was shifted from, if any.
        self.original: Matrix | None = None

    @classmethod
    def of(cls, X: Array | Sparse) -> "Matrix":
        """From one array, dense or sparse."""
        return cls(sparse=X) if issparse(X) else cls(X)

    def split(self, rows: Rows, width: int) -> list[Rows]:
        """One run of rows for each thread that is worth waking."""
        per_row = self.dense_count + 4 * self.stored_count / max(self.row_count, 1) + _ROW_WORK
        parts = thread_count(len(rows) * per_row * (1 + width / 4) / 2)
        return [rows[start:stop] for start, stop in even_ranges(len(rows), parts)]

    def scores(self, coefficients: Floats, intercepts: Floats, rows: Rows | None = None) -> Floats:
        """X @ coefficients.T + intercepts. Coefficients in Fortran order are not copied."""
        width = len(coefficients)
        if coefficients.shape[1] != self.column_count or len(intercepts) != width:
            raise ValueError(f"Coefficients {coefficients.shape} do not fit this matrix.")
        rows = range(self.row_count) if rows is None else as_rows(rows)
        by_column = _kernel_coefficients(coefficients.T)
        intercepts = read_only(np.ascontiguousarray(intercepts, np.float64))
        result = np.empty((len(rows), width))

        def fill(part: tuple[int, int]) -> None:
            start, stop = part
            space = passes.workspace(self.dense_count, width)
            run = _as_run(rows[start:stop])
            passes.fill_scores(*self.parts(), run, by_column, intercepts, space, result[start:stop])

        in_parallel(fill, even_ranges(len(rows), len(self.split(rows, width))))
        return result

    def loss_sums(
        self,
        rows: Rows,
        labels: Array,
        weights: Floats,
        offsets: Floats,
        parameters: Floats,
        planes: int,
    ) -> tuple[float, Floats]:
        """The loss and its sums in one visit to each row; see `passes.add_loss_sums`."""
        length, width = parameters.shape
        sums = np.zeros((planes, length + BLOCK, width))
        loss = passes.add_loss_sums(
            *self.parts(),
            _as_run(rows),
            labels,
            weights,
            offsets,
            _kernel_coefficients(parameters[:-1]),
            read_only(parameters[-1]),
            passes.workspace(self.dense_count, width),
            sums[..., 0] if width == 1 else sums,
        )
        return loss, sums[:, :length]

    def gram(
        self, rows: Integers, weights: Floats, columns: Integers, precision: DTypeLike
    ) -> Array:
        """Z' diag(weights) Z, where Z is the given ascending columns and then a column of ones."""
        dense_columns = columns[: np.searchsorted(columns, self.dense_count)]
        first, size = len(dense_columns), len(columns)
        height = max(_GRAM_TILE_NUMBERS // (first + 1), first // 2)
        tiles = np.empty((min(height, len(rows)), first + 1), precision)
        products, part = (np.zeros((first + 1, first + 1), precision) for _ in range(2))
        if first < size:
            assert self.sparse is not None
            places = np.full(self.column_count - self.dense_count, -1, np.int32)
            places[columns[first:] - self.dense_count] = np.arange(size - first)
            longest = int(np.diff(self.sparse[2]).max()) + 1
            scratch = np.empty(longest, np.uint32), np.empty(longest)
            half, cross = np.zeros((size - first,) * 2), np.zeros((size - first, first + 1))
        for start in range(0, len(rows), height):
            some, roots = rows[start : start + height], np.sqrt(weights[start : start + height])
            tile = tiles[: len(some)]
            if self.dense is None:
                tile[:, 0] = roots
            else:
                gram.fill_scaled_rows(self.dense, self._centre, dense_columns, some, roots, tile)
            products += np.matmul(tile.T, tile, out=part)
            if first < size:
                assert self.sparse is not None
                gram.add_sparse_gram(self.sparse, places, some, roots, tile, *scratch, half, cross)
        if first == size:
            return products
        result = np.empty((size + 1, size + 1))
        tiled = np.append(np.arange(first), size)
        result[np.ix_(tiled, tiled)] = products
        result[first:size, tiled], result[tiled, first:size] = cross, cross.T
        result[first:size, first:size] = half + half.T
        return result

    def row_products(self, rows: Integers, scales: Floats) -> Floats:
        """Z Z', where Z is the given rows with each column times its scale."""
        result = np.zeros((len(rows), len(rows)))
        if self.sparse is not None:
            scaled = self.as_csr()[rows].multiply(scales[self.dense_count :]).tocsr()
            result += (scaled @ scaled.T).toarray()
        if (dense := self.dense) is not None:
            step = max(_GRAM_TILE_NUMBERS // 2 // len(rows), len(rows))

            def add(part: tuple[int, int]) -> Floats:
                sums = np.zeros_like(result)
                for start in range(*part, step):
                    band = slice(start, min(start + step, part[1]))
                    tile = dense[rows, band].astype(np.float64, copy=False)
                    tile -= self._centre[band]
                    tile *= scales[band]
                    sums += tile @ tile.T
                return sums

            parts = even_ranges(self.dense_count, thread_count(len(rows) * self.dense_count))
            result += sum(in_parallel(add, parts))
        return result

    def combine_rows(self, shares: Floats, sparse: bool = True) -> Floats:
        """shares @ X. Without `sparse`, the sparse columns' part is left unset."""
        result = np.empty((len(shares), self.column_count))
        if self.sparse is not None and sparse:
            result[:, self.dense_count :] = shares @ self.as_csr()
        if (dense := self.dense) is not None:
            padded = np.zeros((self.row_count + BLOCK, len(shares)))
            padded[: self.row_count] = shares.T
            np.outer(shares.sum(axis=1), -self._centre, out=result[:, : self.dense_count])
            parts = even_ranges(self.dense_count, thread_count(dense.size / 2))
            in_parallel(lambda part: add_row_combinations(dense, padded, *part, result), parts)
        return result

    def row_sizes(self, rows: Integers, column_weights: Floats) -> Floats:
        """Each row's weighted sum of squares."""
        padded, sizes = np.append(rows, [rows[-1]] * BLOCK), np.empty(len(rows) + BLOCK)
        gram.fill_row_sizes(*self.parts(), padded, len(rows), column_weights, sizes)
        return sizes[: len(rows)]

    def take(self, rows: Integers, columns: Integers) -> Floats:
        """The given rows of the given ascending columns, and then a column of ones."""
        first = int(np.searchsorted(columns, self.dense_count))
        own, result = columns[:first], np.ones((len(rows), len(columns) + 1))
        if self.dense is not None:
            result[:, :first] = self.dense.take(rows, 0).take(own, 1) - self._centre[own]
        if self.sparse is not None:
            result[:, first:-1] = self.as_csr()[rows][
                :, columns[first:] - self.dense_count
            ].toarray()
        return result

    def copy_rows(self, rows: Integers) -> "Matrix":
        """These rows alone, measured from the same centre."""
        result = Matrix(
            None if self.dense is None else self.dense.take(rows, 0),
            None if self.sparse is None else self.as_csr()[rows],
        )
        result._centre = self._centre
        return result

    def as_csr(self) -> Sparse:
        """The sparse columns, not copied."""
        assert self.sparse is not None
        values, *indices = self.sparse
        shape = self.row_count, self.column_count - self.dense_count
        return csr_array((values, *(part.view(f"i{part.itemsize}") for part in indices)), shape)

    def row(self, row: int) -> Floats:
        """One row as it was given."""
        result = np.zeros(self.column_count)
        if self.dense is not None:
            result[: self.dense_count] = self.dense[row]
        if self.sparse is not None:
            values, columns, starts = self.sparse
            own = slice(starts[row], starts[row + 1])
            np.add.at(result[self.dense_count :], columns[own], values[own])
        return result

    def typical_row(self, rows: Rows) -> Floats:
        """A point near the given rows to measure from, so that timestamps keep their digits.

        It holds values that occur in the data, so a constant column becomes exactly zero. A
        sparse column is moved only if every row stores it.
        """
        centre = np.zeros(self.column_count)
        if self.dense is not None:
            a, b, c = (self.dense[rows[at]] for at in (len(rows) // 4, len(rows) // 2, -1))
            low, high = np.minimum(b, c), np.maximum(b, c)
            centre[: self.dense_count] = np.minimum(np.maximum(a, low), high)
        if self.sparse is not None:
            columns, values = self._full_columns_far_from_zero()
            centre[self.dense_count + columns] = values
        return np.where(np.isfinite(centre), centre, 0.0)

    def shifted(self, centre: Floats) -> "Matrix":
        """X - centre, for a centre from `typical_row`. Dense rows are moved as they are read."""
        moved = copy(self)
        moved.original = self.original or self
        moved._centre = self._centre + centre[: self.dense_count]
        sparse_centre = centre[self.dense_count :]
        if self.sparse is not None and sparse_centre.any():
            values, columns, starts = self.sparse
            shifted = sparse_centre[columns[: self.stored_count]]
            np.subtract(values[: self.stored_count], shifted, out=shifted)
            moved.sparse = read_only(shifted), columns, starts
        return moved

    def _full_columns_far_from_zero(self) -> tuple[Integers, Floats]:
        assert self.sparse is not None
        values, columns, starts = self.sparse
        seen: dict[int, float] = {}
        for row in range(0, self.row_count, self.row_count // 16 + 1):
            own = slice(starts[row], starts[row + 1])
            stored = dict(zip(columns[own].tolist(), values[own].tolist(), strict=True))
            seen = {
                column: value
                for column, value in (seen or stored).items()
                if abs(stored.get(column, 0.0) - value) < 0.01 * abs(value)
            }
            if not seen:
                return np.empty(0, np.int64), np.empty(0)
        counts, candidates = np.zeros(self.column_count, np.int64), np.array(list(seen))
        gram.count_rows(self.sparse, counts, np.full(self.column_count, -1, np.int64))
        full = counts[candidates] == self.row_count
        return candidates[full], np.array(list(seen.values()))[full]

    def parts(self) -> tuple[Array | None, Floats, tuple[Array, Array, Array] | None]:
        """The dense columns, their centre and the sparse columns, as kernels take them."""
        return self.dense, self._centre, self.sparse


def as_rows(rows: Rows) -> Rows:
    return rows if isinstance(rows, range) else np.ascontiguousarray(rows, np.int64)


def listed(rows: Rows) -> Integers:
    return np.arange(rows.start, rows.stop, dtype=np.int64) if isinstance(rows, range) else rows


def _as_run(rows: Rows) -> passes.Run:
    if isinstance(rows, range):
        return _CONSECUTIVE, rows.start, rows.stop
    return rows, 0, len(rows)


def _kernel_coefficients(by_column: Floats) -> Floats:
    """(columns, classes) for the softmax, and one dimension for two classes."""
    shaped = by_column[:, 0] if by_column.shape[1] == 1 else by_column
    return read_only(np.ascontiguousarray(shaped, np.float64))
