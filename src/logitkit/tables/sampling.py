"""A few rows from all over a table that is read in chunks, by which to tell its columns' kinds."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logitkit.arrays import Array, Floats, Integers
from logitkit.tables.reading import stack
from logitkit.tables.table import Table
from logitkit.tables.tallies import detached

_MOST_ROWS, _FEWEST_ROWS = 10_000, 200
_MOST_BYTES = 4 * 2**20
# A chunk offers only this share of a full sample, since most of its offer is turned down.
_CHUNK_SHARE = 0.2
# A column that is nearly empty still shows this many of its cells.
_FEWEST_FILLED = 20


@dataclass(frozen=True, eq=False)
class RowSample:
    """The rows that drew the lowest lots, in the table's order. Two samples add up to one."""

    rows: Table
    sources: Array
    """The name of each row's file."""
    lots: Floats

    @classmethod
    def of(cls, chunk: Table) -> "RowSample":
        lots = np.random.default_rng(chunk_number(chunk)).random(chunk.row_count)
        kept = _lowest(chunk.frame, lots, _CHUNK_SHARE)
        return cls(_take(chunk, kept), np.full(len(kept), chunk.name, object), lots[kept])

    def __add__(self, other: "RowSample") -> "RowSample":
        frame = stack([self.rows.frame, other.rows.frame], self.rows.name)
        numbers = np.concatenate([self.rows.row_numbers, other.rows.row_numbers])
        lots = np.concatenate([self.lots, other.lots])
        kept = _lowest(frame, lots, 1.0)
        both = replace(
            self.rows,
            frame=frame,
            row_numbers=numbers,
            decimal=self.rows.decimal or other.rows.decimal,
            typed=self.rows.typed and other.rows.typed,
        )
        sources = np.concatenate([self.sources, other.sources])
        return RowSample(_take(both, kept), sources[kept], lots[kept])

    def table(self, name: str) -> Table:
        starts = np.flatnonzero(np.append(True, self.sources[1:] != self.sources[:-1]))
        parts = tuple((self.sources[start], int(start)) for start in starts)
        return replace(self.rows, name=name, parts=parts)


def chunk_number(chunk: Table) -> int:
    """A seed that differs from chunk to chunk, wherever each was read."""
    return zlib.crc32(f"{chunk.name.rpartition('/')[2]} {chunk.row_numbers[:1]}".encode())


def _lowest(frame: pl.DataFrame, lots: Floats, share: float) -> Integers:
    row_bytes = frame.estimated_size() / len(lots) + 16 * frame.width
    count = int(share * np.clip(_MOST_BYTES / row_bytes, _FEWEST_ROWS, _MOST_ROWS))
    if len(lots) <= count:
        return np.arange(len(lots))
    kept = np.zeros(len(lots), bool)
    kept[np.argpartition(lots, count)[:count]] = True
    for column, empty in zip(frame.iter_columns(), frame.null_count().row(0), strict=True):
        if (
            0 < (len(lots) - empty) * count < 2 * _FEWEST_FILLED * len(lots)
            and kept.sum() < 2 * count
        ):
            filled = column.is_not_null().arg_true().to_numpy()
            kept[filled[np.argsort(lots[filled])[:_FEWEST_FILLED]]] = True
    return np.flatnonzero(kept)


def _take(table: Table, rows: Integers) -> Table:
    frame = detached(table.frame[rows])
    return replace(table, frame=frame, row_numbers=table.row_numbers[rows], notes=())
