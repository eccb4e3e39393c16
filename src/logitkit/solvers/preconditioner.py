"""An approximate inverse Hessian: exact on the head columns, and diagonal on the tail."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from logitkit.arrays import Array, Floats, Integers
from logitkit.kernels.threads import in_parallel
from logitkit.problem.hessian import Sampling, hessian
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.categories import Categories
from logitkit.solvers.factor import Factor, reciprocal
from logitkit.solvers.plan import Plan

# With a unit diagonal, a pivot under this is lost in the rounding of a float32 product.
_SINGLE_PRECISION_PIVOT = 1e-4
# A floor this far under every column's curvature keeps none moving, and is left out.
_IDLE_FLOOR = 1e-7
_FEWEST_SINGLE_PRECISION_COLUMNS = 32
_FEWEST_SINGLE_PRECISION_PARAMETERS = 20_000


@dataclass(frozen=True)
class Tail:
    """The diagonal, of columns centred on their curvature-weighted means."""

    means: Array
    inverse: Array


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
    # Whether the floor outweighs the curvature that tells some nearly equal columns apart.
    is_blurred: bool = False
    categories: Categories | None = None

    @property
    def precision(self) -> type:
        """The type in which search directions are worked out."""
        return np.float64 if self.tail is None else self.tail.inverse.dtype.type

    def apply(self, gradient: Array) -> Array:
        if self.categories is None:
            return self._invert(gradient)
        return self.categories.around(self._invert, gradient)

    def _invert(self, gradient: Array) -> Array:
        if self.tail is None:
            result = np.empty_like(gradient)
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

    def drift(self, objective: Objective, moments: Floats, evenly: bool) -> float:
        """The largest factor by which a parameter's curvature has changed since this was built.

        Without `evenly`, the change that is common to all parameters does not count.
        """
        rows = slice(None) if objective.fit_intercept else slice(-1)
        ratios = ((moments[1] + objective.ridge)[rows] + 1e-300) / (self.diagonal[rows] + 1e-300)
        if not evenly:
            ratios /= np.median(ratios)
        return float(max(ratios.max(), 1 / max(ratios.min(), 1e-300)))


def build_preconditioner(
    objective: Objective,
    point: Point,
    plan: Plan,
    columns: Integers,
    previous: Preconditioner | None,
) -> Preconditioner:
    """`columns` is the head. `point` needs moments if there is a tail, or no `previous`."""
    dataset, tail = objective.dataset, None
    head = np.append(columns, dataset.column_count)
    # Rows that are far on the wrong side have a gradient but no curvature. The floor keeps their
    # columns moving, and is far below the curvature of any column that is near its optimum.
    floor = point.gradient**2 / (100 * point.value + 1e-300)
    if point.moments is None:
        assert previous is not None
        diagonal = previous.diagonal
    else:
        diagonal = point.moments[1] + objective.ridge
    share = float((floor * reciprocal(diagonal))[head].max()) if plan.exact else 0.0
    if plan.exact and share < _IDLE_FLOOR:
        floor, share = np.zeros_like(floor), 0.0
    if plan.has_tail:
        assert point.moments is not None
        tail = _tail(objective, point.moments, floor, head)
    if not plan.head:
        return Preconditioner(plan, head, [], tail, diagonal, False)

    sampling = None
    if plan.rows < dataset.row_count:
        column_weights = np.zeros(len(diagonal))
        column_weights[head] = reciprocal(diagonal[head].sum(axis=1))
        sampling = Sampling(plan.rows, column_weights)

    def factorise(precision: type) -> tuple[list[Factor], Floats]:
        matrices = hessian(dataset, point.parameters, head[:-1], plan.coupled, precision, sampling)
        own_diagonal = _add_penalty(matrices, objective, floor[head], head)
        factor = partial(Factor, keep=objective.lasso is not None)
        return in_parallel(factor, list(matrices)), own_diagonal

    # float32 halves the cost of the products, but cannot tell nearly collinear columns apart.
    needs_doubles = (
        dataset.dense_count < _FEWEST_SINGLE_PRECISION_COLUMNS
        or (previous is not None and previous.needs_doubles)
        or not _fits_single_precision(diagonal)
    )
    if not needs_doubles:
        factors, own_diagonal = factorise(np.float32)
        needs_doubles = not all(each.smallest_pivot > _SINGLE_PRECISION_PIVOT for each in factors)
    if needs_doubles:
        factors, own_diagonal = factorise(np.float64)
    is_blurred = factors[0].smallest_pivot < 10 * min(share, _SINGLE_PRECISION_PIVOT)
    is_blurred = is_blurred and _largest_share(factors[0], floor[head].T.ravel()) > 0.5
    diagonal = diagonal if tail else own_diagonal
    return Preconditioner(plan, head, factors, tail, diagonal, needs_doubles, is_blurred)


def _largest_share(factor: Factor, floor: Floats) -> float:
    """The most that the floor makes up of the curvature in any direction, by power iteration."""
    roots, vector = np.sqrt(floor), np.random.default_rng(0).standard_normal(len(floor))
    for _ in range(8):
        vector = roots * factor.solve(roots * vector / (np.linalg.norm(vector) + 1e-300))
    return float(np.linalg.norm(vector))


def _tail(objective: Objective, moments: Floats, floor: Floats, head: Integers) -> Tail:
    sums, squares = moments
    means = sums * (reciprocal(sums[-1]) if objective.fit_intercept else 0.0)
    means[head] = 0.0
    # Rounding leaves nothing of a column that is constant on the rows that still count.
    spread = np.maximum(squares - means * sums, 1e-10 * squares) + floor
    # With more columns than rows, most directions feel the ridge alone. Scaling each column by
    # its own curvature would spread that cluster of eigenvalues out, so the ridge counts for more.
    spread += objective.ridge * max(1.0, len(sums) / objective.dataset.row_count)
    inverse = reciprocal(spread)
    inverse[-1] *= objective.fit_intercept
    # Long vectors cost more to move than a pass does, so they are kept short.
    if spread.size > _FEWEST_SINGLE_PRECISION_PARAMETERS and _fits_single_precision(spread):
        return Tail(means.astype(np.float32), inverse.astype(np.float32))
    return Tail(means, inverse)


def _fits_single_precision(curvatures: Floats) -> bool:
    return bool(curvatures.max() < 1e20 and not ((curvatures < 1e-20) & (curvatures > 0)).any())


def _add_penalty(matrices: Floats, objective: Objective, floor: Floats, head: Integers) -> Floats:
    """Add the ridge and the floor in place, and return the diagonal as (head, 1 or classes)."""
    size = len(head)
    per_matrix = matrices.shape[1] // size
    blocks = matrices.reshape(len(matrices), per_matrix, size, per_matrix, size)
    if not objective.fit_intercept:
        blocks[:, :, -1] = blocks[..., -1] = 0.0
    diagonals = np.einsum("mkjkj->mkj", blocks)
    diagonals += objective.ridge[head, 0]
    diagonal: Floats = diagonals.reshape(-1, size).T.copy()
    diagonals += floor.T.reshape(diagonals.shape)
    if per_matrix > 1:
        # The softmax is flat along equal changes to all classes. The gradient has no part there,
        # so giving those directions some curvature changes no step, and keeps the pivots large.
        # The lasso's gradient does have a part there, in all but the intercept.
        flat = slice(None) if objective.lasso is None else slice(-1, None)
        np.einsum("mkjlj->mklj", blocks)[..., flat] += diagonal[flat].mean(axis=1) / per_matrix
    return diagonal
