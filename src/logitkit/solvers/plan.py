"""What the solver choice goes by: which method suits, and how much of the Hessian to compute.

Costs are rough nanoseconds on one core. Only their ratios matter, and they depend on shape,
density and threads alone, so the same data takes the same steps on a fast machine and a slow one.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from logitkit.arrays import Integers
from logitkit.data.dataset import Dataset, score_width
from logitkit.kernels.threads import thread_count

# Too little to be worth saving.
UNNOTICED_COST = 1e6

# Plain L-BFGS seldom needs fewer passes than this, so a Hessian that costs less is bought at once.
_FIRST_BUDGET_PASSES = 30
_CRAWLING_PASSES = 200
_CALL = 40_000
# The work on each parameter between two passes.
_VECTORS = 20
# A kernel cannot be interrupted, so the steps that it takes by itself have to be brief.
_LONGEST_STEP = 2e8
_ROWS_PER_COLUMN = 8
_MOST_ENTRIES = 4096**2
# Each thread's sums, their total, the factor and the copies made on the way.
_BYTES_PER_ENTRY = 160


@dataclass(frozen=True)
class Plan:
    """The Hessian on `head` columns from about `rows` rows, and its diagonal on the tail."""

    head: int
    rows: int
    coupled: bool
    has_tail: bool
    exact: bool
    cost: float


def pass_cost(dataset: Dataset) -> float:
    """One iteration: a pass over the rows, and the vector work around it."""
    width = _width(dataset)
    dense = dataset.dense_count * (0.5 + 0.15 * width)
    sparse = dataset.stored_per_row * (1.8 + 0.5 * width)
    vectors = _VECTORS * dataset.column_count * width
    return (
        dataset.row_count * (dense + sparse + 8 * width) + vectors + 2 * _CALL + dataset.round_trip
    )


def first_budget(dataset: Dataset) -> float:
    return max(_FIRST_BUDGET_PASSES * pass_cost(dataset), 5 * UNNOTICED_COST)


def choose_plan(
    dataset: Dataset, budget: float, fewest_rows: int = 0, working: Integers | None = None
) -> Plan:
    """The most faithful Hessian that costs no more than `budget`.

    Its head is all the columns, or those in `working` if that is given, or else the dense ones.
    """
    width, whole = _width(dataset), (dataset.column_count, dataset.dense_count)
    most_entries = min(_MOST_ENTRIES, dataset.spare_bytes / _BYTES_PER_ENTRY)
    if working is not None:
        whole = len(working), int(np.searchsorted(working, dataset.dense_count))
    for (head, dense), coupled in (
        (whole, True),
        (whole, False),
        ((dataset.dense_count,) * 2, False),
    ):
        if not head or head * head * width * (width if coupled else 1) > most_entries:
            continue
        price = partial(_cost, dataset, head, dense, coupled)
        rows, fewest = dataset.row_count, _ROWS_PER_COLUMN * (head + 20)
        # Rows beyond the fewest that will do are welcome while they add little to the price.
        allowed = max(1.3 * price(min(rows, fewest)), budget / 8)
        while (cost := price(rows)) > allowed and rows > fewest:
            rows = max(rows // 2, fewest)
        if cost <= budget:
            rows, has_tail = (
                max(rows, min(fewest_rows, dataset.row_count)),
                head < dataset.column_count,
            )
            exact = not has_tail and (coupled or width == 1)
            return Plan(head, rows, coupled, has_tail, exact, price(rows))
    return Plan(0, 0, False, True, False, pass_cost(dataset))


def newton_plan(dataset: Dataset) -> Plan:
    """A whole Hessian within every pass, for two classes. The cost is that of a whole step."""
    rows, columns = dataset.row_count, dataset.column_count
    dense, stored = dataset.dense_count, dataset.stored_per_row
    visit = 8 + 0.3 * dense + 1.3 * stored
    product = 5 + dense * (0.5 + dense / 60) + stored * (2 + stored / 3 + dense / 4)
    # A step leaves about columns / taken of the gap.
    fewest = 2 * _ROWS_PER_COLUMN * (columns + 20)
    taken = int(min(max(0.6 * rows * visit / product, fewest), 60 * fewest))
    taken = taken if taken < 0.6 * rows else rows
    cost = rows * visit + taken * product + columns**2 * (2 + columns / 40)
    return Plan(columns, taken, True, False, True, cost)


def suits_newton(dataset: Dataset) -> bool:
    """Whether a new Hessian at most steps would cost little beside the passes."""
    most = min(3 * pass_cost(dataset), _LONGEST_STEP)
    return dataset.class_count == 2 and newton_plan(dataset).cost < most


def suits_screening(dataset: Dataset) -> bool:
    """Whether a lasso has too many columns to work on them all."""
    is_tall = dataset.row_count >= 5 * dataset.column_count
    return not is_tall or choose_plan(dataset, first_budget(dataset)).has_tail


def suits_dual(dataset: Dataset) -> bool:
    """Whether rows are sparse and few enough, and the dual's one thread is not outnumbered."""
    if dataset.dense_count or dataset.row_count > 5 * dataset.column_count:
        return False
    unknowns, whole = dataset.column_count * _width(dataset), pass_cost(dataset)
    is_wide = (
        unknowns >= 2 * dataset.row_count and dataset.column_count > 20 * dataset.stored_per_row
    )
    shared = whole - _VECTORS * unknowns
    return is_wide and shared / 3 < whole - shared + shared / thread_count()


def secant_memory(dataset: Dataset) -> int:
    """How many steps to learn from: more where a pass costs much more than a vector does."""
    numbers = dataset.column_count * _width(dataset)
    most = min(30, dataset.spare_bytes / (160 * numbers))
    return int(max(6, min(pass_cost(dataset) / (8 * numbers), most)))


def row_space_price(dataset: Dataset) -> float:
    """In passes: the rows' products with each other. Infinite unless the data is wide."""
    rows, columns = dataset.row_count, dataset.column_count
    if columns < 2 * rows + 100 or rows**2 > _MOST_ENTRIES:
        return math.inf
    products = rows**2 * (dataset.dense_count + 60 * dataset.stored_per_row + 4 * rows) / 30
    # Sparse rows become dense there, and so slower, which only pays once L-BFGS is crawling.
    return products / pass_cost(dataset) + _CRAWLING_PASSES * (columns > dataset.dense_count)


def sample_size(dataset: Dataset) -> int | None:
    """How many rows to fit first, where the data is so tall that a fit of a few saves passes."""
    fewest = 60 * (dataset.column_count + 20)
    size = min(max(fewest, dataset.row_count // 12), 50 * fewest)
    is_worthwhile = pass_cost(dataset) > 20 * _CALL + 5 * dataset.round_trip
    return size if 5 * size < dataset.row_count and is_worthwhile else None


def _cost(dataset: Dataset, head: int, dense: int, coupled: bool, rows: int) -> float:
    width = _width(dataset)
    stored = dataset.stored_per_row if head > dense else 0
    per_row = dense * (1 + dense / 50) + stored * (5 + stored + dense / 4)
    grams = max(width * (width - 1) // 2, 1) if coupled else width
    size, matrices = (head * width, 1) if coupled else (head, width)
    factoring = matrices * size**2 * (12 + size / 80)
    visits = pass_cost(dataset) * (0.6 if rows == dataset.row_count else 1.2)
    return visits + grams * (rows * per_row + 8 * dataset.row_count + _CALL) + factoring


def _width(dataset: Dataset) -> int:
    return score_width(dataset.class_count)
