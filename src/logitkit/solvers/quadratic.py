"""Minimise a quadratic with a lasso penalty and bounds.

Coordinate descent finds which coordinates are free. Where it crawls, as on nearly equal columns,
those are solved for directly.
"""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.kernels.coordinates import descend_quadratic
from logitkit.kernels.vectors import LANES
from logitkit.solvers.factor import Factor

_MOST_SOLVED = 2_500
_FEWEST_SWEEPS = 40
_ROUNDS = 4
# Direct solves in one round may take this many multiplications.
_SOLVING_WORK = 1e8
# A row of the secants' update is skipped if rounding could account for its curvature.
_FAINTEST_CURVATURE = 1e-12


@dataclass
class Quadratic:
    """The Hessian: square `blocks` on the first coordinates, a diagonal, and a low-rank part."""

    blocks: Floats
    diagonal: Floats

    def __post_init__(self) -> None:
        self._factors, self._signs = np.zeros((0, len(self.diagonal))), np.zeros(0)

    def times(self, vectors: Floats) -> Floats:
        """The Hessian's product with each row."""
        result: Floats = vectors * self.diagonal
        count, size, _ = self.blocks.shape
        if count:
            parts = vectors[:, : count * size].reshape(len(vectors), count, size).swapaxes(0, 1)
            result[:, : count * size] += (
                (parts @ self.blocks).swapaxes(0, 1).reshape(-1, count * size)
            )
        return result + (vectors @ self._factors.T * self._signs) @ self._factors

    def learn(self, steps: Floats, changes: Floats) -> None:
        """The BFGS updates that make each step bring its change in gradient."""
        products, rank = self.times(steps), 0
        factors = np.zeros((-(-2 * len(steps) // LANES) * LANES, len(self.diagonal)))
        signs = np.resize([1.0, -1.0], len(factors))
        for step, change, product in zip(steps, changes, products, strict=True):
            faintest = _FAINTEST_CURVATURE * (step @ product)
            product += (factors[:rank] @ step * signs[:rank]) @ factors[:rank]
            seen, expected = step @ change, step @ product
            if min(seen, expected) > faintest > 0:
                factors[rank], factors[rank + 1] = change / seen**0.5, product / expected**0.5
                rank += 2
        self._factors, self._signs = factors, signs

    def minimise(self, start: Floats, gradient: Floats, limits: Floats, share: float) -> Floats:
        """The minimum, given the gradient at `start`. `limits` is (lasso, lower, upper).

        Sweeps end when one gains no more than `share` of the whole.
        """
        factors = np.ascontiguousarray(self._factors.T)
        signed, head = factors * self._signs, self.blocks.shape[0] * self.blocks.shape[1]
        curvatures = self.diagonal + np.einsum("ij,ij->i", factors, signed)
        curvatures[:head] += np.einsum("kjj->kj", self.blocks).ravel()
        values, slopes = start.copy(), gradient.copy()
        sweeps = max(_FEWEST_SWEEPS, head // 16)
        for _ in range(_ROUNDS):
            parts = self.blocks, self.diagonal, factors, signed, np.zeros(len(self._signs))
            if descend_quadratic(values, slopes, *parts, curvatures, limits, sweeps, share):
                break
            slopes = gradient + self.times((values - start)[None])[0]
            inside = (limits[1] < values) & (values < limits[2])
            free = np.flatnonzero(inside & ((values != 0) | (limits[0] == 0)) & (curvatures > 0))
            if not head or not 0 < len(free) <= _MOST_SOLVED:
                break
            values[free] = _solve(self._among(free), values[free], slopes[free], limits[:, free])
            slopes = gradient + self.times((values - start)[None])[0]
        return values

    def _among(self, chosen: Integers) -> Floats:
        factors = self._factors[:, chosen]
        matrix: Floats = (factors.T * self._signs) @ factors
        np.einsum("jj->j", matrix)[...] += self.diagonal[chosen]
        size = self.blocks.shape[1]
        edges = np.searchsorted(chosen, size * np.arange(len(self.blocks) + 1))
        for block, first, last in zip(self.blocks, edges, edges[1:], strict=False):
            own = chosen[first:last] % size
            matrix[first:last, first:last] += block[own][:, own]
        return matrix


def _solve(matrix: Floats, values: Floats, slopes: Floats, limits: Floats) -> Floats:
    """Newton steps that keep each sign and bound. A coordinate that meets one is then held."""
    lasso, lower, upper = limits
    lower = np.where((lasso > 0) & (values > 0), np.maximum(lower, 0), lower)
    upper = np.where((lasso > 0) & (values < 0), np.minimum(upper, 0), upper)
    slopes = slopes + lasso * np.sign(values)
    for _ in range(min(len(values), int(_SOLVING_WORK / len(values) ** 3) + 1)):
        free = np.flatnonzero((lower < values) & (values < upper))
        if not len(free):
            break
        step = np.zeros(len(values))
        step[free] = Factor(matrix[free][:, free]).solve(-slopes[free])
        edges = np.where(step > 0, upper, lower)
        rooms = np.divide(edges - values, step, out=np.full(len(step), np.inf), where=step != 0)
        room = float(rooms.min())
        if room >= 1:
            return np.clip(values + step, lower, upper)
        # Stopping at the first edge is sure to help, but a longer step can settle many at once.
        lengths = np.geomspace(max(room, 1e-300), 1, 6)[:, None]
        trials = np.where(rooms <= lengths * (1 + 1e-12), edges, values + lengths * step)
        moves = trials - values
        products = moves @ matrix
        best = np.argmin(np.einsum("ij,ij->i", moves, slopes + 0.5 * products))
        values, slopes = trials[best], slopes + products[best]
    return values
