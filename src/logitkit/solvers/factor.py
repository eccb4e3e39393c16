"""Solve with a positive semi-definite matrix whose rows are in any units."""

import numpy as np
from scipy.linalg import lapack

from logitkit.arrays import Floats

_DAMPINGS = (1e-13, 1e-10, 1e-7, 1e-4, 1e-1)


class Factor:
    """The Cholesky factor of a matrix scaled to a unit diagonal, which removes the units."""

    def __init__(self, matrix: Floats, keep: bool = False) -> None:
        """`matrix` is overwritten. With `keep`, it can be had back."""
        self._scales = reciprocal(np.sqrt(matrix.diagonal()))
        self._kept = matrix if keep else None
        matrix *= self._scales
        matrix *= self._scales[:, None]
        # Collinear columns make the matrix singular, and rounding can make it indefinite.
        for damping in _DAMPINGS:
            np.fill_diagonal(matrix, 1 + damping)
            self._upper, failed = lapack.dpotrf(matrix.T, clean=False, overwrite_a=not keep)
            if not failed:
                break
            # LAPACK has spoilt one triangle at most.
            matrix[...] = np.triu(matrix) + np.triu(matrix, 1).T
        pivots = self._upper.diagonal()
        self.smallest_pivot = pivots.min() ** 2 if damping == _DAMPINGS[0] else 0.0

    def matrix(self) -> Floats:
        """The matrix that was factorised, with whatever damping it needed."""
        assert self._kept is not None
        roots = reciprocal(self._scales)
        return self._kept * roots * roots[:, None]

    def inverse(self) -> Floats:
        upper, _ = lapack.dpotri(self._upper)
        result: Floats = (
            (np.triu(upper) + np.triu(upper, 1).T) * self._scales * self._scales[:, None]
        )
        return result

    def solve(self, vector: Floats) -> Floats:
        half, _ = lapack.dtrtrs(self._upper, vector * self._scales, trans=1)
        whole, _ = lapack.dtrtrs(self._upper, half)
        result: Floats = whole * self._scales
        return result


def reciprocal(values: Floats) -> Floats:
    """One over each value, and zero for zero: a column with no curvature stays where it is."""
    result: Floats = np.divide(1.0, values, out=np.zeros_like(values), where=values > 1e-300)
    return result
