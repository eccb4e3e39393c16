"""The parts of X' diag(h) X that BLAS cannot do, and the row sizes that say which rows matter."""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel
from logitkit.kernels.dense import add_dense_sizes
from logitkit.kernels.sparse import SparseParts, row_extent


@kernel
def fill_scaled_rows(
    dense: Array, centre: Floats, columns: Array, rows: Array, factors: Floats, tile: Array
) -> None:
    """Centred rows times their factors, in the chosen columns and a last column of ones."""
    for row in range(len(rows)):
        source, target, factor = dense[rows[row]], tile[row], factors[row]
        if len(columns) == len(centre):
            for place in range(len(columns)):
                target[place] = (source[place] - centre[place]) * factor
        else:
            for place in range(len(columns)):
                column = np.uintp(columns[place])
                target[place] = (source[column] - centre[column]) * factor
        target[len(columns)] = factor


@kernel
def add_sparse_gram(
    sparse: SparseParts,
    places: Array,
    rows: Array,
    factors: Floats,
    tile: Array,
    kept_places: Array,
    kept_values: Floats,
    half: Floats,
    cross: Floats,
) -> None:
    """Add the scaled rows' products: sparse by sparse to `half`, sparse by `tile` to `cross`.

    `places` gives each column's position in the result, or -1. The product is half + half.T.
    The two `kept` arrays are scratch, longer than the longest row.
    """
    values, columns, starts = sparse
    for row in range(len(rows)):
        start, stop = row_extent(starts, rows[row])
        kept = 0
        for entry in range(start, stop):
            place = places[columns[entry]]
            kept_places[np.uintp(kept)] = place
            kept_values[np.uintp(kept)] = values[entry] * factors[row]
            kept += place >= 0
        # Two entries at a time, since the loops are so short that ending one costs the most.
        kept_places[kept], kept_values[kept] = 0, 0.0
        for first in range(0, kept, 2):
            one, two = kept_places[first], kept_places[first + 1]
            by_one, by_two = kept_values[first], kept_values[first + 1]
            for_one, for_two = half[one], half[two]
            for second in range(first):
                other, value = kept_places[second], kept_values[second]
                for_one[other] += by_one * value
                for_two[other] += by_two * value
            for_one[one] += 0.5 * by_one * by_one
            for_two[one] += by_one * by_two
            for_two[two] += 0.5 * by_two * by_two
            if tile.shape[1] == 1:
                cross[one, 0] += by_one * factors[row]
                cross[two, 0] += by_two * factors[row]
            else:
                for column in range(tile.shape[1]):
                    cross[one, column] += by_one * tile[row, column]
                    cross[two, column] += by_two * tile[row, column]


@kernel
def fill_row_sizes(
    dense: Array | None,
    centre: Floats,
    sparse: SparseParts | None,
    rows: Array,
    count: int,
    column_weights: Floats,
    sizes: Floats,
) -> None:
    """The weighted sum of squares of `count` centred rows. Both arrays have whole blocks."""
    for row in range(len(sizes)):
        sizes[row] = 0.0
    if dense is not None:
        add_dense_sizes(dense, centre, rows, count, column_weights, sizes)
    if sparse is not None:
        values, columns, starts = sparse
        own = column_weights[len(centre) :]
        for row in range(count):
            start, stop = row_extent(starts, rows[row])
            size = 0.0
            for entry in range(start, stop):
                size += own[columns[entry]] * values[entry] * values[entry]
            sizes[row] += size


@kernel
def count_rows(sparse: SparseParts, counts: Array, last_rows: Array) -> None:
    """Count the rows that store each column. A column stored twice in a row ends up negative."""
    _, columns, starts = sparse
    for row in range(len(starts) - 1):
        start, stop = row_extent(starts, row)
        for entry in range(start, stop):
            column = columns[entry]
            counts[column] += 1 if last_rows[column] != row else -len(starts)
            last_rows[column] = row
