"""Which solver serves which request."""

from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.solvers.few_rows import INNER_STEPS, FewRows
from logitkit.solvers.gradient_descent import GradientDescent
from logitkit.solvers.plan import (
    UNNOTICED_COST,
    choose_plan,
    first_budget,
    pass_cost,
    suits_row_space,
)
from logitkit.solvers.protocol import Solver
from logitkit.solvers.proximal_model import ProximalModel
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.sgd import StochasticDescent
from logitkit.solvers.smooth_model import SmoothModel


def choose_solver(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> Solver:
    if settings.solver != "auto":
        refuse_unless_smooth(settings, penalty)
        return GradientDescent(settings) if settings.solver == "gd" else StochasticDescent(settings)
    if not penalty.is_smooth:
        return QuasiNewton(ProximalModel())
    has_steps = settings.max_iter is None or settings.max_iter >= INNER_STEPS
    if isinstance(dataset, MemoryDataset) and has_steps and suits_row_space(dataset):
        return FewRows(penalty)
    return QuasiNewton(SmoothModel())


def suits_screening(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> bool:
    """Whether the lasso is better fitted column by column than through a Hessian."""
    if not penalty.l1_ratio or settings.solver != "auto" or not isinstance(dataset, MemoryDataset):
        return False
    is_tall = dataset.row_count >= 5 * dataset.column_count
    return not is_tall or choose_plan(dataset, first_budget(dataset)).has_tail


def is_serial(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> bool:
    """Whether a fit would leave other cores idle, so that several are better run side by side."""
    if not isinstance(dataset, MemoryDataset) or settings.on_iteration is not None:
        return False
    # Tiny fits are mostly Python, which does not run on two threads.
    is_brief = UNNOTICED_COST / 4 < pass_cost(dataset) < 5 * UNNOTICED_COST
    return is_brief or suits_screening(settings, penalty, dataset)


def refuse_unless_smooth(settings: SolverSettings, penalty: Penalty) -> None:
    if not penalty.is_smooth:
        asked = "a lasso penalty (l1_ratio above 0)" if penalty.l1_ratio else "bounds"
        raise InputError(
            f"The solver {settings.solver!r} cannot fit {asked}. Use the solver 'auto'."
        )
