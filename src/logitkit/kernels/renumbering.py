"""New numbers for the columns of a sparse matrix."""

from logitkit.arrays import Array
from logitkit.kernels.compiling import kernel


@kernel
def renumber(columns: Array, places: Array, kept: Array, count: int, result: Array) -> int:
    """Number columns as they first occur, after the `count` in `kept`. Returns the new count.

    `places` has one more than each column's new number, and zero where it has none yet.
    """
    for entry in range(len(result)):
        column = columns[entry]
        if not places[column]:
            kept[count] = column
            count += 1
            places[column] = count
        result[entry] = places[column] - 1
    return count
