"""A parsed chunk in a form that is small to keep and quick to read again."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from logitkit.arrays import Floats
from logitkit.tables.cells import find_distinct
from logitkit.tables.table import Table

_FEWEST_CODED_ROWS = 1000


def stash(
    chunk: Table, numbers: dict[str, Floats], unused: Sequence[str]
) -> tuple[Table, frozenset[str]]:
    """Text that repeats becomes codes. Also names the columns whose text gave way to `numbers`."""
    columns = {column.name: column for column in chunk.frame}
    columns |= {name: pl.Series(name, dtype=pl.Null).clear(chunk.row_count) for name in unused}
    converted = frozenset(name for name in numbers if columns[name].dtype == pl.String)
    columns |= {name: pl.Series(name, numbers[name]) for name in converted}
    for name, column in columns.items():
        if column.dtype == pl.String and len(column) >= _FEWEST_CODED_ROWS and _repeats(column):
            columns[name] = _coded(chunk, name)
    return replace(chunk, frame=pl.DataFrame(columns), notes=()), converted


def _repeats(column: pl.Series) -> bool:
    sample = column[:: len(column) // _FEWEST_CODED_ROWS].to_list()
    return len(set(sample)) < 0.9 * len(sample)


def _coded(chunk: Table, name: str) -> pl.Series:
    distinct = find_distinct(chunk, name)
    levels = pl.Enum(distinct.values.unique(maintain_order=True))
    return distinct.values.cast(levels).gather(distinct.codes).alias(name)
