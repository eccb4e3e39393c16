"""Approximate leave-one-out: one Newton step from the full fit for each row that is left out.

Rad and Maleki (2020) give the method. Under the lasso, the step keeps the zeros where they are.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix, listed
from logitkit.errors import InputError
from logitkit.problem.hessian import hessian
from logitkit.problem.loss import probabilities
from logitkit.problem.penalty import Penalty
from logitkit.problem.row_space import RowSpace
from logitkit.solvers.factor import Factor
from logitkit.solvers.fitter import Solution

MOST_COEFFICIENTS = 4_000
_PIECE_NUMBERS = 1 << 20
# A row with this leverage is fitted exactly, and one step cannot say what it would be without.
_MOST_LEVERAGE = 1 - 1e-8


class LeaveOneOut:
    def __init__(self, dataset: MemoryDataset, penalty: Penalty, fit_intercept: bool) -> None:
        self._dataset, self._penalty, self._fit_intercept = dataset, penalty, fit_intercept
        # Rows of weight zero keep their places, so `dataset.centred()` does not suit.
        self._centred = dataset
        if fit_intercept:
            centre = dataset.matrix.typical_row(dataset.block.rows)
            self._centred = self._over(dataset.matrix.shifted(centre))

    def scores(self, solution: Solution) -> Floats | None:
        """Each row's scores as if it had not been trained on, or None if that cannot be told."""
        linear = self._dataset.scores(solution.coefficients, solution.intercepts)
        matrix, ridge, is_free = self._free_problem(solution)
        columns = np.flatnonzero(is_free[:-1].any(axis=1))
        head, width = np.append(columns, matrix.column_count), linear.shape[1]
        _refuse_oversized(len(columns) * width, solution.C)
        # The curvature depends on the fit only through its scores, so those go in as offsets.
        dataset = self._over(matrix, linear)
        [curvature] = hessian(dataset, np.zeros(is_free.shape), columns)
        np.einsum("jj->j", curvature)[...] += np.tile(ridge[head], width)
        free = is_free[head].T.ravel()
        curvature[~free] = curvature[:, ~free] = 0.0
        inverse = Factor(curvature).inverse().reshape(width, len(head), width, len(head))
        parts = []
        for piece in dataset.block.pieces(_PIECE_NUMBERS // (len(head) * width**2) + 1):
            rows = matrix.take(listed(piece.rows), columns)
            # How each of a row's scores answers a push on each other.
            answers = np.einsum("iklj,ij->ikl", np.tensordot(rows, inverse, (1, 1)), rows)
            if piece.weights is not None:
                answers *= piece.own(piece.weights)[:, None, None]
            if (moves := _moves(answers, piece.own(linear), piece.own(piece.labels))) is None:
                return None
            parts.append(moves)
        return linear + np.concatenate(parts)

    def _free_problem(self, solution: Solution) -> tuple[Matrix, Floats, Booleans]:
        """Columns, the ridge on each and on the intercept, and which parameters may move."""
        dataset, penalty = self._centred, replace(self._penalty, l1_ratio=solution.l1_ratio)
        if penalty.is_smooth and dataset.row_count < dataset.column_count and np.inf > solution.C:
            _refuse_oversized(dataset.row_count * dataset.width, solution.C)
            matrix, ridge = self._row_space
            is_free: Booleans = np.ones((len(ridge), dataset.width), bool)
            is_free[-1] = self._fit_intercept
            return matrix, ridge / solution.C, is_free
        objective = penalty.objective(dataset, solution.C, self._fit_intercept)
        parameters = np.vstack([solution.coefficients.T, solution.intercepts])
        is_free = np.ones(parameters.shape, bool)
        if objective.lasso is not None:
            is_free = (parameters != 0) | (objective.lasso == 0)
        if objective.bounds is not None:
            is_free &= (objective.bounds[0] < parameters) & (parameters < objective.bounds[1])
        is_free[-1] = self._fit_intercept
        return dataset.matrix, objective.ridge[:, 0], is_free

    @cached_property
    def _row_space(self) -> tuple[Matrix, Floats]:
        """A column for each row, then the unpenalised columns; and the ridge at C = 1."""
        dataset = self._centred
        ridge = replace(self._penalty, l1_ratio=0.0).objective(dataset, 1.0, True).ridge[:-1, 0]
        penalised = RowSpace(dataset, np.where(ridge > 0, ridge, np.inf)).dataset.matrix.dense
        assert penalised is not None
        others = dataset.matrix.take(listed(dataset.block.rows), np.flatnonzero(ridge == 0))
        ridge = np.append(np.ones(penalised.shape[1]), np.zeros(others.shape[1]))
        return Matrix(np.hstack([penalised, others[:, :-1]])), ridge

    def _over(self, matrix: Matrix, offsets: Floats | None = None) -> MemoryDataset:
        given = self._dataset
        return MemoryDataset(matrix, given.labels, given.class_count, given.weights, offsets)


def _refuse_oversized(count: int, C: float) -> None:
    if count > MOST_COEFFICIENTS:
        raise InputError(
            f"cv='loo' can take {MOST_COEFFICIENTS:,} coefficients that are not zero or, under "
            f"ridge, that many rows (each counting once per class if there are over two). The fit "
            f"at C={C:g} has {count:,}. Use cv=5."
        )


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
