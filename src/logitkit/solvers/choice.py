"""Which solver serves which request."""

import math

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
    row_space_price,
)
from logitkit.solvers.protocol import Solver
from logitkit.solvers.proximal_model import ProximalModel
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.screening import Screening
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.sgd import StochasticDescent
from logitkit.solvers.small import SmallNewton
from logitkit.solvers.smooth_model import SmoothModel

# Multiplications in a Newton step, up to which Python costs more than sampling and threads save.
_SMALL_WORK = 6e6


def choose_solver(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> Solver:
    if settings.solver != "auto":
        refuse_unless_smooth(settings, penalty)
        return GradientDescent(settings) if settings.solver == "gd" else StochasticDescent(settings)
    if not penalty.is_smooth:
        return QuasiNewton(ProximalModel())
    has_steps = settings.max_iter is None or settings.max_iter >= INNER_STEPS
    if isinstance(dataset, MemoryDataset) and has_steps and row_space_price(dataset) < math.inf:
        return FewRows(penalty, row_space_price(dataset))
    return QuasiNewton(SmoothModel())


def choose_shortcut(
    settings: SolverSettings, penalty: Penalty, dataset: Dataset
) -> type[Screening | SmallNewton] | None:
    if settings.solver != "auto" or not isinstance(dataset, MemoryDataset):
        return None
    rows, columns = dataset.row_count, dataset.column_count
    if penalty.l1_ratio:
        is_tall = rows >= 5 * columns and not choose_plan(dataset, first_budget(dataset)).has_tail
        return None if is_tall else Screening
    is_ridge = penalty.is_smooth and (penalty.factors is None or penalty.factors.all())
    is_small = (rows + columns) * (columns + 8) ** 2 < _SMALL_WORK
    return SmallNewton if is_ridge and is_small and dataset.class_count == 2 else None


def is_serial(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> bool:
    """Whether a fit would leave other cores idle, so that several are better run side by side."""
    if not isinstance(dataset, MemoryDataset) or settings.on_iteration is not None:
        return False
    # Tiny fits are mostly Python, which does not run on two threads.
    is_brief = UNNOTICED_COST / 4 < pass_cost(dataset) < 5 * UNNOTICED_COST
    return is_brief or choose_shortcut(settings, penalty, dataset) is Screening


def refuse_unless_smooth(settings: SolverSettings, penalty: Penalty) -> None:
    if not penalty.is_smooth:
        asked = "a lasso penalty (l1_ratio above 0)" if penalty.l1_ratio else "bounds"
        raise InputError(
            f"The solver {settings.solver!r} cannot fit {asked}. Use the solver 'auto'."
        )
