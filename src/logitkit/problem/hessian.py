"""The loss's Hessian on chosen columns, from all rows or from those that matter most."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import DTypeLike

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import Block, Dataset
from logitkit.data.matrix import listed
from logitkit.problem.loss import probabilities

_PIECE_NUMBERS = 1 << 17


@dataclass(frozen=True)
class Sampling:
    """Take about `rows` rows, each by its share of the Hessian's scaled trace.

    Rows with a rare column, an outlying value or an uncertain class are then nearly sure to be
    taken, which a uniform sample of the same size would miss.
    """

    rows: float
    # One over each parameter's curvature, and zero for those that are left out.
    column_weights: Floats


@dataclass(frozen=True)
class HessianSums:
    """A function of a block, as `Dataset.add_up` takes."""

    parameters: Floats
    columns: Integers
    coupled: bool
    precision: DTypeLike
    sampling: Sampling | None
    row_count: int

    def __call__(self, block: Block) -> tuple[Floats]:
        width, size = self.parameters.shape[1], len(self.columns) + 1
        pairs = class_pairs(width, self.coupled)
        # Sparse columns are always multiplied as doubles.
        is_dense = not len(self.columns) or self.columns[-1] < block.matrix.dense_count
        sums = np.zeros((len(pairs), size, size), self.precision if is_dense else np.float64)
        for piece in block.pieces(max(_PIECE_NUMBERS // width, 16 * size)):
            rows = listed(piece.rows)
            chances = probabilities(piece.scores(self.parameters[:-1].T, self.parameters[-1]))
            weights = 1.0 if piece.weights is None else piece.own(piece.weights)
            if self.sampling is not None:
                column_weights = self.sampling.column_weights
                sizes = piece.matrix.row_sizes(rows, column_weights) + column_weights[-1]
                wanted = self.sampling.rows * len(rows) / self.row_count
                draws = np.random.default_rng(rows[0]).random(len(rows))
            for position, (first, second) in enumerate(pairs):
                if width == 1:
                    curvature = chances[:, 0] * chances[:, 1]
                elif first == second:
                    curvature = chances[:, first] * (1 - chances[:, first])
                else:
                    curvature = chances[:, first] * chances[:, second]
                curvature *= weights
                taken = rows
                if self.sampling is not None:
                    shares = (curvature + 0.25 * curvature.mean()) * sizes
                    shares = np.minimum(shares * (wanted / (shares.sum() or 1.0)), 1.0)
                    kept = np.flatnonzero(draws < shares)
                    taken, curvature = rows[kept], curvature[kept] / shares[kept]
                sums[position] += piece.matrix.gram(taken, curvature, self.columns, self.precision)
        return (sums,)


def class_pairs(width: int, coupled: bool) -> list[tuple[int, int]]:
    if coupled and width > 1:
        return list(combinations(range(width), 2))
    return [(label, label) for label in range(width)]


def hessian(
    dataset: Dataset,
    parameters: Floats,
    columns: Integers,
    coupled: bool = True,
    precision: DTypeLike = np.float64,
    sampling: Sampling | None = None,
) -> Floats:
    """A stack of matrices over the given columns and the intercept.

    If `coupled`, there is one, ordered by class and then by column. Otherwise there is one for
    each class, and the terms between classes are left out.
    """
    width, size = parameters.shape[1], len(columns) + 1
    (sums,) = dataset.add_up(
        HessianSums(parameters, columns, coupled, precision, sampling, dataset.row_count)
    )
    if not coupled or width == 1:
        return sums.astype(np.float64, copy=False)
    # A class's curvature is the sum of its terms with the others. Built that way, the matrix is
    # positive semi-definite however the rows were sampled, and needs no 1 - p.
    whole = np.zeros((width, size, width, size))
    for (first, second), part in zip(class_pairs(width, coupled), sums, strict=True):
        whole[first, :, second] = whole[second, :, first] = -part
        whole[first, :, first] += part
        whole[second, :, second] += part
    return whole.reshape(1, width * size, width * size)
