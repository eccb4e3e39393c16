"""An approximate inverse Hessian: exact on the head columns, and diagonal on the tail."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from logitkit.arrays import Floats, Integers
from logitkit.kernels.threads import in_parallel
from logitkit.problem.hessian import Sampling, hessian
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.plan import Plan

# With a unit diagonal, a pivot under this is lost in the rounding of a float32 product.
_SINGLE_PRECISION_PIVOT = 1e-4
_DAMPINGS = (1e-13, 1e-10, 1e-7, 1e-4, 1e-1)


class Factor:
    """The Cholesky factor of a matrix scaled to a unit diagonal, which removes the units."""

    def __init__(self, matrix: Floats) -> None:
        self._scales = _reciprocal(np.sqrt(matrix.diagonal()))
        matrix *= self._scales
        matrix *= self._scales[:, None]
        # Collinear columns make the matrix singular, and rounding can make it indefinite.
        for damping in _DAMPINGS:
            np.fill_diagonal(matrix, 1 + damping)
            self._upper, failed = lapack.dpotrf(matrix.T, clean=False)
            if not failed:
                break
        pivots = self._upper.diagonal()
        self.smallest_pivot = pivots.min() ** 2 if damping == _DAMPINGS[0] else 0.0

    def solve(self, vector: Floats) -> Floats:
        half, _ = lapack.dtrtrs(self._upper, vector * self._scales, trans=1)
        whole, _ = lapack.dtrtrs(self._upper, half)
        result: Floats = whole * self._scales
        return result


@dataclass(frozen=True)
class Tail:
    """The diagonal, of columns centred on their curvature-weighted means."""

    means: Floats
    inverse: Floats


@dataclass(frozen=True)
class Preconditioner:
    plan: Plan
    # Positions among the parameters, ending with the intercept's.
    head: Integers
    factors: list[Factor]
    tail: Tail | None
    # The Hessian's diagonal when this was built, by which to tell that it has gone stale.
    diagonal: Floats
    needs_doubles: bool

    def apply(self, gradient: Floats) -> Floats:
        if self.tail is None:
            result = np.zeros_like(gradient)
        else:
            result = self.tail.means * -gradient[-1]
            result += gradient
            result *= self.tail.inverse
            shift = np.einsum("jk,jk->k", self.tail.means, result)
        if self.factors:
            parts = gradient[self.head].T.reshape(len(self.factors), -1)
            solved = [factor.solve(part) for factor, part in zip(self.factors, parts, strict=True)]
            result[self.head] = np.reshape(solved, (-1, len(self.head))).T
        if self.tail is not None:
            result[-1] -= shift
        width = gradient.shape[1]
        if width > 1:
            # Adding the same to every class changes no probability, and only adds to the penalty.
            result -= result @ np.full((width, 1), 1 / width, result.dtype)
        return result


def build_preconditioner(
    objective: Objective, point: Point, plan: Plan, previous: Preconditioner | None
) -> Preconditioner:
    """`point` must have moments if `needs_moments` says so."""
    column_count = objective.dataset.column_count
    columns, tail = np.arange(column_count), None
    if point.moments is not None:
        diagonal = point.moments[1] + objective.ridge
    elif previous is not None:
        diagonal = previous.diagonal
    if plan.head < column_count:
        assert point.moments is not None
        columns = _strongest_columns(objective, point.moments[1], plan.head)
        tail = _tail(objective, point.moments, columns)
    head = np.append(columns, column_count)
    if not plan.head:
        return Preconditioner(plan, head, [], tail, diagonal, False)

    sampling = None
    if plan.rows < objective.dataset.row_count:
        column_weights = np.zeros(column_count + 1)
        column_weights[head] = _reciprocal(diagonal[head].sum(axis=1))
        sampling = Sampling(plan.rows, column_weights)
    needs_doubles = previous is not None and previous.needs_doubles
    needs_doubles |= objective.dataset.dense_count < 32
    while True:
        precision = np.float64 if needs_doubles else np.float32
        matrices = hessian(
            objective.dataset, point.parameters, columns, plan.coupled, precision, sampling
        )
        own_diagonal = _add_penalty(matrices, objective, head)
        usable = needs_doubles or np.isfinite(own_diagonal).all()
        factors = in_parallel(Factor, matrices) if usable else []
        if needs_doubles or min([f.smallest_pivot for f in factors] or [0]) > _SINGLE_PRECISION_PIVOT:
            break
        needs_doubles = True
    if tail is None:
        diagonal = own_diagonal
    return Preconditioner(plan, head, factors, tail, diagonal, needs_doubles)


def needs_moments(objective: Objective, plan: Plan, previous: Preconditioner | None) -> bool:
    dataset = objective.dataset
    return plan.head < dataset.column_count or (previous is None and plan.rows < dataset.row_count)


def _strongest_columns(objective: Objective, curvatures: Floats, count: int) -> Integers:
    """The columns whose curvature most outweighs their ridge, the dense ones first."""
    if not count:
        return np.empty(0, np.int64)
    strength = curvatures[:-1].sum(axis=1) / (objective.ridge[:-1, 0] + 1e-100)
    strength[: objective.dataset.dense_count] = np.inf
    return np.sort(np.argpartition(strength, -count)[-count:])


def _tail(objective: Objective, moments: Floats, head_columns: Integers) -> Tail:
    sums, squares = moments
    means = sums * (_reciprocal(sums[-1]) if objective.fit_intercept else 0.0)
    means[head_columns] = means[-1] = 0.0
    # The floor is what rounding leaves of a column that is constant on the rows that still count.
    spread = np.maximum(squares - means * sums, 1e-10 * squares)
    inverse = _reciprocal(spread + objective.ridge)
    inverse[-1] *= objective.fit_intercept
    return Tail(means, inverse)


def _add_penalty(matrices: Floats, objective: Objective, head: Integers) -> Floats:
    """Add the ridge in place, and return the diagonal as (head, 1 or classes)."""
    size = len(head)
    per_matrix = matrices.shape[1] // size
    blocks = matrices.reshape(len(matrices), per_matrix, size, per_matrix, size)
    if not objective.fit_intercept:
        blocks[:, :, -1] = blocks[..., -1] = 0.0
    diagonals = np.einsum("mkjkj->mkj", blocks)
    diagonals += objective.ridge[head, 0]
    diagonal: Floats = diagonals.reshape(-1, size).T.copy()
    if per_matrix > 1:
        # The softmax is flat along equal changes to all classes. The gradient has no part there,
        # so giving those directions some curvature changes no step, and keeps the pivots large.
        np.einsum("mkjlj->mklj", blocks)[...] += diagonal.mean(axis=1) / per_matrix
    return diagonal


def _reciprocal(values: Floats) -> Floats:
    """One over each value, and zero for zero: a column with no curvature stays where it is."""
    result: Floats = np.divide(1.0, values, out=np.zeros_like(values), where=values > 1e-300)
    return result
