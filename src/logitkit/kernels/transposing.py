"""CSR into CSC, a run of rows at a time, so that threads can share the work as SciPy's cannot."""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel
from logitkit.kernels.sparse import SparseParts, row_extent


@kernel
def count_entries(sparse: SparseParts, first: int, last: int, counts: Array) -> None:
    _, columns, starts = sparse
    for entry in range(np.uintp(starts[first]), np.uintp(starts[last])):
        counts[columns[entry]] += 1


@kernel
def place_entries(
    sparse: SparseParts, first: int, last: int, places: Array, by_column: Floats, rows: Array
) -> None:
    """`places` is where each column's next entry goes."""
    values, columns, starts = sparse
    for row in range(first, last):
        start, stop = row_extent(starts, row)
        for entry in range(start, stop):
            place = places[columns[entry]]
            by_column[np.uintp(place)], rows[np.uintp(place)] = values[entry], row
            places[columns[entry]] = place + 1
