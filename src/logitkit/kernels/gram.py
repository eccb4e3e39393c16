"""The parts of X' diag(h) X that BLAS cannot do, and the row sizes that say which rows matter."""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel
from logitkit.kernels.sparse import SparseParts, row_extent
from logitkit.kernels.vectors import (
    LANES,
    load_first,
    multiply,
    multiply_add,
    repeat,
    subtract,
    total,
)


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
    The two `kept` arrays are scratch, as long as the longest row.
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
        for first in range(kept):
            place, value = kept_places[first], kept_values[first]
            for second in range(first):
                half[place, kept_places[second]] += value * kept_values[second]
            half[place, place] += 0.5 * value * value
            for column in range(tile.shape[1]):
                cross[place, column] += value * tile[row, column]


@kernel
def fill_row_sizes(
    dense: Array | None,
    centre: Floats,
    sparse: SparseParts | None,
    rows: Array,
    column_weights: Floats,
    sizes: Floats,
) -> None:
    """Each centred row's weighted sum of squares."""
    width = len(centre)
    for row in range(len(rows)):
        size = 0.0
        if dense is not None:
            sums = repeat(0.0)
            for column in range(0, width, LANES):
                lanes = load_first(dense, rows[row] * width + column, width - column)
                lanes = subtract(lanes, load_first(centre, column, width - column))
                weighted = multiply(lanes, load_first(column_weights, column, width - column))
                sums = multiply_add(weighted, lanes, sums)
            size = total(sums)
        if sparse is not None:
            values, columns, starts = sparse
            own = column_weights[width:]
            start, stop = row_extent(starts, rows[row])
            for entry in range(start, stop):
                size += own[columns[entry]] * values[entry] * values[entry]
        sizes[row] = size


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
