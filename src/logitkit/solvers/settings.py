"""What a caller may say about how to solve."""

from collections.abc import Callable
from dataclasses import dataclass

from logitkit.errors import InputError

SOLVERS = ("auto",)


@dataclass(frozen=True)
class SolverSettings:
    solver: str = "auto"
    # The objective may end this far above its minimum, relatively.
    tol: float = 1e-6
    max_iter: int | None = None
    fit_intercept: bool = True
    step_size: float | None = None
    batch_size: int | None = None
    seed: int | None = 0
    # Called with the iteration's number, the objective and the estimated relative gap.
    on_iteration: Callable[[int, float, float], None] | None = None

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise InputError(f"Unknown solver {self.solver!r}. Choose from {', '.join(SOLVERS)}.")
        if not self.tol >= 0:
            raise InputError(f"tol must be zero or more, not {self.tol!r}.")
        if self.max_iter is not None and self.max_iter < 0:
            raise InputError(f"max_iter must be zero or more, not {self.max_iter!r}.")
        for name in ("step_size", "batch_size"):
            if getattr(self, name) is not None:
                raise InputError(f"The solver {self.solver!r} takes no {name}. Leave it out.")
