"""Store rows for hundreds of passes. Courses hold word counts in dense arrays, mostly of zeros."""

import numpy as np
from scipy import sparse

from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix

_SPARSE_SHARE = 0.2


def pack(dataset: MemoryDataset) -> MemoryDataset:
    """The same rows, in another order and as CSR, unless few of their cells are zero.

    A first column of ones is then left out, since the engine's intercept costs less.
    """
    matrix = dataset.matrix
    shape = matrix.row_count, matrix.column_count
    if matrix.dense is None:
        assert matrix.sparse is not None
        rows = sparse.csr_array(matrix.sparse, shape=shape)
    else:
        is_stored = matrix.dense != 0
        if np.count_nonzero(is_stored) > _SPARSE_SHARE * is_stored.size:
            return dataset
        cells = np.flatnonzero(is_stored)
        starts = np.searchsorted(cells, shape[1] * np.arange(shape[0] + 1))
        rows = sparse.csr_array((matrix.dense.ravel()[cells], cells % shape[1], starts), shape)
    if shape[1] > 1 and (rows[:, [0]].toarray() == 1).all():
        rows = rows[:, 1:]
    if max(rows.nnz, shape[1]) < 2**31:
        rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows, np.int32)
    # Among rows of one length, the processor foresees where each ends. Sorting only within runs
    # of rows leaves the threads equal shares.
    run = np.arange(shape[0]) // 4096
    order = np.lexsort((np.diff(rows.indptr), run))
    return MemoryDataset(Matrix(sparse=rows[order]), dataset.labels[order], 2)
