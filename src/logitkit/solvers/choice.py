"""Which solver serves which request."""

from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.solvers.gradient_descent import GradientDescent
from logitkit.solvers.protocol import Solver
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.sgd import StochasticDescent


def choose_solver(settings: SolverSettings, penalty: Penalty) -> Solver:
    if settings.solver != "auto":
        refuse_unless_smooth(settings, penalty)
        return GradientDescent(settings) if settings.solver == "gd" else StochasticDescent(settings)
    if not penalty.is_smooth:
        from logitkit.solvers.proximal_newton import ProximalNewton

        return ProximalNewton()
    return QuasiNewton()


def refuse_unless_smooth(settings: SolverSettings, penalty: Penalty) -> None:
    if not penalty.is_smooth:
        asked = "a lasso penalty (l1_ratio above 0)" if penalty.l1_ratio else "bounds"
        raise InputError(
            f"The solver {settings.solver!r} cannot fit {asked}. Use the solver 'auto'."
        )
