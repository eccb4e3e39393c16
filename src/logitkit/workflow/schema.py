"""How a table's columns become a model's inputs, the same way in fitting and ever after."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix
from logitkit.errors import InputError
from logitkit.tables.design import Design
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.fitting import fit_encoder
from logitkit.tables.labels import LabelEncoder, fit_labels
from logitkit.tables.leaks import find_giveaways
from logitkit.tables.options import ColumnOptions, ReadOptions
from logitkit.tables.reading import read_table
from logitkit.tables.roles import read_offsets, read_weights
from logitkit.tables.table import Table, count_of, quote
from logitkit.workflow.messages import Messages


@dataclass(frozen=True)
class Roles:
    """The columns that take part in a fit without being features."""

    target: str
    weight: str | None = None
    offset: str | None = None
    group: str | None = None

    @property
    def names(self) -> list[str]:
        roles = (self.target, self.weight, self.offset, self.group)
        return [name for name in roles if name is not None]


@dataclass(frozen=True)
class Schema:
    encoder: TableEncoder
    labels: LabelEncoder
    weight: str | None
    offset: str | None

    def read(self, data: Any, options: ReadOptions, messages: Messages) -> Table:
        table = read_table(data, options, expected=self.encoder.inputs)
        messages.notes += table.notes
        return table

    def matrix(self, table: Table, messages: Messages) -> Matrix:
        return _matrix(self.encoder.transform(table), messages)

    def offsets(self, table: Table) -> Floats | None:
        return None if self.offset is None else read_offsets(table, self.offset)

    def read_labelled(
        self, data: Any, options: ReadOptions, messages: Messages, heading: str = ""
    ) -> tuple[Table, MemoryDataset]:
        """The labelled rows of data to be scored, also encoded. Messages begin with `heading`."""
        own = Messages()
        table, weight = self.read(data, options, own), self.weight
        if weight is not None and table.match(weight) is None:
            own.warnings.append(
                f"{table.name} has no weight column {quote(weight)}, so its rows count equally."
            )
            weight = None
        table, codes, weights = _usable_rows(table, self.labels.transform(table), weight, own)
        matrix, class_count = self.matrix(table, own), len(self.labels.names)
        messages.notes += [heading + note for note in own.notes]
        messages.warnings += [heading + warning for warning in own.warnings]
        return table, MemoryDataset(matrix, codes, class_count, weights, self.offsets(table))

    def state(self) -> dict[str, Any]:
        encoder, arrays = self.encoder.state()
        return {
            "labels": self.labels.state(),
            "weight": self.weight,
            "offset": self.offset,
            "encoder": encoder,
            "encoder_arrays": arrays,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Schema":
        if not all(isinstance(state[role], str | None) for role in ("weight", "offset")):
            raise TypeError("a column's name is not text")
        encoder = TableEncoder.from_state(state["encoder"], state["encoder_arrays"])
        labels = LabelEncoder.from_state(state["labels"])
        return cls(encoder, labels, state["weight"], state["offset"])


def fit_schema(
    table: Table, roles: Roles, positive: Any, options: ColumnOptions, messages: Messages
) -> tuple[Schema, MemoryDataset, Table]:
    """Learn a table's labels and columns. Returns them, the rows encoded, and those rows."""
    names = [table.find(name) for name in roles.names]
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"Column {quote(name)} can be only one of --target, --weight, --offset and --group."
            )
    labels, codes = fit_labels(table, roles.target, positive)
    row_count = table.row_count
    table, codes, weights = _usable_rows(table, codes, roles.weight, messages)
    if table.row_count < row_count and not np.bincount(codes, minlength=len(labels.names)).all():
        labels, codes = fit_labels(table, roles.target, positive)  # A class had no weight.
    if roles.offset is not None and len(labels.names) > 2:
        raise InputError(
            f"--offset needs two classes, and {quote(labels.column)} has {len(labels.names)}: "
            "adding one number to every class's score changes nothing."
        )
    encoder, design = fit_encoder(table, options, reserved=names)
    messages.warnings += find_giveaways(encoder, design, codes)
    schema = Schema(encoder, labels, roles.weight, roles.offset)
    matrix = _matrix(design, messages)
    dataset = MemoryDataset(matrix, codes, len(labels.names), weights, schema.offsets(table))
    return schema, dataset, table


def _matrix(design: Design, messages: Messages) -> Matrix:
    messages.notes += design.notes
    return Matrix(design.dense, design.sparse)


def _usable_rows(
    table: Table, codes: Integers, weight: str | None, messages: Messages
) -> tuple[Table, Integers, Floats | None]:
    """Leave out, and count, the rows with no label or no weight."""

    if table.row_count == 0:
        raise InputError(f"{table.name} has no rows.")

    def keep(rows: Booleans, fault: str) -> tuple[Table, Integers]:
        if not rows.any():
            raise InputError(f"{table.name} has only rows with {fault}.")
        if not rows.all():
            messages.warnings.append(
                f"Left out {count_of(int((~rows).sum()), 'row')} with {fault}, the first being "
                f"{table.name_row(int(rows.argmin()))}."
            )
        return table.filter(rows), codes[rows]

    table, codes = keep(codes >= 0, "no label")
    if weight is None:
        return table, codes, None
    weights = read_weights(table, weight)
    return *keep(weights > 0, "a weight of 0"), weights[weights > 0]
