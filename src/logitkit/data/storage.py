"""Bring users' arrays into the forms that the kernels read, copying only where we must."""

import numpy as np

from logitkit.arrays import Array, Sparse
from logitkit.errors import InputError
from logitkit.kernels.compiling import read_only
from logitkit.kernels.sparse import SparseParts
from logitkit.kernels.threads import in_parallel

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
# A band of rows this large is still in cache when its last column is copied.
_BAND_NUMBERS = 1 << 16


def dense_storage(dense: Array) -> Array:
    """A read-only array of float32 or float64 in C order."""
    dense = np.asarray(dense)
    if dense.dtype in _FLOATS and dense.flags.c_contiguous and dense.flags.aligned:
        return read_only(dense)
    copy = np.empty(dense.shape, np.result_type(dense.dtype, np.float32).type)
    if copy.dtype not in _FLOATS:
        copy = np.empty(dense.shape)
    height = max(_BAND_NUMBERS // max(dense.shape[1], 1), 64)
    bands = [slice(start, start + height) for start in range(0, len(dense), height)]
    in_parallel(lambda band: np.copyto(copy[band], dense[band]), bands)
    return read_only(copy)


def sparse_storage(sparse: Sparse) -> SparseParts:
    """The values, columns and row starts of a sparse matrix, checked: kernels trust indices."""
    if sparse.format != "csr":
        if sparse.format == "csc":
            _check_indices(sparse.data, sparse.indices, sparse.indptr, sparse.shape[::-1])
        sparse = sparse.tocsr()
    columns, starts = _check_indices(sparse.data, sparse.indices, sparse.indptr, sparse.shape)
    kind = sparse.dtype if sparse.dtype in _FLOATS else np.float64
    values = np.ascontiguousarray(sparse.data, kind)
    return read_only(values), read_only(columns), read_only(starts)


def _check_indices(
    values: Array, indices: Array, starts: Array, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """Unsigned views of the two index arrays, in which a negative number is a huge one."""
    signed, unsigned = (np.int32, np.uint32) if indices.itemsize <= 4 else (np.int64, np.uint64)
    indices = np.ascontiguousarray(indices, signed).view(unsigned)
    starts = np.ascontiguousarray(starts, signed).view(unsigned)
    if (
        len(starts) != shape[0] + 1
        or starts[-1] > min(len(values), len(indices))
        or (starts[1:] < starts[:-1]).any()
        or (starts[-1] and indices[: starts[-1]].max() >= shape[1])
    ):
        raise InputError(
            "The sparse matrix is malformed: its index arrays do not fit its shape. "
            "Its check_format(full_check=True) method says how."
        )
    return indices, starts
