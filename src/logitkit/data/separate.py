"""The losses of several two-class models on the same rows."""

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Block
from logitkit.data.matrix import listed
from logitkit.kernels.compiling import read_only
from logitkit.kernels.dense import BLOCK
from logitkit.kernels.passes import workspace
from logitkit.kernels.separate import add_separate_sums


def separate_loss_sums(block: Block, parameters: Floats) -> tuple[Floats, Floats]:
    """The loss and the gradient of each column of `parameters`, on rows without weights."""
    assert block.weights is None
    assert block.offsets is None
    length, models = parameters.shape
    if models == 1:
        loss, sums = block.loss_sums(parameters, planes=1)
        return np.array([loss]), sums[0]
    space, rows = workspace(block.matrix.dense_count, models), listed(block.rows)
    # With only two models, a vector reaches over several rows past the last block.
    losses, sums = np.zeros(models), np.zeros((length + 2 * BLOCK, models))
    add_separate_sums(
        *block.matrix.parts(),
        (rows, 0, len(rows)),
        block.labels,
        read_only(parameters[:-1]),
        read_only(parameters[-1]),
        space,
        np.zeros((3, len(space[0]))),
        losses,
        sums,
    )
    return losses, sums[:length]
