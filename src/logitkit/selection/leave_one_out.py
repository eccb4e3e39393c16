"""Approximate leave-one-out: one Newton step from the full fit for each row that is left out.

Rad and Maleki (2020) give the method. Under the lasso, the step keeps the zeros where they are.
"""

from dataclasses import dataclass, replace

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import listed
from logitkit.errors import InputError
from logitkit.problem.hessian import hessian
from logitkit.problem.loss import probabilities
from logitkit.problem.penalty import Penalty
from logitkit.solvers.factor import Factor
from logitkit.solvers.fitter import Solution

MOST_COEFFICIENTS = 4_000
_PIECE_NUMBERS = 1 << 20
# A row with this leverage is fitted exactly, and one step cannot say what it would be without.
_MOST_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True)
class LeaveOneOut:
    dataset: MemoryDataset
    penalty: Penalty
    fit_intercept: bool

    def scores(self, solution: Solution) -> Floats | None:
        """Each row's scores as if it had not been trained on, or None if that cannot be told."""
        dataset, centre = self.dataset, np.zeros(self.dataset.column_count)
        if self.fit_intercept:
            dataset, centre = dataset.centred()
        slopes = solution.coefficients.T
        parameters = np.vstack([slopes, solution.intercepts + centre @ slopes])
        objective = replace(self.penalty, l1_ratio=solution.l1_ratio).objective(
            dataset, solution.C, self.fit_intercept
        )
        is_free = np.ones(parameters.shape, bool)
        if objective.lasso is not None:
            is_free = (parameters != 0) | (objective.lasso == 0)
        if objective.bounds is not None:
            is_free &= (objective.bounds[0] < parameters) & (parameters < objective.bounds[1])
        is_free[-1] = self.fit_intercept
        columns = np.flatnonzero(is_free[:-1].any(axis=1))
        head, width = np.append(columns, dataset.column_count), dataset.width
        if len(columns) * width > MOST_COEFFICIENTS:
            raise InputError(
                f"cv='loo' can take {MOST_COEFFICIENTS:,} coefficients that are not zero, and the "
                f"fit at C={solution.C:g} has {len(columns) * width:,}. Use cv=5."
            )
        [matrix] = hessian(dataset, parameters, columns)
        np.einsum("jj->j", matrix)[...] += np.tile(objective.ridge[head, 0], width)
        free = is_free[head].T.ravel()
        matrix[~free] = matrix[:, ~free] = 0.0
        inverse = Factor(matrix).inverse().reshape(width, len(head), width, len(head))
        parts = []
        for piece in dataset.block.pieces(_PIECE_NUMBERS // (len(head) * width**2) + 1):
            rows = piece.matrix.take(listed(piece.rows), columns)
            linear = piece.scores(slopes.T, parameters[-1])
            # How each of a row's scores answers a push on each other.
            answers = np.einsum("iklj,ij->ikl", np.tensordot(rows, inverse, (1, 1)), rows)
            weights = np.ones(len(rows)) if piece.weights is None else piece.own(piece.weights)
            moves = _moves(answers * weights[:, None, None], linear, piece.own(piece.labels))
            if moves is None:
                return None
            parts.append(linear + moves)
        return np.concatenate(parts)


def _moves(answers: Floats, linear: Floats, labels: Integers) -> Floats | None:
    width, chances = linear.shape[1], probabilities(linear)
    residuals = (chances - (labels[:, None] == np.arange(chances.shape[1])))[:, -width:, None]
    if width == 1:
        rest = 1 - answers * chances.prod(axis=1)[:, None, None]
        return None if rest.min() < 1 - _MOST_LEVERAGE else (answers * residuals / rest)[..., 0]
    # The same amount added to every class changes nothing, and the inverse is huge that way.
    answers = answers - answers.mean(axis=1, keepdims=True)
    answers -= answers.mean(axis=2, keepdims=True)
    curvatures = chances[:, :, None] * (np.eye(width) - chances[:, None, :])
    rest = np.eye(width) - answers @ curvatures
    if np.linalg.det(rest).min() < (1 - _MOST_LEVERAGE) ** (width - 1):
        return None
    moves: Floats = np.linalg.solve(rest, answers @ residuals)[..., 0]
    return moves
