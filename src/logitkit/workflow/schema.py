"""How a table's columns become a model's inputs, the same way in fitting and ever after."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix
from logitkit.errors import InputError
from logitkit.tables.counted import Count, Counted
from logitkit.tables.design import Design
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.fitting import fit_encoder
from logitkit.tables.labels import LabelEncoder, fit_labels
from logitkit.tables.leaks import find_giveaways
from logitkit.tables.options import ColumnOptions, ReadOptions
from logitkit.tables.reading import read_table
from logitkit.tables.roles import read_offsets, read_weights
from logitkit.tables.table import Table, quote
from logitkit.workflow.messages import Messages
from logitkit.workflow.role_columns import find_role_columns

_NO_LABEL, NO_WEIGHT = "no label", "a weight of 0"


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
        self, data: Any, options: ReadOptions
    ) -> tuple[Table, MemoryDataset, Messages]:
        """The labelled rows of data to be scored, also encoded."""
        messages = Messages()
        table, rows = self.encode_labelled(self.read(data, options, messages), messages)
        if rows is None:
            raise no_usable_rows(table.name, messages)
        return table, rows, messages

    def encode_labelled(
        self, table: Table, messages: Messages
    ) -> tuple[Table, MemoryDataset | None]:
        """The rows that have a label and a weight, and the same encoded, if there are any."""
        weight = self.weight
        if table.row_count == 0:
            return table, None
        if weight is not None and table.match(weight) is None:
            messages.warnings.append(
                f"{table.name} has no weight column {quote(weight)}, so its rows count equally."
            )
            weight = None
        table, codes, weights = _usable_rows(table, self.labels.transform(table), weight, messages)
        if table.row_count == 0:
            return table, None
        matrix, class_count = self.matrix(table, messages), len(self.labels.names)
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
    names = find_roles(table, roles)
    labels, codes = fit_labels(table, roles.target, positive)
    row_count = table.row_count
    table, codes, weights = _usable_rows(table, codes, roles.weight, messages)
    if table.row_count == 0:
        raise no_usable_rows(table.name, messages)
    if table.row_count < row_count and not np.bincount(codes, minlength=len(labels.names)).all():
        labels, codes = fit_labels(table, roles.target, positive)  # A class had no weight.
    check_offset(roles, labels)
    encoder, design = fit_encoder(table, options, reserved=names)
    messages.warnings += find_giveaways(encoder, design, codes)
    schema = Schema(encoder, labels, roles.weight, roles.offset)
    matrix = _matrix(design, messages)
    dataset = MemoryDataset(matrix, codes, len(labels.names), weights, schema.offsets(table))
    return schema, dataset, table


def find_roles(table: Table, roles: Roles) -> list[str]:
    return list(find_role_columns(table, vars(roles)).values())


def check_offset(roles: Roles, labels: LabelEncoder) -> None:
    if roles.offset is not None and len(labels.names) > 2:
        raise InputError(
            f"--offset needs two classes, and {quote(labels.column)} has {len(labels.names)}: "
            "adding one number to every class's score changes nothing."
        )


def leave_out(table: Table, keep: Booleans, fault: str, messages: Messages) -> Table:
    if not keep.all():
        count, first = int((~keep).sum()), table.name_row(int(keep.argmin()))
        middle = f" with {fault}, the first being "
        messages.warnings.append(Counted(Count("Left out ", count, "row", middle, (), first, ".")))
    return table.filter(keep)


def no_usable_rows(name: str, messages: Messages) -> InputError:
    """The error for a table of which nothing is left, from the warnings about what was left out."""
    faults = [
        fault for fault in (_NO_LABEL, NO_WEIGHT) if f" with {fault}," in "".join(messages.warnings)
    ]
    lack = f"only rows with {' or '.join(faults)}" if faults else "no rows"
    return InputError(f"{name} has {lack}.")


def _matrix(design: Design, messages: Messages) -> Matrix:
    messages.notes += design.notes
    return Matrix(design.dense, design.sparse)


def _usable_rows(
    table: Table, codes: Integers, weight: str | None, messages: Messages
) -> tuple[Table, Integers, Floats | None]:
    """Leave out, and count, the rows with no label or no weight."""
    table, codes = leave_out(table, codes >= 0, _NO_LABEL, messages), codes[codes >= 0]
    if weight is None or table.row_count == 0:
        return table, codes, None
    weights = read_weights(table, weight, may_all_be_zero=True)
    keep = weights > 0
    return leave_out(table, keep, NO_WEIGHT, messages), codes[keep], weights[keep]
