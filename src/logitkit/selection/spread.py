"""How much each column varies, which sets the scale of a useful penalty."""

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.problem.objective import Objective


def column_variances(dataset: MemoryDataset) -> Floats:
    """Each column's weighted variance, from one pass."""
    # With no coefficients and no offsets, a row's curvature is its weight times a constant.
    block = dataset.block
    plain = MemoryDataset(
        block.matrix, block.labels, dataset.class_count, block.weights, rows=block.rows
    )
    zeros = np.zeros((dataset.column_count + 1, dataset.width))
    moments = Objective(plain.centred()[0], zeros[:, :1], True).evaluate(zeros, True).moments
    assert moments is not None
    means, mean_squares = moments[:, :-1, 0] / moments[0, -1, 0]
    variances: Floats = mean_squares - means**2
    return np.where(variances > 1e-12 * mean_squares, variances, 0)
