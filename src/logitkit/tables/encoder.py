"""The fitted encoding of a whole table. It applies what was decided and guesses nothing again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logitkit.arrays import Array, Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.kernels.threads import in_parallel
from logitkit.tables.cells import find_distinct
from logitkit.tables.date_spelling import read_days
from logitkit.tables.dates import DateColumn
from logitkit.tables.design import Design, Slot, flag, join_slots, side_by_side, to_dense, to_sparse
from logitkit.tables.layout import positional_names
from logitkit.tables.levels import LevelColumn
from logitkit.tables.numbers import NumberColumn, describe_filling, read_numbers
from logitkit.tables.pairs import PairsColumn
from logitkit.tables.records import from_json, reporting_damage, to_json
from logitkit.tables.table import Table, quote, quote_some
from logitkit.tables.texts import TextColumn

KINDS = ("numeric", "categorical", "text", "ignored")
# A column's slots, and notes on its cells.
Encoded = tuple[list[Slot], list[str]]


@dataclass(frozen=True)
class ColumnKind:
    name: str
    kind: str
    """One of `KINDS`. A date is numeric."""
    reason: str
    """A few words for the user, such as "3 levels" or "an identifier"."""


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """Terms come in this order: numbers, their missing-cell indicators, dates, levels, blocks."""

    columns: tuple[ColumnKind, ...]
    """The training table's columns, but for the reserved ones."""
    numbers: tuple[NumberColumn, ...] = ()
    dates: tuple[DateColumn, ...] = ()
    levels: tuple[LevelColumn, ...] = ()
    blocks: tuple[PairsColumn | TextColumn, ...] = ()
    """Columns with so many terms that names are made only when asked for."""
    sparse_numbers: bool = False

    @property
    def inputs(self) -> list[str]:
        """The columns that `transform` needs."""
        return [column.name for column in self.columns if column.kind != "ignored"]

    @property
    def term_count(self) -> int:
        return len(self._named_terms) + sum(block.term_count for block in self.blocks)

    @cached_property
    def terms(self) -> list[str]:
        return self.terms_at(np.arange(self.term_count))

    def terms_at(self, positions: Sequence[int] | Integers) -> list[str]:
        wanted = np.asarray(positions, dtype=np.int64)
        names = np.empty(len(wanted), dtype=object)
        start = len(self._named_terms)
        names[wanted < start] = [self._named_terms[at][0] for at in wanted[wanted < start]]
        for block in self.blocks:
            inside = (wanted >= start) & (wanted < start + block.term_count)
            names[inside] = block.terms_at(wanted[inside] - start)
            start += block.term_count
        return list(names)

    @cached_property
    def term_columns(self) -> Integers:
        """For each term, the position in `columns` of the column that it comes from."""
        places = {column.name: at for at, column in enumerate(self.columns)}
        named = np.array([places[column] for _, column, _ in self._named_terms], dtype=np.int64)
        blocks = [np.full(block.term_count, places[block.name]) for block in self.blocks]
        return np.concatenate([named, *blocks])

    @cached_property
    def scales(self) -> Floats:
        """The standard deviation in training of each numeric term, and 1 for the others."""
        blocks = [
            block.scales if isinstance(block, PairsColumn) else np.ones(block.term_count)
            for block in self.blocks
        ]
        return np.concatenate([[scale for _, _, scale in self._named_terms], *blocks])

    @cached_property
    def _named_terms(self) -> list[tuple[str, str, float]]:
        """The name, column and scale of each term before the blocks."""
        terms = [(each.name, each.name, each.scale) for each in self.numbers]
        terms += [
            (f"{each.name}=(missing)", each.name, 1) for each in self.numbers if each.indicator
        ]
        for date in self.dates:
            trend, *others = date.terms
            terms += [(trend, date.name, date.scale), *((term, date.name, 1) for term in others)]
        return terms + [(term, each.name, 1) for each in self.levels for term in each.terms]

    def transform(self, table: Table) -> Design:
        """Columns are found by name; others in the table are passed over."""
        self.check_inputs(table)
        values = read_numbers(table, self.numbers, "Correct it, or empty the cell.")
        slotted = in_parallel(lambda column: _encode(table, column), self.dates + self.levels)
        blocks = [block.encode(table) for block in self.blocks]
        return self.assemble(values, np.arange(len(values)), slotted, blocks)

    def assemble(
        self,
        values: Floats,
        chosen: Integers,
        slotted: Sequence[Encoded],
        blocks: Sequence[tuple[Sparse, list[str]]],
    ) -> Design:
        """Put encoded columns together. The `chosen` rows of `values` are imputed in place."""
        slots, imputed = [], {}
        gaps = np.isnan(values.sum(axis=1))
        for at, column in zip(chosen, self.numbers, strict=True):
            if not (gaps[at] or column.indicator):
                continue
            missing = np.isnan(values[at])
            values[at, missing] = column.fill
            slots += [flag(missing)] * column.indicator
            if gaps[at]:
                imputed[column.name] = int(missing.sum())
        slots += [slot for column_slots, _ in slotted for slot in column_slots]
        dense, parts = None, []
        if self.numbers and self.sparse_numbers:
            parts.append(to_sparse(values, chosen))
        elif self.numbers:
            dense = to_dense(values, chosen)
        if slots:
            parts.append(join_slots(slots, values.shape[1]))
        parts += [matrix for matrix, _ in blocks]
        notes = [note for _, column_notes in (*slotted, *blocks) for note in column_notes]
        if imputed:
            notes.insert(0, describe_filling(imputed))
        return Design(dense, side_by_side(parts), tuple(notes))

    def check_inputs(self, table: Table) -> None:
        absent = [name for name in self.inputs if table.match(name) is None]
        if len(absent) == 1:
            table.find(absent[0])
        if absent:
            raise InputError(
                f"The model needs the columns {quote_some(absent)}, which {table.name} lacks. "
                f"Its columns are {quote_some(table.columns)}."
            )
        # Without a header, leaving out the target would shift every later column by one.
        names = [column.name for column in self.columns]
        unnamed = table.columns == positional_names(len(table.columns))
        shifted = names[-1] == f"column{len(table.columns) + 1}" != f"column{len(names)}"
        if unnamed and shifted:
            raise InputError(
                f"{table.name} has no header and fewer columns than the training table. "
                "Keep every column in its place, even if it is empty."
            )

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Everything that `from_state` needs: plain JSON, and arrays by name."""
        meta: dict[str, Any] = {
            part: [to_json(record) for record in getattr(self, part)] for part in _RECORDS
        }
        meta |= {"sparse_numbers": self.sparse_numbers, "blocks": []}
        arrays: dict[str, Array] = {}
        for at, block in enumerate(self.blocks):
            if isinstance(block, TextColumn):
                settings, own = block.encoder.state()
                meta["blocks"].append({"name": block.name, "kind": "text", "text": settings})
            else:
                own = {"indices": block.indices, "scales": block.scales}
                meta["blocks"].append({"name": block.name, "kind": "pairs"})
            arrays |= {f"block{at}.{name}": array for name, array in own.items()}
        return meta, arrays

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, Array]) -> "TableEncoder":
        with reporting_damage("columns"):
            parts: dict[str, Any] = {
                part: tuple(from_json(kind, saved) for saved in meta[part])
                for part, kind in _RECORDS.items()
            }
            blocks = tuple(_load_block(at, each, arrays) for at, each in enumerate(meta["blocks"]))
            encoder = cls(**parts, blocks=blocks, sparse_numbers=meta["sparse_numbers"] is True)
            encoder._check_consistency()
        return encoder

    def _check_consistency(self) -> None:
        encoded = [each.name for each in (*self.numbers, *self.dates, *self.levels, *self.blocks)]
        names = {column.name for column in self.columns}
        if not encoded or sorted(encoded) != sorted(self.inputs) or len(names) < len(self.columns):
            raise ValueError("they do not match their encoders")
        if any(column.kind not in KINDS for column in self.columns):
            raise ValueError("a kind is not known")
        if any(column.decimal not in (None, ".", ",") for column in self.numbers):
            raise ValueError("a decimal mark is not known")
        if not (self.scales > 0).all():
            raise ValueError("a scale is not positive")


_RECORDS: dict[str, type[Any]] = {
    "columns": ColumnKind,
    "numbers": NumberColumn,
    "dates": DateColumn,
    "levels": LevelColumn,
}


def _encode(table: Table, column: DateColumn | LevelColumn) -> Encoded:
    if isinstance(column, LevelColumn):
        return column.encode(find_distinct(table, column.name))
    return column.encode(read_days(table, column.name, column.day_first))


def _load_block(
    position: int, saved: Mapping[str, Any], arrays: Mapping[str, Array]
) -> PairsColumn | TextColumn:
    prefix = f"block{position}."
    own = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    if saved["kind"] == "pairs":
        return PairsColumn(saved["name"], own["indices"], own["scales"])
    if saved["kind"] != "text":
        raise ValueError(f"the kind {quote(str(saved['kind']))} is not known")
    from logitkit.text.encoder import TextEncoder

    return TextColumn(saved["name"], TextEncoder.from_state(saved["text"], own))
