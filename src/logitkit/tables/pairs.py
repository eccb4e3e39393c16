"""The `index:value` pairs of a LIBSVM file: one numeric term per index that training saw."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from logitkit.arrays import Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.tables.counted import Count, Counted
from logitkit.tables.libsvm import PAIRS
from logitkit.tables.table import Table, quote


@dataclass(frozen=True, eq=False)
class PairsColumn:
    name: str
    indices: Integers
    """In rising order."""
    scales: Floats

    def __post_init__(self) -> None:
        shaped = self.indices.ndim == 1 and self.indices.shape == self.scales.shape != (0,)
        if not shaped or self.indices.dtype != np.uint32 or self.scales.dtype != np.float64:
            raise ValueError(f"the indices of {self.name!r} do not match their scales")
        rising = (self.indices[1:] > self.indices[:-1]).all()
        if not (rising and np.isfinite(self.scales).all() and (self.scales > 0).all()):
            raise ValueError(f"the indices or scales of {self.name!r} are out of order or range")

    @property
    def term_count(self) -> int:
        return len(self.indices)

    def terms_at(self, positions: Integers) -> list[str]:
        return [f"feature{index}" for index in self.indices[positions]]

    def encode(self, table: Table) -> tuple[Sparse, list[str]]:
        return _to_matrix(table, self.name, self.indices)


@dataclass(frozen=True, eq=False)
class PairFigures:
    """Each index's mean over all rows, and its summed squares about that mean. They add up."""

    rows: int
    indices: Integers
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, table: Table, name: str) -> tuple["PairFigures", Sparse | None]:
        """The figures, and the matrix of the indices that occur."""
        indices, rows = np.unique(_flatten(table, name)[1]), table.row_count
        if len(indices) == 0:
            return cls(rows, indices, np.zeros(0), np.zeros(0)), None
        matrix = _to_matrix(table, name, indices)[0]
        columns = matrix.indices
        mean = np.bincount(columns, matrix.data) / rows
        squares = np.bincount(columns, (matrix.data - mean[columns]) ** 2)
        return cls(rows, indices, mean, squares + (rows - np.bincount(columns)) * mean**2), matrix

    def __add__(self, other: "PairFigures") -> "PairFigures":
        indices, rows = np.union1d(self.indices, other.indices), self.rows + other.rows
        means, squares = np.zeros((2, len(indices))), np.zeros(len(indices))
        for mean, each in zip(means, (self, other), strict=True):
            places = indices.searchsorted(each.indices)
            mean[places] = each.mean
            squares[places] += each.squares
        share, apart = other.rows / rows, means[1] - means[0]
        squares += self.rows * share * apart**2
        return PairFigures(rows, indices, means[0] + share * apart, squares)

    def column(self, name: str, source: str) -> PairsColumn:
        if len(self.indices) == 0:
            raise InputError(f"{source} has labels but no index:value pairs to learn from.")
        deviation = np.sqrt(self.squares / self.rows)
        constant = deviation <= 1e-12 * np.abs(self.mean)
        return PairsColumn(name, self.indices, np.where(constant, 1.0, deviation))


def fit_pairs(table: Table, name: str) -> tuple[PairsColumn, Sparse]:
    figures, matrix = PairFigures.of(table, name)
    return figures.column(name, table.name), matrix


def _flatten(table: Table, name: str) -> tuple[Integers, Integers, Floats]:
    """Where each row's pairs start, then all the indices and all the values."""
    column = table.column(name)
    if column.dtype != PAIRS:
        raise InputError(f"Column {quote(name)} of {table.name} must come from a LIBSVM file.")
    pairs = column.explode(empty_as_null=False, keep_nulls=False).struct
    starts = np.zeros(len(column) + 1, dtype=np.int64)
    np.cumsum(column.list.len().fill_null(0).to_numpy(), out=starts[1:])
    return starts, pairs.field("index").to_numpy(), pairs.field("value").to_numpy()


def _to_matrix(table: Table, name: str, known: Integers) -> tuple[Sparse, list[str]]:
    starts, indices, values = _flatten(table, name)
    positions = np.minimum(np.searchsorted(known, indices), len(known) - 1)
    seen = known[positions] == indices
    starts = np.concatenate([[0], np.cumsum(seen)])[starts]
    index_type = sparse.get_index_dtype(maxval=max(len(indices), len(known)))
    parts = (values[seen], positions[seen].astype(index_type), starts.astype(index_type))
    matrix = sparse.csr_array(parts, shape=(table.row_count, len(known)))
    lengths = np.diff(starts)
    matrix.sum_duplicates()
    if (repeats := np.diff(matrix.indptr) != lengths).any():
        row = table.name_row(int(repeats.argmax()))
        raise InputError(f"An index occurs twice in {row}. Keep one of the two.")
    unseen = Count(
        "Left out ", int((~seen).sum()), "value", " whose index was not seen in training."
    )
    return matrix, [] if seen.all() else [Counted(unseen)]
