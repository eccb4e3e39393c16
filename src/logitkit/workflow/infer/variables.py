"""The columns that explain the target, read with nothing filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.tables.cells import Distinct, find_distinct
from logitkit.tables.dates import DateColumn
from logitkit.tables.encoder import ColumnKind, TableEncoder
from logitkit.tables.fitting import fit_encoder
from logitkit.tables.levels import LevelColumn
from logitkit.tables.numbers import NumberColumn, read_numbers
from logitkit.tables.options import ColumnOptions
from logitkit.tables.pairs import PairsColumn
from logitkit.tables.table import Table, quote
from logitkit.workflow.infer.levels import missing_levels, order_levels


@dataclass(frozen=True, eq=False)
class Cells:
    numbers: Floats
    """(rows, numeric columns and then dates), with NaN for a missing cell."""
    codes: Sequence[Integers]
    """For each categorical column; 0 is the reference level, and -1 is no known level."""
    pairs: Sparse | None = None

    @property
    def complete(self) -> Booleans:
        complete: Booleans = ~np.isnan(self.numbers.sum(axis=1))
        for codes in self.codes:
            complete &= codes >= 0
        return complete

    def filter(self, keep: Booleans) -> "Cells":
        if keep.all():
            return self
        pairs = None if self.pairs is None else self.pairs[keep]
        return Cells(self.numbers[keep], [codes[keep] for codes in self.codes], pairs)


@dataclass(frozen=True, eq=False)
class Variables:
    columns: tuple[ColumnKind, ...]
    """In the table's order, with those that are left out."""
    numbers: tuple[NumberColumn, ...] = ()
    dates: tuple[DateColumn, ...] = ()
    levels: tuple[LevelColumn, ...] = ()
    pairs: PairsColumn | None = None

    @property
    def number_names(self) -> list[str]:
        return [each.name for each in self.numbers] + [each.name for each in self.dates]

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns if column.kind != "ignored"]

    def read(self, table: Table) -> Cells:
        if self.columns:
            TableEncoder(self.columns).check_inputs(table)
        codes = []
        for column in self.levels:
            distinct = find_distinct(table, column.name)
            codes.append(distinct.look_up(column.positions, default=-1)[distinct.codes])
        return Cells(self.read_numbers(table), codes, self.read_pairs(table))

    def read_numbers(self, table: Table) -> Floats:
        columns = [read_numbers(table, self.numbers, "Correct it, or empty the cell.")]
        for date in self.dates:
            trend = replace(date, cycles=(), indicator=True)
            encoder = TableEncoder((ColumnKind(date.name, "numeric", ""),), dates=(trend,))
            slots = encoder.transform(table).sparse
            assert slots is not None
            years, missing = slots.toarray().T
            columns.append(np.where(missing, np.nan, years)[None])
        return np.ascontiguousarray(np.concatenate(columns).T)

    def read_pairs(self, table: Table) -> Sparse | None:
        return None if self.pairs is None else self.pairs.encode(table)[0]


class VariableReader:
    """Says which rows lack a cell, and then learns the levels from the rows that are kept."""

    def __init__(self, table: Table, options: ColumnOptions, reserved: Sequence[str]) -> None:
        encoder, dense = TableEncoder(()), None
        if options.features is None or options.features:
            encoder, design = fit_encoder(table, options, reserved)
            dense = design.dense
        self.texts = [column.name for column in encoder.columns if column.kind == "text"]
        columns = tuple(
            ColumnKind(column.name, "ignored", "free text") if column.kind == "text" else column
            for column in encoder.columns
        )
        pairs = next((each for each in encoder.blocks if isinstance(each, PairsColumn)), None)
        self._variables = Variables(columns, encoder.numbers, encoder.dates, pairs=pairs)
        self.missing: dict[str, Booleans] = {}
        # The encoder's own matrix will do only if it has filled nothing in.
        if dense is None or encoder.dates or any(each.indicator for each in encoder.numbers):
            dense = self._variables.read_numbers(table)
            self.missing |= zip(self._variables.number_names, np.isnan(dense).T, strict=True)
        self._cells = Cells(dense, [], self._variables.read_pairs(table))
        self._distinct = {each.name: find_distinct(table, each.name) for each in encoder.levels}
        self.missing |= {name: missing_levels(each) for name, each in self._distinct.items()}

    def read(self, keep: Booleans, references: Mapping[str, str]) -> tuple[Variables, Cells]:
        for name in references.keys() - self._distinct.keys():
            raise InputError(
                f"--reference names {quote(name)}, which is not a categorical column of the "
                "model. If its numbers are codes, add it to --categorical."
            )
        levels, codes = [], []
        for name, whole in self._distinct.items():
            distinct = Distinct(whole.values, whole.codes[keep])
            levels.append(order_levels(name, distinct, references.get(name)))
            codes.append(distinct.look_up(levels[-1].positions, default=-1)[distinct.codes])
        cells = replace(self._cells.filter(keep), codes=codes)
        return replace(self._variables, levels=tuple(levels)), cells
