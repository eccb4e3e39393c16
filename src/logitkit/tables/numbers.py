"""Numeric columns. They are handled many at a time, because a table may have thousands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logitkit.arrays import Booleans, Floats
from logitkit.errors import InputError
from logitkit.kernels.threads import even_ranges, in_parallel
from logitkit.tables.cells import Distinct, find_distinct
from logitkit.tables.counted import Count, Counted
from logitkit.tables.spelling import Reading, is_missing, read_spelled
from logitkit.tables.table import Table, count_of

_BATCH_CELLS = 500_000
# Squares of larger numbers, summed over the rows, would overflow.
LARGEST = 1e150


@dataclass(frozen=True)
class NumberColumn:
    """One term in the column's own units, and one more that marks the missing cells."""

    name: str
    fill: float
    """What a missing cell becomes: the mean in training."""
    scale: float
    indicator: bool
    """Whether there is a term for "missing", as there is when training cells were missing."""
    decimal: str | None = None
    unit: str = ""
    lenient: bool = False
    """Whether a cell that is not a number counts as missing instead of being refused."""


def batches(column_count: int, row_count: int) -> list[slice]:
    """Runs of columns that are large enough to be worth a call and small enough for a cache."""
    parts = column_count * row_count // _BATCH_CELLS + 1
    return [slice(*ends) for ends in even_ranges(column_count, parts)] if column_count else []


def read_plain(columns: Sequence[pl.Series], decimal: str | None) -> tuple[Floats, Booleans]:
    """Read columns of plain numbers and missing markers, each into one row of the result.

    Also says which columns held nothing else. The others need `read_spelled`.
    """
    row_count = len(columns[0]) if columns else 0
    values = np.empty((len(columns), row_count))
    plain = np.ones(len(columns), dtype=bool)

    def read(batch: slice) -> None:
        texts = []
        for at, column in enumerate(columns[batch], batch.start):
            dtype = column.dtype
            if dtype == pl.String:
                texts.append(at)
            elif dtype.is_numeric() or dtype in (pl.Null, pl.Boolean):
                values[at] = column.cast(pl.Float64).to_numpy()
            elif dtype == pl.Duration:
                values[at] = column.dt.total_seconds(fractional=True).to_numpy()
            else:
                values[at], plain[at] = np.nan, False
        if texts:
            numbers, unread = _cast(pl.concat([columns[at] for at in texts]), decimal)
            values[texts] = numbers.reshape(len(texts), row_count)
            plain[texts] = ~unread.reshape(len(texts), row_count).any(axis=1)
        plain[batch] &= ~(np.abs(values[batch]) > LARGEST).any(axis=1)

    in_parallel(read, batches(len(columns), row_count))
    return values, plain


def _cast(cells: pl.Series, decimal: str | None) -> tuple[Floats, Booleans]:
    if decimal == ",":
        # A point may group thousands here, so it must not pass as a plain number.
        cells = cells.str.replace_many([",", "."], [".", "·"])
        cells = cells.set(cells.is_in(["·", "n·a·"]).fill_null(False), None)
    numbers = cells.cast(pl.Float64, strict=False)
    unread = np.zeros(len(cells), dtype=bool)
    if numbers.null_count() == cells.null_count():
        return numbers.to_numpy(), unread
    failed = (numbers.is_null() & cells.is_not_null()).to_numpy()
    rest = cells.filter(failed).str.strip_chars()
    padded = rest.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    values[failed] = padded.to_numpy()
    unread[failed] = padded.is_null().to_numpy()
    unread[unread] = ~is_missing(rest.filter(padded.is_null())).to_numpy()
    return values, unread


def decimal_of(cells: pl.Series, decimal: str | None) -> str | None:
    """Real numbers have a point when they are made text, however the table writes its own."""
    return "." if cells.dtype.is_numeric() else decimal


def spell_out(distinct: Distinct, decimal: str | None, unit: str | None = None) -> Reading:
    """Read each row of a column that is not plain."""
    reading = read_spelled(distinct.values, decimal, unit)
    huge = np.abs(reading.values) > LARGEST
    return replace(
        reading,
        values=np.where(huge, np.nan, reading.values)[distinct.codes],
        unreadable=(reading.unreadable | huge)[distinct.codes],
        ambiguous=reading.ambiguous[distinct.codes],
    )


def check_reading(table: Table, name: str, reading: Reading, cure: str | None) -> None:
    """Refuse cells that could be two numbers and, given a `cure`, cells that are none."""
    if reading.ambiguous.any():
        raise InputError(
            f"{table.name_cell(name, int(reading.ambiguous.argmax()))}, where the comma could mark "
            "decimals or thousands. Give --decimal ',' for decimals or --decimal '.' for thousands."
        )
    if cure is not None and reading.unreadable.any():
        raise InputError(f"{describe_unreadable(table, name, reading.unreadable)}. {cure}")


def describe_unreadable(table: Table, name: str, unreadable: Booleans) -> str:
    others = int(unreadable.sum()) - 1
    more = f" (as in {count_of(others, 'other row')})" if others else ""
    return f"{table.name_cell(name, int(unreadable.argmax()))}, which is not a usable number{more}"


def describe_filling(counts: dict[str, int]) -> str:
    """The note on missing cells, from their number in each column."""
    middle, total = " with the training mean, in ", sum(counts.values())
    return Counted(Count("Filled ", total, "missing number", middle, tuple(counts), ending="."))


def read_numbers(table: Table, columns: Sequence[NumberColumn], cure: str) -> Floats:
    """The cells of columns known to be numeric, one row of the result each; NaN is missing."""
    cells = [table.column(column.name) for column in columns]
    # A file that does not show its decimal mark is taken to be written as the training file was.
    learned = {column.decimal for column in columns} - {None}
    decimal = table.decimal or ("," if learned == {","} else None)
    values, plain = read_plain(cells, decimal)
    for at in np.flatnonzero(~plain).tolist():
        column = columns[at]
        mark = decimal_of(cells[at], table.decimal or column.decimal)
        reading = spell_out(find_distinct(table, column.name), mark, column.unit)
        check_reading(table, column.name, reading, None if column.lenient else cure)
        values[at] = reading.values
    return values.reshape(len(columns), table.row_count)


@dataclass(frozen=True, eq=False)
class Summary:
    """For each column, figures over the cells that are not missing."""

    present: Floats
    lowest: Floats
    highest: Floats
    mean: Floats
    deviation: Floats
    """The standard deviation once missing cells hold the mean."""
    nonzero: Floats
    rows: int

    def __add__(self, other: "Summary") -> "Summary":
        """The figures for two sets of rows together."""
        present, rows = self.present + other.present, self.rows + other.rows
        share, apart = other.present / np.maximum(present, 1), other.mean - self.mean
        variance = (self.rows / rows) * self.deviation**2 + (other.rows / rows) * other.deviation**2
        variance += self.present * share / rows * apart**2
        return Summary(
            present,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
            self.mean + share * apart,
            np.sqrt(variance),
            self.nonzero + other.nonzero,
            rows,
        )


def summarise(values: Floats) -> Summary:
    figures = np.empty((6, len(values)))

    def add(batch: slice) -> None:
        block = values[batch]
        missing = np.isnan(block)
        gaps = missing.any()
        present = (
            block.shape[1] - missing.sum(axis=1) if gaps else np.full(len(block), block.shape[1])
        )
        mean = (np.where(missing, 0, block) if gaps else block).sum(axis=1) / np.maximum(present, 1)
        centred = block - mean[:, None]
        if gaps:
            centred[missing] = 0
        deviation = np.sqrt(np.einsum("ij,ij->i", centred, centred) / block.shape[1])
        lowest, highest = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
        figures[:, batch] = present, lowest, highest, mean, deviation, (block != 0).sum(axis=1)

    in_parallel(add, batches(*values.shape))
    present, lowest, highest, mean, deviation, nonzero = figures
    return Summary(present, lowest, highest, mean, deviation, nonzero, values.shape[1])
