"""Find the cell behind a result that is not a number.

X is not scanned beforehand, which would cost a pass: a NaN or an infinity shows in the first sums.
"""

from typing import NoReturn

import numpy as np

from logitkit.data.dataset import Block, Dataset
from logitkit.data.matrix import Matrix, Rows, listed
from logitkit.errors import InputError

_ROWS_AT_ONCE = 1 << 16


def refuse_non_finite(dataset: Dataset) -> NoReturn:
    def search(block: Block) -> tuple[list[str]]:
        return (describe_non_finite(block.matrix, block.rows, block.name),)

    (found,) = dataset.add_up(search)
    raise InputError(found[0] if found else "The weights or offsets are too large to add up.")


def describe_non_finite(matrix: Matrix, rows: Rows, part: str = "") -> list[str]:
    """A message about the first cell whose square is not finite, if there is one."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = listed(rows[start : start + _ROWS_AT_ONCE])
        sizes = matrix.row_sizes(some, np.ones(matrix.column_count))
        for row in some[~(sizes < 1e290)][:1]:
            values = matrix.row(row)
            column = int(np.argmax(np.abs(values)))  # The first NaN, if there is one.
            where = f"at row {row}, column {column}{part and ' of ' + part} (counting from 0)"
            if np.isnan(values[column]):
                return [f"X contains NaN {where}. Impute or drop missing values first."]
            return [f"X contains infinity or a value too large to square {where}. Rescale it."]
    return []
