"""The solver choice: how much of the Hessian is worth computing.

Costs are rough nanoseconds on one core. Only their ratios matter, and they depend on shape and
density alone, so the same data takes the same steps on a fast machine and a slow one.
"""

from dataclasses import dataclass

from logitkit.data.dataset import Dataset

_CALL = 40_000
_ROWS_PER_COLUMN = 8
_LARGEST_MATRIX = 4096


@dataclass(frozen=True)
class Plan:
    """The Hessian on `head` columns from about `rows` rows, and its diagonal on the others."""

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


def choose_plan(dataset: Dataset, budget: float) -> Plan:
    """The most faithful preconditioner that costs no more than `budget`."""
    columns = dataset.column_count
    heads = [head for head in (2048, 1024, 512, 256, 128, 64) if head < columns / 2]
    if columns == dataset.dense_count:
        heads = []  # No dense column stands out from the rest, as frequent words do.
    choices = [(columns, True), (columns, False), *((head, False) for head in heads)]
    for head, coupled in choices:
        if head * (_width(dataset) if coupled else 1) > _LARGEST_MATRIX:
            continue
        fewest = min(_ROWS_PER_COLUMN * (head + 20), dataset.row_count)
        rows, least_cost = dataset.row_count, _cost(dataset, head, fewest, coupled)
        # More rows are welcome while they add little to the price.
        while _cost(dataset, head, rows, coupled) > min(budget, 1.5 * least_cost) and rows > fewest:
            rows = max(rows // 2, fewest)
        cost = _cost(dataset, head, rows, coupled)
        if cost <= budget:
            exact = head == columns and (coupled or _width(dataset) == 1)
            return Plan(head, rows, coupled, exact, cost)
    return Plan(0, 0, False, False, pass_cost(dataset))


def _cost(dataset: Dataset, head: int, rows: int, coupled: bool) -> float:
    width, row_count = _width(dataset), dataset.row_count
    grams = max(width * (width - 1) // 2, 1) if coupled else width
    dense = min(head, dataset.dense_count)
    sparse_count = dataset.column_count - dataset.dense_count
    # Under Zipf's law, the commonest columns hold a share that grows as the log of their number.
    share = (head - dense + 1).bit_length() / (sparse_count + 1).bit_length()
    stored = dataset.stored_per_row * share
    per_row = dense * (1 + dense / 50) + stored * (4 + stored + dense / 4) + dataset.stored_per_row
    size, matrices = (head * width, 1) if coupled else (head, width)
    factoring = matrices * size**2 * (12 + size / 80)
    visits = pass_cost(dataset) * (0.6 if rows == row_count else 1.2)
    return visits + grams * (rows * per_row + 8 * row_count + _CALL) + factoring


def _width(dataset: Dataset) -> int:
    return 1 if dataset.class_count == 2 else dataset.class_count
