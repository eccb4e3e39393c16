"""The limited-memory BFGS correction to a preconditioner."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs

from logitkit.arrays import Array, Floats
from logitkit.problem.objective import Point
from logitkit.solvers.preconditioner import Preconditioner


class _Pair(NamedTuple):
    step: Array
    change: Array
    curvature: float


class Secants:
    """Recent steps, each with the change in gradient that it brought."""

    def __init__(self, precision: type, memory: int, size: int) -> None:
        # One large array, since many small ones cost more in page faults than in arithmetic.
        self._room: deque[Array] = deque(np.empty((memory + 1, 2, size), precision))
        self._precision = precision
        self._pairs: deque[_Pair] = deque(maxlen=memory)
        self._dot, self._add_multiple = get_blas_funcs(("dot", "axpy"), dtype=precision)

    def record(self, before: Point, after: Point) -> None:
        step, change = self._room[0]
        np.subtract(after.parameters.ravel(), before.parameters.ravel(), out=step)
        np.subtract(after.gradient.ravel(), before.gradient.ravel(), out=change)
        curvature = self._dot(step, change)
        if not 0 < curvature < math.inf:
            return
        if self._pairs:
            # Where the objective is nearly quadratic, the two cross terms agree. Taking out the
            # last pair's part then gives the conjugate steps of an exact line search for free.
            last = self._pairs[-1]
            scale = math.sqrt(curvature * last.curvature)
            along, across = self._dot(step, last.change), self._dot(change, last.step)
            if abs(along - across) < 0.1 * scale and 0 < along * across < 0.9 * scale**2:
                step = self._add_multiple(last.step, step, a=-along / last.curvature)
                change = self._add_multiple(last.change, change, a=-across / last.curvature)
                curvature -= along * across / last.curvature
        self._pairs.append(_Pair(step, change, curvature))
        self._room.rotate(-1)

    def forget(self) -> None:
        self._room.rotate(len(self._pairs))
        self._pairs.clear()

    def direction(self, gradient: Floats, preconditioner: Preconditioner) -> Floats:
        shape, vector = gradient.shape, np.negative(gradient, dtype=self._precision).ravel()
        amounts = []
        for step, change, curvature in reversed(self._pairs):
            amounts.append(self._dot(step, vector) / curvature)
            vector = self._add_multiple(change, vector, a=-amounts[-1])
        vector = preconditioner.apply(vector.reshape(shape)).ravel()
        if self._pairs:
            _, change, curvature = self._pairs[-1]
            expected = self._dot(change, preconditioner.apply(change.reshape(shape)).ravel())
            scale = curvature / expected if expected > 0 else 1.0
            # One direction that a sample missed must not shrink the step in all the others.
            vector *= max(scale, 0.5) if preconditioner.plan.exact else scale
        for step, change, curvature in self._pairs:
            amount = amounts.pop() - self._dot(change, vector) / curvature
            vector = self._add_multiple(step, vector, a=amount)
        return vector.reshape(shape).astype(np.float64, copy=False)
