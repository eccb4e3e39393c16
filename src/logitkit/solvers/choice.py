"""Which solver serves which request."""

import math

from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.solvers.dual import Dual
from logitkit.solvers.few_rows import FewRows
from logitkit.solvers.gradient_descent import GradientDescent
from logitkit.solvers.newton import Newton
from logitkit.solvers.plan import (
    UNNOTICED_COST,
    pass_cost,
    row_space_price,
    suits_dual,
    suits_newton,
    suits_screening,
)
from logitkit.solvers.protocol import INNER_STEPS, Solver
from logitkit.solvers.proximal_model import ProximalModel
from logitkit.solvers.quasi_newton import QuasiNewton
from logitkit.solvers.screening import Screening
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.sgd import StochasticDescent
from logitkit.solvers.smooth_model import SmoothModel


def choose_solver(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> Solver:
    if settings.solver != "auto":
        refuse_unless_smooth(settings, penalty)
        return GradientDescent(settings) if settings.solver == "gd" else StochasticDescent(settings)
    if not penalty.is_smooth:
        return QuasiNewton(ProximalModel())
    is_held = isinstance(dataset, MemoryDataset)
    if is_held and _has_steps(settings) and row_space_price(dataset) < math.inf:
        return FewRows(penalty, row_space_price(dataset))
    return QuasiNewton(SmoothModel())


def choose_shortcut(
    settings: SolverSettings, penalty: Penalty, dataset: Dataset
) -> type[Screening | Newton | Dual] | None:
    if settings.solver != "auto" or not isinstance(dataset, MemoryDataset):
        return None
    if penalty.l1_ratio and suits_screening(dataset):
        return Screening
    if penalty.is_bounded or not (penalty.factors is None or penalty.factors.all()):
        return None
    if suits_newton(dataset):
        return Newton
    is_plain = penalty.is_smooth and penalty.is_even and dataset.block.offsets is None
    return Dual if is_plain and _has_steps(settings) and suits_dual(dataset) else None


def is_serial(settings: SolverSettings, penalty: Penalty, dataset: Dataset) -> bool:
    """Whether a fit would leave other cores idle, so that several are better run side by side."""
    if not isinstance(dataset, MemoryDataset) or settings.on_iteration is not None:
        return False
    # Tiny fits are mostly Python, which does not run on two threads.
    is_brief = UNNOTICED_COST / 4 < pass_cost(dataset) < 5 * UNNOTICED_COST
    return is_brief or choose_shortcut(settings, penalty, dataset) in (Screening, Dual)


def refuse_unless_smooth(settings: SolverSettings, penalty: Penalty) -> None:
    if not penalty.is_smooth:
        asked = "a lasso penalty (l1_ratio above 0)" if penalty.l1_ratio else "bounds"
        raise InputError(
            f"The solver {settings.solver!r} cannot fit {asked}. Use the solver 'auto'."
        )


def _has_steps(settings: SolverSettings) -> bool:
    return settings.max_iter is None or settings.max_iter >= INNER_STEPS
