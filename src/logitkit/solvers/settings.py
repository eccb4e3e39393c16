"""What a caller may say about how to solve."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

from logitkit.errors import InputError

SOLVERS = ("auto", "gd", "sgd")
_TAKEN_BY = {"step_size": ("gd", "sgd"), "batch_size": ("sgd",)}


@dataclass(frozen=True)
class SolverSettings:
    solver: str = "auto"
    # The objective may end this far above its minimum, relatively.
    tol: float = 1e-6
    # A smaller gap to try for. Only falling short of `tol` counts as not converging.
    aim: float = math.inf
    max_iter: int | None = None
    fit_intercept: bool = True
    # On the mean objective. None has it chosen.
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
        for name, solvers in _TAKEN_BY.items():
            if getattr(self, name) is not None and self.solver not in solvers:
                raise InputError(
                    f"The solver {self.solver!r} takes no {name}. Leave it out, or use the solver "
                    f"{' or '.join(map(repr, solvers))}."
                )
        if self.step_size is not None:
            check_step_size(self.step_size, "step_size")
        if self.batch_size is not None:
            check_count(self.batch_size, "batch_size", 1)
        if self.solver == "sgd" and self.seed is not None:
            check_count(self.seed, "The seed", 0)


def check_step_size(value: object, name: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"{name} must be a number above zero, not {value!r}.")


def check_count(value: object, name: str, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
