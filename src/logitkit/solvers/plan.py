"""The solver choice: how much of the Hessian is worth computing.

Costs are rough nanoseconds on one core. Only their ratios matter, and they depend on shape and
density alone, so the same data takes the same steps on a fast machine and a slow one.
"""

from dataclasses import dataclass

from logitkit.data.dataset import Dataset

# Too little to be worth saving.
UNNOTICED_COST = 1e6

_CALL = 40_000
_ROWS_PER_COLUMN = 8
_MOST_ENTRIES = 4096**2


@dataclass(frozen=True)
class Plan:
    """The Hessian on the first `head` columns from about `rows` rows, and its diagonal on the others."""

    head: int
    rows: int
    coupled: bool
    exact: bool
    cost: float


def pass_cost(dataset: Dataset) -> float:
    """One iteration: a pass over the rows, and the vector work around it."""
    width = _width(dataset)
    dense = dataset.dense_count * (0.5 + 0.15 * width)
    sparse = dataset.stored_per_row * (1.8 + 0.5 * width)
    vectors = 20 * dataset.column_count * width
    return dataset.row_count * (dense + sparse + 8 * width) + vectors + 2 * _CALL


def choose_plan(dataset: Dataset, budget: float, fewest_rows: int = 0) -> Plan:
    """The most faithful preconditioner that costs no more than `budget`."""
    columns, width = dataset.column_count, _width(dataset)
    for head, coupled in ((columns, True), (columns, False), (dataset.dense_count, False)):
        if not head or head * head * width * (width if coupled else 1) > _MOST_ENTRIES:
            continue
        rows, fewest = dataset.row_count, _ROWS_PER_COLUMN * (head + 20)
        # Rows beyond the fewest that will do are welcome while they add little to the price.
        allowed = max(1.3 * _cost(dataset, head, min(rows, fewest), coupled), budget / 8)
        while (cost := _cost(dataset, head, rows, coupled)) > allowed and rows > fewest:
            rows = max(rows // 2, fewest)
        if cost <= budget:
            if rows < min(fewest_rows, dataset.row_count):
                rows = min(fewest_rows, dataset.row_count)
                cost = _cost(dataset, head, rows, coupled)
            return Plan(head, rows, coupled, head == columns and (coupled or width == 1), cost)
    return Plan(0, 0, False, False, pass_cost(dataset))


def sample_size(dataset: Dataset) -> int | None:
    """How many rows to fit first, where the data is so tall that a fit of a few saves passes."""
    size = max(60 * (dataset.column_count + 20), dataset.row_count // 12)
    return size if 5 * size < dataset.row_count and pass_cost(dataset) > 20 * _CALL else None


def _cost(dataset: Dataset, head: int, rows: int, coupled: bool) -> float:
    width, dense = _width(dataset), dataset.dense_count
    stored = dataset.stored_per_row if head > dense else 0
    per_row = dense * (1 + dense / 50) + stored * (5 + stored + dense / 4)
    grams = max(width * (width - 1) // 2, 1) if coupled else width
    size, matrices = (head * width, 1) if coupled else (head, width)
    factoring = matrices * size**2 * (12 + size / 80)
    visits = pass_cost(dataset) * (0.6 if rows == dataset.row_count else 1.2)
    return visits + grams * (rows * per_row + 8 * dataset.row_count + _CALL) + factoring


def _width(dataset: Dataset) -> int:
    return 1 if dataset.class_count == 2 else dataset.class_count
