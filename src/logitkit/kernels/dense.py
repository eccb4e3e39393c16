"""Products with a few dense rows, which are centred as they are read.

The rows stay in cache from the scores to the gradient, so a pass reads X from memory once. The
softmax uses each number many times, so it first copies them into a tile of doubles, padded with
zeros to whole blocks. `rows` must hold real rows up to a whole block.
"""

from typing import Any

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import inlined, subroutine
from logitkit.kernels.vectors import (
    LANES,
    NUMBERS_PER_LINE,
    add,
    add_totals,
    load,
    load_first,
    multiply,
    multiply_add,
    prefetch,
    repeat,
    store,
    subtract,
)

# A tile's height and width are multiples of this.
BLOCK = 8


@subroutine
def _fill_tile(dense: Array, centre: Floats, rows: Array, count: int, tile: Floats) -> None:
    columns, width = dense.shape[1], tile.shape[1]
    whole = columns - columns % LANES
    for row in range(count):
        source, target = rows[row] * columns, row * width
        for column in range(0, whole, LANES):
            prefetch(dense, source + count * columns + column)
            values = load(dense, source + column)
            store(tile, target + column, subtract(values, load(centre, column)))
        if whole < columns:
            values = load_first(dense, source + whole, columns - whole)
            values = subtract(values, load_first(centre, whole, columns - whole))
            store(tile, target + whole, values)


@subroutine
def add_dense_scores(
    dense: Array,
    centre: Floats,
    rows: Array,
    count: int,
    tile: Floats,
    coefficients: Floats,
    scores: Floats,
) -> None:
    """scores += (dense[rows] - centre) @ coefficients.

    Memory would be idle while we compute, so this fetches the first half of the rows that follow,
    and `add_dense_sums` fetches the second half.
    """
    columns = dense.shape[1]
    if coefficients.ndim == 1:
        upcoming = (rows[count - 1] + 1) * columns
        for row in range(0, count, 4):
            a = b = c = d = repeat(0.0)
            starts = _starts(rows, row, columns)
            for column in range(0, columns, LANES):
                _fetch(dense, upcoming + row * columns // 2 + 2 * column)
                w, x, y, z = _centred(dense, centre, starts, column)
                slopes = load_first(coefficients, column, columns - column)
                a, b = multiply_add(w, slopes, a), multiply_add(x, slopes, b)
                c, d = multiply_add(y, slopes, c), multiply_add(z, slopes, d)
            add_totals(scores, row, a, b, c, d)
    else:
        _fill_tile(dense, centre, rows, count, tile)
        add_product(tile, tile.shape[1], 1, count, columns, coefficients, scores, False)


@subroutine
def add_dense_sums(
    dense: Array,
    centre: Floats,
    rows: Array,
    count: int,
    tile: Floats,
    squared: bool,
    values: Floats,
    sums: Floats,
) -> None:
    """sums += (dense[rows] - centre).T @ values, or the same of the squared entries.

    It follows `add_dense_scores` on the same rows, and squares come last. `values` is zero past
    `count`, and `sums` has a block to spare.
    """
    columns = dense.shape[1]
    if values.ndim == 1:
        upcoming = (rows[count - 1] + 1 + count // 2) * columns
        for row in range(0, count, 4):
            a, b = repeat(values[row]), repeat(values[row + 1])
            c, d = repeat(values[row + 2]), repeat(values[row + 3])
            starts = _starts(rows, row, columns)
            for column in range(0, columns, LANES):
                _fetch(dense, upcoming + row * columns // 2 + 2 * column)
                w, x, y, z = _centred(dense, centre, starts, column)
                if squared:
                    w, x, y, z = multiply(w, w), multiply(x, x), multiply(y, y), multiply(z, z)
                upper = multiply_add(w, a, multiply(x, b))
                lower = multiply_add(y, c, multiply(z, d))
                store(sums, column, add(load(sums, column), add(upper, lower)))
    else:
        for position in range(0, count * tile.shape[1] if squared else 0, LANES):
            store(tile, position, multiply(load(tile, position), load(tile, position)))
        add_product(tile, 1, tile.shape[1], columns, count, values, sums, False)


@subroutine
def add_dense_sizes(
    dense: Array, centre: Floats, rows: Array, count: int, column_weights: Floats, sizes: Floats
) -> None:
    """sizes += (dense[rows] - centre) ** 2 @ column_weights."""
    columns = dense.shape[1]
    for row in range(0, count, 4):
        a = b = c = d = repeat(0.0)
        starts = _starts(rows, row, columns)
        for column in range(0, columns, LANES):
            w, x, y, z = _centred(dense, centre, starts, column)
            by = load_first(column_weights, column, columns - column)
            a, b = multiply_add(multiply(w, by), w, a), multiply_add(multiply(x, by), x, b)
            c, d = multiply_add(multiply(y, by), y, c), multiply_add(multiply(z, by), z, d)
        add_totals(sizes, row, a, b, c, d)


@inlined
def _starts(rows: Array, row: int, columns: int) -> tuple[int, int, int, int]:
    return (
        rows[row] * columns,
        rows[row + 1] * columns,
        rows[row + 2] * columns,
        rows[row + 3] * columns,
    )


@inlined
def _centred(dense: Array, centre: Floats, starts: tuple[int, ...], column: int) -> Any:
    """A vector from each of four rows, with zeros past the last column."""
    left = dense.shape[1] - column
    middle = load_first(centre, column, left)
    return (
        subtract(load_first(dense, starts[0] + column, left), middle),
        subtract(load_first(dense, starts[1] + column, left), middle),
        subtract(load_first(dense, starts[2] + column, left), middle),
        subtract(load_first(dense, starts[3] + column, left), middle),
    )


@inlined
def _fetch(dense: Array, position: int) -> None:
    """Two vectors' worth."""
    prefetch(dense, position)
    if 2 * LANES > NUMBERS_PER_LINE:
        prefetch(dense, position + NUMBERS_PER_LINE)


@subroutine
def add_product(
    left: Floats,
    outer_stride: int,
    inner_stride: int,
    outer_size: int,
    inner_size: int,
    right: Floats,
    product: Floats,
    upper_only: bool,
) -> None:
    """product += left @ right, eight rows by one vector at a time, with the sums in registers.

    The strides say whether `left` is the tile or its transpose. Lanes past a row's last class add
    zero to the start of the next row.
    """
    flat = left.flat
    classes, step = right.shape[1], product.shape[1]
    for outer in range(0, outer_size, BLOCK):
        for label in range(outer if upper_only else 0, classes, LANES):
            a = b = c = d = e = f = g = h = repeat(0.0)
            for inner in range(inner_size):
                lanes = load_first(right, inner * classes + label, classes - label)
                start = outer * outer_stride + inner * inner_stride
                a = multiply_add(repeat(flat[start]), lanes, a)
                b = multiply_add(repeat(flat[start + outer_stride]), lanes, b)
                c = multiply_add(repeat(flat[start + 2 * outer_stride]), lanes, c)
                d = multiply_add(repeat(flat[start + 3 * outer_stride]), lanes, d)
                e = multiply_add(repeat(flat[start + 4 * outer_stride]), lanes, e)
                f = multiply_add(repeat(flat[start + 5 * outer_stride]), lanes, f)
                g = multiply_add(repeat(flat[start + 6 * outer_stride]), lanes, g)
                h = multiply_add(repeat(flat[start + 7 * outer_stride]), lanes, h)

            position = outer * step + label
            for result in (a, b, c, d, e, f, g, h):
                store(product, position, add(load(product, position), result))
                position += step
