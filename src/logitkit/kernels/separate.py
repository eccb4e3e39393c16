"""One pass for several two-class models, which share each visit to a row as classes do."""

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel
from logitkit.kernels.dense import add_dense_sums
from logitkit.kernels.loss import loss_terms
from logitkit.kernels.passes import Run, Workspace, score_tile
from logitkit.kernels.sparse import SparseParts, add_sparse_sums


@kernel
def add_separate_sums(
    dense: Array | None,
    centre: Floats,
    sparse: SparseParts | None,
    rows: Run,
    labels: Array,
    coefficients: Floats,
    intercepts: Floats,
    space: Workspace,
    own_values: Floats,
    losses: Floats,
    sums: Floats,
) -> None:
    """Add each model's unweighted loss to `losses`, and its gradient to its column of `sums`.

    `own_values` holds one model's scores, residuals and curvatures for a tile.
    """
    _, first, last = rows
    tile, tile_rows, tile_labels = space[0], space[1][0], space[1][1]
    present, row_losses, scores, residuals = space[2][0], space[2][1], space[3][0], space[3][1]
    own_scores, own_residuals, curvatures = own_values[0], own_values[1], own_values[2]
    height = len(scores)
    for start in range(first, last, height):
        count = score_tile(dense, centre, sparse, rows, start, coefficients, intercepts, space)
        for row in range(height):
            tile_labels[row], present[row] = labels[tile_rows[row]], row < count
        for model in range(len(intercepts)):
            for row in range(height):
                own_scores[row] = scores[row, model]
            loss_terms(
                own_scores, tile_labels, present, height, 1, row_losses, own_residuals, curvatures
            )
            loss = total = 0.0
            for row in range(count):
                residuals[row, model] = own_residuals[row]
                loss, total = loss + row_losses[row], total + own_residuals[row]
            losses[model] += loss
            sums[len(coefficients), model] += total
        if dense is not None:
            add_dense_sums(dense, centre, tile_rows, count, tile, False, residuals, sums)
        if sparse is not None:
            add_sparse_sums(sparse, len(centre), tile_rows, count, False, residuals, sums)
