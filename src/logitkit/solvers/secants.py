"""The limited-memory BFGS correction to a preconditioner."""

from collections import deque

import numpy as np
from scipy.linalg import get_blas_funcs

from logitkit.arrays import Floats
from logitkit.solvers.preconditioner import Preconditioner

MEMORY = 10


class Secants:
    """Recent steps, each with the change in gradient that it brought."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)

    def __len__(self) -> int:
        return len(self._pairs)

    def clear(self) -> None:
        self._pairs.clear()

    def record(self, step: Floats, change: Floats) -> None:
        curvature = float(np.vdot(step, change))
        if curvature > 0:
            self._pairs.append((step.ravel(), change.ravel(), curvature))

    def direction(self, gradient: Floats, preconditioner: Preconditioner) -> Floats:
        if not self._pairs:
            return preconditioner.apply(-gradient)
        shape, vector = gradient.shape, -gradient.ravel()
        dot, add_multiple = get_blas_funcs(("dot", "axpy"), (vector,))
        amounts = []
        for step, change, curvature in reversed(self._pairs):
            amounts.append(dot(step, vector) / curvature)
            vector = add_multiple(change, vector, a=-amounts[-1])
        vector = preconditioner.apply(vector.reshape(shape)).ravel()
        _, change, curvature = self._pairs[-1]
        vector *= curvature / dot(change, preconditioner.apply(change.reshape(shape)).ravel())
        for step, change, curvature in self._pairs:
            vector = add_multiple(step, vector, a=amounts.pop() - dot(change, vector) / curvature)
        return vector.reshape(shape)
