"""How much each column varies, which sets the scale of a useful penalty."""

from dataclasses import replace

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Block, Dataset
from logitkit.data.finite import refuse_non_finite
from logitkit.kernels.compiling import read_only
from logitkit.solvers.spread import Spread


def column_variances(dataset: Dataset) -> Floats:
    """Each column's weighted variance, from one pass."""
    with np.errstate(invalid="ignore", over="ignore"):
        (moments,) = dataset.centred()[0].add_up(_moments)
    if not np.isfinite(moments).all():
        refuse_non_finite(dataset)
    spread = Spread.of(*moments)
    return spread.squares / spread.total


def _moments(block: Block) -> tuple[Floats]:
    # With two classes and no coefficients or offsets, a row's curvature is its weight over 4.
    plain = replace(block, labels=read_only(np.zeros_like(block.labels)), offsets=None)
    return (plain.loss_sums(np.zeros((block.matrix.column_count + 1, 1)), 3)[1][1:, :, 0],)
