"""Which solver serves which request."""

from logitkit.problem.penalty import Penalty
from logitkit.solvers.protocol import Solver
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.settings import SolverSettings


def choose_solver(settings: SolverSettings, penalty: Penalty) -> Solver:
    if not penalty.is_smooth:
        from logitkit.solvers.proximal_newton import ProximalNewton

        return ProximalNewton()
    return QuasiNewton()
