"""A ridge problem with few rows, restated in no more columns than it has rows.

The optimal slopes are a combination of the rows, so only the rows' products with each other count.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix, listed


class RowSpace:
    """`ridge` is each column's penalty at C = 1, above zero. The new columns all have 1."""

    def __init__(self, dataset: MemoryDataset, ridge: Floats) -> None:
        self._matrix, self._rows, self._ridge = dataset.matrix, listed(dataset.block.rows), ridge
        products = self._matrix.row_products(self._rows, 1 / np.sqrt(ridge))
        factor, order, rank, _ = lapack.dpstrf(products, lower=True)
        self._basis, lower = order[: max(rank, 1)] - 1, np.tril(factor[:, : max(rank, 1)])
        self._triangle = lower[: len(self._basis)]
        columns = np.empty(lower.shape)
        columns[order - 1] = lower
        self.is_usable = rank > 0 and bool(np.isfinite(columns).all())
        self.dataset = MemoryDataset(
            Matrix(columns), dataset.labels, dataset.class_count, dataset.weights, dataset.offsets
        )

    def expand(self, parameters: Floats) -> Floats:
        """The original problem's parameters, from those of `dataset`."""
        shares = solve_triangular(
            self._triangle, parameters[:-1], lower=True, trans=1, check_finite=False
        )
        by_row = np.zeros((parameters.shape[1], self._matrix.row_count))
        np.add.at(by_row.T, self._rows[self._basis], shares)
        return np.vstack([(self._matrix.combine_rows(by_row) / self._ridge).T, parameters[-1]])
