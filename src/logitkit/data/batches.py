"""One epoch of stochastic gradient steps over a block's rows."""

import math
from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Block
from logitkit.data.matrix import listed
from logitkit.kernels import passes
from logitkit.kernels.compiling import read_only
from logitkit.kernels.dense import BLOCK
from logitkit.kernels.sgd import run_batches

# A sweep over all columns is cheap beside the batches before it if they stored this many entries
# for each column. A few hundred columns are always cheap.
_ENTRIES_PER_SWEPT_COLUMN = 4
_CHEAP_COLUMNS = 512
_FEWEST_SWEEPS = 4
# Ctrl-C is noticed between calls of the kernel.
_NUMBERS_PER_CALL = 1e8


@dataclass(frozen=True)
class StepRule:
    """A batch moves the parameters by -rates * (its rows' gradient + its share of the ridge's)."""

    # Both are columns that end with the intercept's entry.
    rates: Floats
    ridge: Floats
    batch_size: int
    # Whether a short last batch takes a whole step, as textbooks have it. If not, all rows count
    # alike, and the epoch has less noise.
    whole_last_step: bool
    momentum: float = 0.0
    # The last step, shaped like the parameters and updated in place. Only momentum needs it.
    velocity: Floats | None = None


def run_epoch(
    block: Block,
    start: Floats,
    rule: StepRule,
    random: np.random.Generator,
    gradient: Floats | None = None,
) -> tuple[Floats, float]:
    """The parameters after each row is used once, and the summed loss that the rows had then.

    Given the objective's `gradient` at the start, each batch's known error there is taken out of
    its step (Johnson and Zhang's SVRG), so that the noise fades as the minimum comes near.
    """
    matrix, (length, width) = block.matrix, start.shape
    order = random.permutation(listed(block.rows))
    size = rule.batch_size
    count = math.ceil(len(order) / size)
    last_factor = size / (len(order) - (count - 1) * size) if rule.whole_last_step else 1.0
    per_batch = size * (matrix.dense_count + matrix.stored_count / matrix.row_count)

    shrinkage = rule.rates * rule.ridge
    shrinkage *= size / len(order) if rule.whole_last_step else 1 / count
    sweeps = count
    if matrix.sparse is not None and length > _CHEAP_COLUMNS and not rule.momentum:
        affordable = int(count * per_batch / (_ENTRIES_PER_SWEPT_COLUMN * length))
        sweeps = min(count, max(affordable, _FEWEST_SWEEPS))
    if sweeps < count:
        kept = 1 - shrinkage[matrix.dense_count :]
        shrinkage[matrix.dense_count :] = 1 - np.copysign(np.abs(kept) ** (count / sweeps), kept)

    parameters, sums = np.array(start, order="C"), np.zeros((1, length + BLOCK, width))
    dense, centre, sparse = matrix.parts()
    parts = (
        centre,
        *block.per_row(),
        *_split(parameters),
        _workspace(matrix.dense_count, width, size),
        sums[..., 0] if width == 1 else sums,
    )
    drift, negated = np.empty(0), np.empty(0)
    if gradient is not None:
        visits = np.full((length, 1), count)
        visits[matrix.dense_count : -1] = sweeps
        drift = (shrinkage * start - rule.rates * gradient / visits).ravel()
        negated = np.full(matrix.row_count, -1.0) if block.weights is None else -block.weights
    anchor = read_only(negated), *_split(np.ascontiguousarray(start))
    rates, shrinkage = (_per_parameter(column, width) for column in (rule.rates, shrinkage))
    velocity = np.empty(0) if rule.velocity is None else rule.velocity.reshape(-1)
    loss, stride = 0.0, math.ceil(_NUMBERS_PER_CALL / ((per_batch + 100) * width))
    for first in range(0, count, stride):
        loss += run_batches(
            parts,
            dense,
            sparse,
            order,
            (first, min(first + stride, count), size, sweeps),
            (rates, shrinkage, drift, float(rule.momentum), last_factor),
            anchor,
            (parameters.reshape(-1), sums.reshape(-1), velocity),
        )
    return parameters, loss


def _split(parameters: Floats) -> tuple[Floats, Floats]:
    coefficients = parameters[:-1, 0] if parameters.shape[1] == 1 else parameters[:-1]
    return read_only(coefficients), read_only(parameters[-1])


def _workspace(dense_columns: int, width: int, batch_size: int) -> passes.Workspace:
    """No taller than a batch needs, since the loss is worked out for a whole tile."""
    tile, numbers, row_values, values = passes.workspace(dense_columns, width)
    height = math.ceil(batch_size / BLOCK) * BLOCK
    return (
        tile[:height],
        numbers[:, :height].copy(),
        row_values[:, :height].copy(),
        values[:, :height].copy(),
    )


def _per_parameter(column: Floats, width: int) -> Floats:
    return column[:, 0] if width == 1 else np.repeat(column, width)
