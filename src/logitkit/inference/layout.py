"""Where each estimated number sits among the engine's parameters.

The places run class by class, leaving out the reference class. Within a class come the terms and
then the intercept, which is the score at a centre near the data. `theta` holds the places that
are free; the others are zero.
"""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import score_width


@dataclass(frozen=True, eq=False)
class Layout:
    centre: Floats
    class_count: int
    free: Integers
    """In rising order."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.class_count - 1, len(self.centre) + 1

    @property
    def free_terms(self) -> Integers:
        """The term of each entry of `theta`. The intercept's is the number of terms."""
        return self.free % self.shape[1]

    def places(self, theta: Floats) -> Floats:
        result = np.zeros(self.shape)
        result.ravel()[self.free] = theta
        return result

    def parameters(self, theta: Floats) -> Floats:
        """In the engine's shape, where the softmax has a column for the reference class too."""
        result = np.zeros((self.shape[1], score_width(self.class_count)))
        result[:, -self.shape[0] :] = self.places(theta).T
        return result

    def pick(self, parameters: Floats) -> Floats:
        """The free entries of an array in the engine's shape."""
        return parameters[:, -self.shape[0] :].T.ravel()[self.free]

    def contrasts(self) -> Floats:
        """(places, theta): the matrix that gives the coefficients in the columns' own units."""
        one_class = np.eye(self.shape[1])
        one_class[-1, :-1] = -self.centre
        classes, terms = np.divmod(self.free, self.shape[1])
        result = np.zeros((*self.shape, len(self.free)))
        result[classes, :, np.arange(len(self.free))] = one_class[:, terms].T
        return result.reshape(self.shape[0] * self.shape[1], len(self.free))
