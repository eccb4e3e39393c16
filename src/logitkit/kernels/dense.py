"""Products with a tile: a few dense rows, centred, as doubles, padded with zeros to whole blocks.

Copying into a tile is the only step that sees the input's type and row order, and the tile stays
in cache from the scores to the gradient, so a pass reads X from memory once.
"""

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import subroutine
from logitkit.kernels.vectors import (
    LANES,
    add,
    load,
    load_first,
    multiply,
    multiply_add,
    prefetch,
    repeat,
    store,
    subtract,
    total,
)

# A tile's height and width are multiples of this.
BLOCK = 8


@subroutine
def fill_tile(dense: Array, centre: Floats, rows: Array, count: int, tile: Floats) -> None:
    columns, width = dense.shape[1], tile.shape[1]
    whole = columns - columns % LANES
    for row in range(count):
        source, target = rows[row] * columns, row * width
        for column in range(0, whole, LANES):
            values = load(dense, source + column)
            store(tile, target + column, subtract(values, load(centre, column)))
        if whole < columns:
            values = load_first(dense, source + whole, columns - whole)
            values = subtract(values, load_first(centre, whole, columns - whole))
            store(tile, target + whole, values)


@subroutine
def square_tile(tile: Floats, count: int) -> None:
    for position in range(0, count * tile.shape[1], LANES):
        values = load(tile, position)
        store(tile, position, multiply(values, values))


@subroutine
def add_dense_scores(
    tile: Floats, count: int, coefficients: Floats, scores: Floats, dense: Array, last_row: int
) -> None:
    """scores += tile @ coefficients.

    Memory would be idle while we compute, so this fetches the first half of the rows of `dense`
    that follow the tile's last, and `add_dense_sums` fetches the second half.
    """
    width, columns = tile.shape[1], dense.shape[1]
    upcoming = (last_row + 1) * columns
    if coefficients.ndim == 1:
        for row in range(0, count, 4):
            a = b = c = d = repeat(0.0)
            for column in range(0, columns, LANES):
                slopes = load_first(coefficients, column, columns - column)
                position = row * width + column
                prefetch(dense, upcoming + row * columns // 2 + 2 * column)
                a = multiply_add(load(tile, position), slopes, a)
                b = multiply_add(load(tile, position + width), slopes, b)
                c = multiply_add(load(tile, position + 2 * width), slopes, c)
                d = multiply_add(load(tile, position + 3 * width), slopes, d)
            scores[row] += total(a)
            scores[row + 1] += total(b)
            scores[row + 2] += total(c)
            scores[row + 3] += total(d)
    else:
        _multiply(tile, width, 1, count, columns, coefficients, scores)


@subroutine
def add_dense_sums(
    tile: Floats, count: int, values: Floats, sums: Floats, dense: Array, last_row: int
) -> None:
    """sums += tile.T @ values. `values` is zero past `count`; `sums` has a block to spare."""
    width, columns = tile.shape[1], dense.shape[1]
    upcoming = (last_row + 1 + count // 2) * columns
    if values.ndim == 1:
        for row in range(0, count, 4):
            a, b = repeat(values[row]), repeat(values[row + 1])
            c, d = repeat(values[row + 2]), repeat(values[row + 3])
            for column in range(0, columns, LANES):
                position = row * width + column
                prefetch(dense, upcoming + row * columns // 2 + 2 * column)
                upper = multiply(load(tile, position), a)
                lower = multiply(load(tile, position + width), b)
                upper = multiply_add(load(tile, position + 2 * width), c, upper)
                lower = multiply_add(load(tile, position + 3 * width), d, lower)
                store(sums, column, add(load(sums, column), add(upper, lower)))
    else:
        _multiply(tile, 1, width, columns, count, values, sums)


@subroutine
def _multiply(
    left: Floats,
    outer_stride: int,
    inner_stride: int,
    outer_size: int,
    inner_size: int,
    right: Floats,
    product: Floats,
) -> None:
    """product += left @ right, eight rows by four classes at a time, with the sums in registers.

    The strides say whether `left` is the tile or its transpose. Lanes past a row's last class add
    zero to the start of the next row.
    """
    flat = left.flat
    classes, step = right.shape[1], product.shape[1]
    for outer in range(0, outer_size, BLOCK):
        for label in range(0, classes, LANES):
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
