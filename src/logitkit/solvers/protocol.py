"""What the driver asks of a solver."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point

# The most steps of a solve that counts as one iteration. A lower `max_iter` rules such solves out.
INNER_STEPS = 100


class Solver(Protocol):
    default_max_iter: int

    def cold_start(self, objective: Objective, base_rates: Floats) -> Floats:
        """Where to begin when there is no earlier solution."""

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        """The start and each later point, with an estimate of its height above the minimum.

        The height is NaN if X is not finite. The points end when the solver can do no more.
        `tol` only guides what is worth computing: the driver decides when to stop.
        """

    def cure(self) -> str | None:
        """What went wrong in the last run and what to change, unless it only needs more time."""


class Attempt(NamedTuple):
    parameters: Floats
    # The objective at the start and after each iteration.
    history: list[float]
    # The estimated height above the minimum.
    height: float


class Shortcut(Protocol):
    """A quicker way for some problems in memory. Where it falls short, the solver takes over."""

    def path(self, start: Floats | None, Cs: Sequence[float]) -> Iterator[Attempt | None]:
        """An attempt, if any, at each finite C. Without `start`, it goes on from the last call."""
