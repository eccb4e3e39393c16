"""Whole passes over a run of rows, a tile at a time: scores alone, or the loss with its sums.

Either part of X may be None, and numba then leaves out its code. `rows` is (positions, first,
last): the run is positions[first:last], or range(first, last) when positions is empty. Empty
weights and offsets stand for ones and zeros.
"""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.dense import BLOCK, add_dense_scores, add_dense_sums
from logitkit.kernels.loss import class_shape, loss_terms
from logitkit.kernels.reductions import vector_sum
from logitkit.kernels.sparse import SparseParts, add_sparse_scores, add_sparse_sums

Run = tuple[Array, int, int]
Workspace = tuple[Floats, Array, Floats, Floats]

_TILE_NUMBERS = 2048


def workspace(dense_columns: int, width: int) -> Workspace:
    """One thread's scratch arrays: the tile, row numbers and labels, and values per row."""
    padded_columns = -(-dense_columns // BLOCK) * BLOCK
    # The softmax reloads its sums once a tile, so its tiles are taller.
    lowest = BLOCK if width == 1 else 4 * BLOCK
    height = min(max(_TILE_NUMBERS // max(padded_columns, 1) // BLOCK * BLOCK, lowest), 64)
    return (
        np.zeros((height, 0 if width == 1 else padded_columns)),
        np.zeros((2, height), np.int64),
        np.zeros((2, height)),
        np.zeros((3, height, *class_shape(width))),
    )


@subroutine
def score_tile(
    dense: Array | None,
    centre: Floats,
    sparse: SparseParts | None,
    rows: Run,
    start: int,
    coefficients: Floats,
    intercepts: Floats,
    space: Workspace,
) -> int:
    """Score the tile that begins at `start`, and return its row count. Its last row pads it."""
    positions, _, last = rows
    tile, tile_rows, scores = space[0], space[1][0], space[3][0]
    count = min(len(tile_rows), last - start)
    for row in range(len(tile_rows)):
        tile_rows[row] = start + min(row, count - 1)
    for row in range(len(tile_rows) if len(positions) else 0):
        tile_rows[row] = positions[np.uintp(tile_rows[row])]
    for row in range(len(tile_rows)):
        if coefficients.ndim == 1:
            scores[row] = intercepts[0]
        else:
            for label in range(scores.shape[1]):
                scores[row, label] = intercepts[label] if label < len(intercepts) else 0.0
    if dense is not None:
        add_dense_scores(dense, centre, tile_rows, count, tile, coefficients, scores)
    if sparse is not None:
        add_sparse_scores(sparse, len(centre), tile_rows, count, coefficients, scores)
    return count


@kernel
def fill_scores(
    dense: Array | None,
    centre: Floats,
    sparse: SparseParts | None,
    rows: Run,
    coefficients: Floats,
    intercepts: Floats,
    space: Workspace,
    result: Floats,
) -> None:
    """Write the run's scores to `result`, which is (rows of the run, 1 or classes)."""
    _, first, last = rows
    scores = space[3][0]
    for start in range(first, last, len(scores)):
        count = score_tile(dense, centre, sparse, rows, start, coefficients, intercepts, space)
        for row in range(count):
            if coefficients.ndim == 1:
                result[start - first + row, 0] = scores[row]
            else:
                for label in range(len(intercepts)):
                    result[start - first + row, label] = scores[row, label]


@kernel
def add_loss_sums(
    dense: Array | None,
    centre: Floats,
    sparse: SparseParts | None,
    rows: Run,
    labels: Array,
    weights: Floats,
    offsets: Floats,
    coefficients: Floats,
    intercepts: Floats,
    space: Workspace,
    sums: Floats,
) -> float:
    """Return the run's loss, and add its gradient to sums[0], the intercept after the columns.

    If `sums` has three planes, the other two get X' h and (X * X)' h, with h the rows' curvature.
    Each plane needs BLOCK spare rows.
    """
    _, first, last = rows
    tile, tile_rows, tile_labels = space[0], space[1][0], space[1][1]
    tile_weights, losses = space[2][0], space[2][1]
    scores, residuals, curvatures = space[3][0], space[3][1], space[3][2]
    width, columns = len(intercepts), len(coefficients)
    loss = 0.0
    for start in range(first, last, len(scores)):
        count = score_tile(dense, centre, sparse, rows, start, coefficients, intercepts, space)
        for row in range(count):
            source = np.uintp(tile_rows[row])
            tile_labels[row] = labels[source]
            tile_weights[row] = weights[source] if len(weights) else 1.0
        for row in range(count if len(offsets) else 0):
            if coefficients.ndim == 1:
                scores[row] += offsets[tile_rows[row], 0]
            else:
                for label in range(width):
                    scores[row, label] += offsets[tile_rows[row], label]
        for row in range(count, len(scores)):
            tile_weights[row] = 0.0
        loss_terms(
            scores, tile_labels, tile_weights, len(scores), width, losses, residuals, curvatures
        )
        loss += vector_sum(losses)

        for plane in range(len(sums)):
            values, plane_sums = space[3][min(plane + 1, 2)], sums[plane]
            if dense is not None:
                add_dense_sums(
                    dense, centre, tile_rows, count, tile, plane == 2, values, plane_sums
                )
            if sparse is not None:
                add_sparse_sums(
                    sparse, len(centre), tile_rows, count, plane == 2, values, plane_sums
                )
            _add_totals(values, count, columns, plane_sums)
    return loss


@subroutine
def _add_totals(values: Floats, count: int, position: int, sums: Floats) -> None:
    """The intercept's sums: those of a column of ones."""
    if values.ndim == 1:
        sums[position] += vector_sum(values)
    else:
        for row in range(count):
            for label in range(sums.shape[1]):
                sums[position, label] += values[row, label]
