"""X again, column by column, for coordinate descent. All the folds of a matrix share one copy."""

import threading
from copy import copy
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from logitkit.arrays import Floats, Integers, Sparse
from logitkit.data.matrix import Matrix
from logitkit.kernels.columns import ROW_BLOCK, Store
from logitkit.kernels.compiling import read_only
from logitkit.kernels.sparse import SparseParts
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count
from logitkit.kernels.transposing import count_entries, place_entries

_BAND_NUMBERS = 1 << 18

_stores: "WeakKeyDictionary[Matrix, dict[bool, Columns]]" = WeakKeyDictionary()
_stores_lock = threading.Lock()


class Columns:
    """The sparse part is transposed whole. A dense column is copied when it is first wanted."""

    def __init__(self, matrix: Matrix) -> None:
        self._dense, self.centre, sparse = matrix.parts()
        self._row_count, self._dense_count = matrix.row_count, matrix.dense_count
        self.padded_count = -(-matrix.row_count // ROW_BLOCK) * ROW_BLOCK
        self._transposed = None
        # A reference to the original would keep both it and this copy alive for ever.
        self._matrix = copy(matrix)
        self._matrix.original = None
        parts: SparseParts = np.empty(0), np.empty(0, np.uint32), np.zeros(1, np.uint32)
        if sparse is not None:
            self._transposed = Matrix(sparse=_transpose(sparse, matrix))
            assert self._transposed.sparse is not None
            parts = self._transposed.sparse
        # The pages of columns that are never wanted are never touched, and so take no memory.
        copied = np.empty((self._dense_count, self.padded_count))
        self.store: Store = copied, read_only(parts[0]), read_only(parts[1]), read_only(parts[2])
        self.sizes = np.append(np.full(self._dense_count, matrix.row_count), np.diff(parts[2]))
        self.sizes = self.sizes.astype(np.int64)
        self._slots = self._dense_count - 1 - np.arange(matrix.column_count)
        self._is_copied = np.arange(matrix.column_count) >= self._dense_count
        self._copied_count, self._lock = 0, threading.Lock()

    @classmethod
    def of(cls, matrix: Matrix) -> "Columns":
        """The copy that belongs to this matrix and to those shifted from the same original."""
        with _stores_lock:
            known = _stores.setdefault(matrix.original or matrix, {})
            is_shifted = matrix.original is not None
            if is_shifted not in known:
                known[is_shifted] = cls(matrix)
            return known[is_shifted]

    def slots(self, columns: Integers) -> Integers:
        """Where the kernels find these columns."""
        with self._lock:
            new = np.unique(columns[~self._is_copied[columns]])
            if len(new):
                self._copy(new)
        return self._slots[columns]

    def products(self, vectors: Floats) -> Floats:
        """vectors @ X."""
        vectors = vectors[:, : self._row_count]
        result = self._matrix.combine_rows(vectors, sparse=False)
        if self._transposed is not None:
            sums = self._transposed.scores(vectors, np.zeros(len(vectors)))
            result[:, self._dense_count :] = sums.T
        return result

    def _copy(self, columns: Integers) -> None:
        dense, first = self._dense, self._copied_count
        assert dense is not None
        target, centre = self.store[0][first : first + len(columns)], self.centre[columns, None]

        def fill(part: tuple[int, int]) -> None:
            band = slice(*part)
            np.subtract(dense[band].take(columns, axis=1).T, centre, out=target[:, band])

        in_parallel(fill, even_ranges(self._row_count, target.size * 8 // _BAND_NUMBERS))
        target[:, self._row_count :] = 0.0
        self._slots[columns] = first + np.arange(len(columns))
        self._is_copied[columns], self._copied_count = True, first + len(columns)


def _transpose(sparse: SparseParts, matrix: Matrix) -> Sparse:
    shape, size = (matrix.column_count - matrix.dense_count, matrix.row_count), matrix.stored_count
    kind = np.int32 if max(size, *shape) < 2**31 else np.int64
    runs = even_ranges(matrix.row_count, thread_count(size))
    counts = np.zeros((len(runs), shape[0]), kind)
    in_parallel(lambda at: count_entries(sparse, *runs[at], counts[at]), range(len(runs)))
    starts = np.append(kind(0), counts.sum(axis=0).cumsum(dtype=kind))
    places = starts[:-1] + counts.cumsum(axis=0, dtype=kind) - counts
    values, rows = np.empty(size), np.empty(size, kind)
    in_parallel(
        lambda at: place_entries(sparse, *runs[at], places[at], values, rows), range(len(runs))
    )
    result = csr_array((values, rows, starts), shape)
    # A column's curvature is wrong if a row stores it twice.
    result.sum_duplicates()
    return result
