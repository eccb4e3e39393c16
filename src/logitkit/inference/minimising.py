"""Minima to many more digits than a prediction needs, and minima under linear constraints."""

import math
from dataclasses import dataclass

from logitkit.arrays import Floats
from logitkit.inference.likelihood import Likelihood, Spot, Surface, invert

# These are falls in the value that a Newton step promises: half its squared length in standard
# errors. Below the second, steps that no longer shrink quickly are running off to infinity.
_AT_MINIMUM = 1e-16
_NEGLIGIBLE = 1e-10
_MOST_NEWTON_STEPS = 200
_MOST_WALK_STEPS = 500
_HALVINGS = 60
_ROUNDING = 1e-13
_STILL_STEEP = 0.9
# A step that gains this much has changed the curvature more than a secant can show.
_REAL_MOVE = 1.0
_STEPS_PER_INVERSE = 20


@dataclass(frozen=True, eq=False)
class Minimum:
    spot: Spot
    information: Floats
    inverse: Floats
    converged: bool


def newton(likelihood: Likelihood, start: Floats) -> Minimum:
    """On separated data there is no minimum, but the value comes close to its lower limit."""
    spot, previous = likelihood.evaluate(start), math.inf
    unit = min(float(likelihood.sample.row_weights.min()), 1.0)
    for _ in range(_MOST_NEWTON_STEPS):
        information = likelihood.information(spot.theta)
        inverse = invert(information)
        step = -inverse @ spot.gradient
        promised = -0.5 * float(step @ spot.gradient) / unit
        if promised < _AT_MINIMUM or 0.1 * previous < promised < _NEGLIGIBLE:
            return Minimum(spot, information, inverse, True)
        lower = _search(likelihood, spot, step)
        if lower is None:
            break
        spot, previous = lower, promised
    return Minimum(spot, information, inverse, False)


class Walk:
    """BFGS from a known inverse curvature, along which `constraints @ theta` stays as it is."""

    def __init__(
        self, surface: Surface, spot: Spot, inverse: Floats, constraints: Floats | None = None
    ) -> None:
        self.surface, self.spot, self._inverse = surface, spot, inverse
        self._constraints, self._age = constraints, 0
        self._aim()

    @property
    def lowest(self) -> float:
        """The constrained minimum, by the quadratic model."""
        return self.spot.value - self.promised

    def settle(self, tolerance: float) -> bool:
        """Step until no more than `tolerance` is to be gained, if that can be done."""
        for _ in range(_MOST_WALK_STEPS):
            if self.promised <= tolerance:
                return True
            lower = _search(self.surface, self.spot, self.step)
            if lower is None and not self._age:
                return False
            if lower is None or self.promised > _REAL_MOVE or self._age >= _STEPS_PER_INVERSE:
                self.spot = lower or self.spot
                self._inverse, self._age = invert(self.surface.information(self.spot.theta)), 0
                self._aim()
            else:
                self.move_to(lower)
        return False

    def move_to(self, spot: Spot) -> None:
        moved, change = spot.theta - self.spot.theta, spot.gradient - self.spot.gradient
        curvature = float(moved @ change)
        image = self._inverse @ change
        # Firth's surface is not convex everywhere.
        if curvature > 1e-10 * float(change @ image) > 0:
            half = (0.5 + 0.5 * float(change @ image) / curvature) * moved - image
            update = half[:, None] * (moved / curvature)
            self._inverse = self._inverse + update + update.T
        self.spot, self._age = spot, self._age + 1
        self._aim()

    def _aim(self) -> None:
        gradient = self.spot.gradient
        if self._constraints is not None:
            self.tangents = constrained_moves(self._inverse, self._constraints)
            # How fast the constrained minimum rises with each constrained value.
            self.slopes = gradient @ self.tangents
            gradient = gradient - self.slopes @ self._constraints
        self.step = -self._inverse @ gradient
        self.promised = -0.5 * float(self.step @ gradient)


def constrained_moves(inverse: Floats, constraints: Floats) -> Floats:
    """(theta, constraints): the cheapest moves that add one to each constrained value."""
    images = inverse @ constraints.T
    overlaps = constraints @ images
    return images / overlaps if len(overlaps) == 1 else images @ invert(overlaps)


def _search(surface: Surface, spot: Spot, step: Floats) -> Spot | None:
    slope, size = float(step @ spot.gradient), max(abs(spot.value), 1.0)
    if not slope < 0:
        return None
    # Where curvature has vanished, a step promises far more than there is to gain.
    length = min(1.0, 2 * size / -slope)
    for _ in range(_HALVINGS):
        trial = surface.evaluate(spot.theta + length * step)
        if trial.value <= spot.value + 1e-4 * length * slope + _ROUNDING * size:
            break
        length /= 2
    else:
        return None
    # Firth's surface can be far flatter than the information says, or bend the other way.
    while length >= 1 and trial.gradient @ step < _STILL_STEEP * slope < -_ROUNDING * size:
        length *= 3
        further = surface.evaluate(spot.theta + length * step)
        if not further.value < trial.value:
            break
        trial = further
    return trial
