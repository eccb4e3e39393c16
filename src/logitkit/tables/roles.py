"""Columns that steer a fit without being features: weights, offsets and groups."""

import numpy as np

from logitkit.arrays import Array, Floats, Integers
from logitkit.errors import InputError
from logitkit.tables.cells import Distinct, find_distinct
from logitkit.tables.numbers import NumberColumn, read_numbers
from logitkit.tables.table import Table, quote


def read_offsets(table: Table, name: str) -> Floats:
    return _read_complete(table, name, "offset")


def read_weights(table: Table, name: str, may_all_be_zero: bool = False) -> Floats:
    weights = _read_complete(table, name, "weight")
    if (negative := weights < 0).any():
        raise InputError(
            f"{table.name_cell(name, int(negative.argmax()))}. A weight must be 0 or more."
        )
    if table.row_count and not weights.any() and not may_all_be_zero:
        raise InputError(f"Every weight in column {quote(name)} of {table.name} is 0.")
    return weights


def read_groups(table: Table, name: str) -> Integers:
    """Codes from 0, in the groups' sorted order."""
    distinct = _find_groups(table, name)
    positions = {key: at for at, key in enumerate(distinct.tally()["key"])}
    return distinct.look_up(positions, default=-1)[distinct.codes]


def hash_groups(table: Table, name: str, seed: int, lenient: bool = False) -> Array:
    """A 64-bit number for each row's group, which is the same in every chunk of a table."""
    distinct = find_distinct(table, name) if lenient else _find_groups(table, name)
    return distinct.keys.hash(seed % 2**64).to_numpy()[distinct.codes]


def _find_groups(table: Table, name: str) -> Distinct:
    distinct = find_distinct(table, name)
    if (missing := (distinct.keys == "").to_numpy()[distinct.codes]).any():
        raise InputError(
            f"{table.name_cell(name, int(missing.argmax()))}. Every row needs a group."
        )
    return distinct


def _read_complete(table: Table, name: str, role: str) -> Floats:
    cure = f"Every row needs a number as its {role}."
    column = NumberColumn(name, fill=0.0, scale=1.0, indicator=False)
    values: Floats = read_numbers(table, [column], cure)[0]
    if (missing := np.isnan(values)).any():
        raise InputError(f"{table.name_cell(name, int(missing.argmax()))}. {cure}")
    return values
