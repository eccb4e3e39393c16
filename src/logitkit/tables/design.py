"""The matrix that a table becomes, and the pieces that it is put together from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from logitkit.arrays import Booleans, Floats, Integers, Sparse
from logitkit.kernels.threads import even_ranges, in_parallel

_BLOCK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Design:
    """One column per term: those of `dense` first, then those of `sparse`."""

    dense: Floats | None
    """C-ordered, in the columns' own units."""
    sparse: Sparse | None
    """CSR, with sorted indices."""
    notes: tuple[str, ...] = ()
    """What the user should know: imputed cells, unseen levels."""

    @property
    def row_count(self) -> int:
        part = self.dense if self.dense is not None else self.sparse
        assert part is not None
        return int(part.shape[0])


@dataclass(frozen=True, eq=False)
class Slot:
    """A run of terms of which each row has at most one, such as a column's levels."""

    width: int
    positions: Integers
    """Each row's term within the run, or -1 for none."""
    values: Floats | None = None
    """None when every value is 1."""


def _row_blocks(row_count: int, width: int) -> list[slice]:
    parts = row_count * width // _BLOCK_CELLS + 1
    return [slice(*ends) for ends in even_ranges(row_count, parts)]


def to_dense(columns: Floats, chosen: Integers) -> Floats:
    """The chosen rows of `columns` as the columns of a C-ordered matrix."""
    dense = np.empty((columns.shape[1], len(chosen)))

    def copy(rows: slice) -> None:
        dense[rows] = columns[chosen, rows].T

    in_parallel(copy, _row_blocks(*dense.shape))
    return dense


def to_sparse(columns: Floats, chosen: Integers) -> Sparse:
    """As `to_dense`, for columns that are mostly zero."""
    rows = [np.flatnonzero(columns[at] != 0) for at in chosen]
    values = np.concatenate([columns[at, where] for at, where in zip(chosen, rows, strict=True)])
    starts = np.cumsum([0, *map(len, rows)])
    shape = (columns.shape[1], len(chosen))
    index_type = sparse.get_index_dtype(maxval=max(starts[-1], *shape))
    parts = (values, np.concatenate(rows).astype(index_type), starts.astype(index_type))
    return sparse.csc_array(parts, shape=shape).tocsr()


def join_slots(slots: Sequence[Slot], row_count: int) -> Sparse:
    firsts = np.cumsum([0, *(slot.width for slot in slots)])
    index_type = sparse.get_index_dtype(maxval=max(row_count * len(slots), firsts[-1]))
    starts = np.zeros(row_count + 1, dtype=index_type)
    for slot in slots:
        starts[1:] += slot.positions >= 0
    np.cumsum(starts, out=starts)
    indices, values = np.empty(starts[-1], dtype=index_type), np.ones(starts[-1])
    valued = any(slot.values is not None for slot in slots)

    def fill(rows: slice) -> None:
        positions = np.stack([slot.positions[rows] for slot in slots], axis=1, dtype=index_type)
        used = positions >= 0
        entries = slice(starts[rows.start], starts[rows.stop])
        positions += firsts[:-1].astype(index_type)
        indices[entries] = positions[used]
        if valued:
            block = np.ones(used.shape)
            for at, slot in enumerate(slots):
                if slot.values is not None:
                    block[:, at] = slot.values[rows]
            values[entries] = block[used]

    in_parallel(fill, _row_blocks(row_count, len(slots)))
    return sparse.csr_array((values, indices, starts), shape=(row_count, firsts[-1]))


def side_by_side(blocks: Sequence[Sparse]) -> Sparse | None:
    if len(blocks) < 2:
        return blocks[0] if blocks else None
    return sparse.hstack(blocks, format="csr")


def flag(rows: Booleans) -> Slot:
    """One term, which is 1 in the given rows."""
    return Slot(1, rows.astype(np.int8) - 1)
