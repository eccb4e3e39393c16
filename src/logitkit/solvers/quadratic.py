"""A quadratic that can learn from steps, and be minimised under a lasso penalty and bounds."""

import numpy as np

from logitkit.arrays import Floats
from logitkit.kernels.aiming import FAINTEST_CURVATURE
from logitkit.kernels.coordinates import EXACT_SHARE, ROUGH_SHARE, minimise_quadratic
from logitkit.kernels.vectors import LANES

_MOST_SOLVED = 2_500


class Quadratic:
    """The Hessian: square `blocks` on the first coordinates, a diagonal, and a low-rank part."""

    def __init__(self, blocks: Floats, diagonal: Floats) -> None:
        self.blocks, self.diagonal = blocks, diagonal
        self._factors = self._signed = np.zeros((len(diagonal), 0))

    def learn(self, steps: Floats, changes: Floats) -> None:
        """The BFGS updates that make each step bring its change in gradient."""
        products, rank = steps * self.diagonal, 0
        for number, block in enumerate(self.blocks):
            own = slice(number * len(block), (number + 1) * len(block))
            products[:, own] += steps[:, own] @ block
        factors = np.zeros((-(-2 * len(steps) // LANES) * LANES, len(self.diagonal)))
        signs = np.ones(len(factors))
        signs[1::2] = -1.0
        for step, change, product in zip(steps, changes, products, strict=True):
            faintest = FAINTEST_CURVATURE * (step @ product)
            product += (factors[:rank] @ step * signs[:rank]) @ factors[:rank]
            seen, expected = step @ change, step @ product
            if min(seen, expected) > faintest > 0:
                factors[rank], factors[rank + 1] = change / seen**0.5, product / expected**0.5
                rank += 2
        self._factors = np.ascontiguousarray(factors.T)
        self._signed = self._factors * signs

    def minimise(
        self, start: Floats, gradient: Floats, limits: Floats, is_exact: bool
    ) -> tuple[Floats, float]:
        """The minimum and the gain, given the gradient at `start` and (lasso, lower, upper)."""
        values, head = start.copy(), self.blocks.shape[0] * self.blocks.shape[1]
        size = min(len(start), _MOST_SOLVED) if head else 0
        gained = minimise_quadratic(
            (self.blocks, self.diagonal, self._factors, self._signed),
            limits,
            values,
            gradient.copy(),
            # As many sweeps as cost what a direct solve does.
            4 + size**3 // (10 * head * self.blocks.shape[1] + 100 * len(start)),
            8 if is_exact or not head else 2,
            EXACT_SHARE if is_exact else ROUGH_SHARE,
            np.zeros(self._factors.shape[1]),
            np.empty(len(start), np.int64),
            np.empty((5, len(start))),
            np.empty((size, size)),
        )
        return values, gained
