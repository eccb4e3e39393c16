"""One visit to some rows for a two-class loss, its gradient and its whole Hessian.

The Hessian is summed in the pieces that `gram.add_sparse_gram` describes. With sampling, a row is
taken by its share of the Hessian's scaled trace, for the reason that `hessian.Sampling` gives.
"""

import math
from typing import NamedTuple

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import subroutine
from logitkit.kernels.dense import BLOCK, add_product
from logitkit.kernels.gram import add_sparse_gram, fill_row_sizes, fill_scaled_rows
from logitkit.kernels.passes import Workspace, add_loss_sums, workspace
from logitkit.kernels.reductions import vector_sum
from logitkit.kernels.sparse import SparseParts, row_extent

# Taken rows are multiplied once there are this many.
_BATCH = 48
# Its multiples spread evenly over the unit interval, whatever period the rows have.
_GOLDEN = (math.sqrt(5) - 1) / 2


class Rows(NamedTuple):
    """As `add_loss_sums` takes them."""

    row_count: int
    centre: Floats
    positions: Array
    labels: Array
    weights: Floats
    offsets: Floats
    # Every column's number, as the gram kernels choose them.
    columns: Array


class Sums(NamedTuple):
    """Each array has an entry for each part of the rows."""

    # The gradient, then room to spare, and the loss at the end.
    gradients: Floats
    products: Floats
    halves: Floats
    crosses: Floats


class Scratch(NamedTuple):
    space: Workspace
    tile: Floats
    taken: Array
    factors: Floats
    chances: Floats
    kept_places: Array
    kept_values: Floats


def new_sums(parts: int, dense_count: int, sparse_count: int) -> Sums:
    tiled = _tiled(dense_count)
    return Sums(
        np.empty((parts, 1, dense_count + sparse_count + 3 * BLOCK)),
        np.empty((parts, tiled, tiled)),
        np.empty((parts, sparse_count, sparse_count)),
        np.empty((parts, sparse_count, tiled if dense_count else 1)),
    )


def new_scratch(dense_count: int, longest_row: int) -> Scratch:
    space = workspace(dense_count, 1)
    room = _BATCH + len(space[0])
    return Scratch(
        space,
        np.zeros((room, _tiled(dense_count) if dense_count else 1)),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(len(space[0])),
        np.empty(longest_row + 1, np.uint32),
        np.empty(longest_row + 1),
    )


def _tiled(dense_count: int) -> int:
    return (dense_count // BLOCK + 1) * BLOCK


@subroutine
def _clear(matrix: Floats) -> None:
    for at in range(matrix.size):
        matrix.flat[at] = 0.0


@subroutine
def survey(
    dense: Array | None,
    sparse: SparseParts | None,
    rows: Rows,
    parameters: Floats,
    sampling: tuple[float, Floats, int],
    scratch: Scratch,
    sums: Sums,
    part: int,
) -> None:
    """`sampling` is the share of rows to take (0 for no Hessian), column weights and a seed."""
    row_count, centre, positions, labels, weights, offsets, columns = rows
    space, tile, taken, factors, chances, kept_places, kept_values = scratch
    share, column_weights, seed = sampling
    gradient, products = sums.gradients[part], sums.products[part]
    half, cross = sums.halves[part], sums.crosses[part]
    _clear(gradient)
    if share:
        _clear(products)
        _clear(half)
        _clear(cross)
    tile_rows, curvatures, parts = space[1][0], space[3][2], len(sums.gradients)
    first, last = row_count * part // parts, row_count * (part + 1) // parts
    waiting, loss, curvature_sum, trace = 0, 0.0, 1e-300, 1e-300
    for start in range(first, last, len(tile_rows)):
        count = min(len(tile_rows), last - start)
        loss += add_loss_sums(
            dense, centre, sparse, (positions, start, start + count), labels, weights, offsets,
            parameters[:-1], parameters[-1:], space, gradient,
        )  # fmt: skip
        if not share:
            continue
        if share < 1:
            fill_row_sizes(dense, centre, sparse, tile_rows, count, column_weights, chances)
            for row in range(len(chances)):
                chances[row] = curvatures[row] * (chances[row] + column_weights[-1])
            if sparse is not None:
                # A row's products cost the square of its length, so long rows must earn more.
                for row in range(count):
                    begin, end = row_extent(sparse[2], tile_rows[row])
                    chances[row] /= BLOCK + len(centre) + np.intp(end - begin)
            curvature_sum += vector_sum(curvatures)
            trace += vector_sum(chances)
            # The rows so far stand for all, since the totals are not known until the end.
            wanted = share * (start + count - first)
            by_size, by_curvature = 0.75 * wanted / trace, 0.25 * wanted / curvature_sum
            for row in range(count):
                chance = min(by_size * chances[row] + by_curvature * curvatures[row], 1.0)
                draw = (start + row) * _GOLDEN + seed * math.e
                curvatures[row] *= 1 / chance if draw - np.floor(draw) < chance else 0.0
        for row in range(count):
            at = np.uintp(waiting)
            taken[at], factors[at] = tile_rows[row], curvatures[row]
            waiting += curvatures[row] != 0
        if waiting < _BATCH and start + count < last:
            continue
        some = taken[:waiting]
        for row in range(waiting):
            factors[row] = math.sqrt(factors[row])
        if dense is not None:
            fill_scaled_rows(dense, centre, columns[: len(centre)], some, factors, tile)
            add_product(tile, 1, tile.shape[1], len(centre) + 1, waiting, tile, products, True)
        else:
            for row in range(waiting):
                products[0, 0] += factors[row] * factors[row]
        if sparse is not None:
            add_sparse_gram(
                sparse, columns, some, factors, tile, kept_places, kept_values, half, cross
            )
        waiting = 0
    # A value too large to square must show even if its row was not taken.
    gradient[0, -1] = loss if trace < math.inf else math.nan


@subroutine
def fill_hessian(sums: Sums, hessian: Floats) -> None:
    """With the dense columns first and the intercept last."""
    last = len(hessian) - 1
    first = last - sums.halves.shape[1]
    _clear(hessian)
    for part in range(len(sums.products)):
        products, half, cross = sums.products[part], sums.halves[part], sums.crosses[part]
        for row in range(first):
            for column in range(row, first):
                hessian[row, column] += products[row, column]
            hessian[row, last] += products[row, first]
        hessian[last, last] += products[first, first]
        for row in range(len(half)):
            for column in range(row, len(half)):
                hessian[first + row, first + column] += half[row, column] + half[column, row]
            for column in range(first):
                hessian[column, first + row] += cross[row, column]
            hessian[first + row, last] += cross[row, first]
    for row in range(len(hessian)):
        for column in range(row):
            hessian[row, column] = hessian[column, row]
