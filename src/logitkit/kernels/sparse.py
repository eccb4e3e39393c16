"""Products with a few rows of a CSR matrix, whose columns follow `first` dense ones.

`sparse` is (values, columns, row starts), with unsigned indices so that numba adds no test for
negative positions.
"""

from typing import Any

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import subroutine
from logitkit.kernels.vectors import (
    LANES,
    NUMBERS_PER_LINE,
    add,
    load,
    load_first,
    multiply_add,
    prefetch,
    repeat,
    store,
)

SparseParts = tuple[Array, Array, Array]

# The processor follows a long row by itself.
MOST_FETCHED = 256
_ONE, _TWO, _THREE, _FOUR = (np.uintp(step) for step in (1, 2, 3, 4))


@subroutine
def row_extent(starts: Array, row: Any) -> tuple[Any, Any]:
    return np.uintp(starts[np.uintp(row)]), np.uintp(starts[np.uintp(row + 1)])


@subroutine
def fetch_row(sparse: SparseParts, row: Any) -> None:
    """Ask memory for a row, which it cannot foresee once the rows are shuffled."""
    values, columns, starts = sparse
    first = np.intp(starts[row])
    stop = min(np.intp(starts[row + 1]), first + MOST_FETCHED)
    for entry in range(first, stop + NUMBERS_PER_LINE - 1, NUMBERS_PER_LINE):
        prefetch(values, entry)
        prefetch(columns, entry)


@subroutine
def add_sparse_scores(
    sparse: SparseParts, first: int, rows: Array, count: int, coefficients: Floats, scores: Floats
) -> None:
    """scores += sparse[rows] @ coefficients[first:]."""
    values, columns, starts = sparse
    own = coefficients[first:]
    for row in range(count):
        entry, stop = row_extent(starts, rows[row])
        if coefficients.ndim == 1:
            # Four running sums, because each addition has to wait for the one before it.
            a = b = c = d = 0.0
            while entry + _FOUR <= stop:
                a += values[entry] * own[columns[entry]]
                b += values[entry + _ONE] * own[columns[entry + _ONE]]
                c += values[entry + _TWO] * own[columns[entry + _TWO]]
                d += values[entry + _THREE] * own[columns[entry + _THREE]]
                entry += _FOUR
            while entry < stop:
                a += values[entry] * own[columns[entry]]
                entry += _ONE
            scores[row] += (a + b) + (c + d)
        else:
            classes = coefficients.shape[1]
            for label in range(0, classes, 2 * LANES):
                left = classes - label
                low = high = repeat(0.0)
                for position in range(entry, stop):
                    value = repeat(values[position])
                    start = np.intp(columns[position]) * classes + label
                    low = multiply_add(value, load_first(own, start, left), low)
                    high = multiply_add(value, load_first(own, start + LANES, left - LANES), high)
                target = row * scores.shape[1] + label
                store(scores, target, add(load(scores, target), low))
                if left > LANES:
                    store(scores, target + LANES, add(load(scores, target + LANES), high))


@subroutine
def add_sparse_sums(
    sparse: SparseParts,
    first: int,
    rows: Array,
    count: int,
    squared: bool,
    row_values: Floats,
    sums: Floats,
) -> None:
    """sums[first:] += sparse[rows].T @ row_values, or the same of the squared entries."""
    values, columns, starts = sparse
    own = sums[first:]
    for row in range(count):
        start, stop = row_extent(starts, rows[row])
        if row_values.ndim == 1:
            factor = row_values[row]
            for entry in range(start, stop):
                value = np.float64(values[entry])
                own[columns[entry]] += own.dtype.type(
                    factor * (value * value if squared else value)
                )
        else:
            classes = sums.shape[1]
            for label in range(0, classes, 2 * LANES):
                source, left = row * row_values.shape[1] + label, classes - label
                low, high = (
                    load(row_values, source),
                    load_first(row_values, source + LANES, left - LANES),
                )
                for entry in range(start, stop):
                    value = np.float64(values[entry])
                    lanes = repeat(value * value if squared else value)
                    target = np.intp(columns[entry]) * classes + label
                    store(own, target, multiply_add(lanes, low, load(own, target)))
                    if left > LANES:
                        target += LANES
                        store(own, target, multiply_add(lanes, high, load(own, target)))
