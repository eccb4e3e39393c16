"""Many solutions, kept in little memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.solvers.fitter import Solution


@dataclass(frozen=True)
class Packed:
    """A solution's coefficients without their zeros, if that is shorter."""

    values: Floats
    # Positions in the flattened (columns, 1 or classes) array, or None if all values are there.
    places: Integers | None
    intercepts: Floats

    @classmethod
    def of(cls, solution: Solution) -> Self:
        values = solution.coefficients.T.ravel()
        places = np.flatnonzero(values != 0)
        if 2 * len(places) > len(values):
            return cls(values, None, solution.intercepts)
        return cls(values[places], places, solution.intercepts)

    def unpack(self, zeros: Floats) -> Floats:
        """Fill and return an array of (1 or classes, columns)."""
        if self.places is None:
            zeros.T[...] = self.values.reshape(zeros.shape[::-1])
        else:
            zeros.T[np.divmod(self.places, len(zeros))] = self.values
        return zeros

    def entries(self) -> tuple[Integers, Integers, Floats]:
        """The columns, classes and values of the coefficients that are not zero."""
        places = np.flatnonzero(self.values) if self.places is None else self.places
        values = self.values[places] if self.places is None else self.values
        return *np.divmod(places, len(self.intercepts)), values
