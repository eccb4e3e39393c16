"""The target column: from labels as they are written to class codes, and back."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from logitkit.arrays import Array, Integers
from logitkit.errors import InputError
from logitkit.tables.cells import Distinct, SpellingCounts, find_distinct, level_keys
from logitkit.tables.limits import MOST_CLASSES
from logitkit.tables.records import reporting_damage
from logitkit.tables.table import Table, count_of, quote, quote_some

Label = str | int | float | bool

UNLABELLED = -1
_UNSEEN = -2
# Fewer than for numbers: "none" and "unknown" are the names of real classes.
_NO_LABEL = frozenset({"", "?", ".", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_NUMBER = re.compile(r"-?[0-9]{1,18}([.,][0-9]+)?(e[-+]?[0-9]{1,2})?")


@dataclass(frozen=True)
class LabelEncoder:
    """Classes are in sorted order, except that of two the modelled one is always the last."""

    column: str
    classes: tuple[Label, ...]
    """In the target's own type; a text file's numbers and true/false become numbers and bools."""
    names: tuple[str, ...]
    """The classes as text, for output."""
    keys: tuple[str, ...]

    def transform(self, table: Table) -> Integers:
        """Each row's class code, or -1 where it has no label. An unknown label is refused."""
        return self._encode(table, find_distinct(table, self.column))

    def decode(self, codes: Integers) -> Array:
        texts = isinstance(self.classes[0], str)
        return np.array(self.classes, dtype=object if texts else None)[codes]

    def _encode(self, table: Table, distinct: Distinct) -> Integers:
        known = dict.fromkeys(_NO_LABEL, UNLABELLED) | {key: at for at, key in enumerate(self.keys)}
        positions = distinct.look_up(known, default=_UNSEEN)
        codes = positions[distinct.codes]
        if (unseen := codes == _UNSEEN).any():
            strange = distinct.values.filter((positions == _UNSEEN) & (distinct.counts > 0))
            labels = sorted({label.strip() for label in strange})
            raise InputError(
                f"Column {quote(self.column)} has labels that the model has never seen: "
                f"{quote_some(labels)} ({count_of(int(unseen.sum()), 'row')}, the first being "
                f"{table.name_row(int(unseen.argmax()))}). The model knows "
                f"{quote_some(self.names, 10)}. Correct or remove those rows."
            )
        return codes

    def state(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("classes", "names", "keys")}
        return {"column": self.column, **lists}

    @classmethod
    def from_state(cls, meta: Mapping[str, Any]) -> "LabelEncoder":
        with reporting_damage("classes"):
            column, classes, names, keys = (meta[key] for key in cls.__dataclass_fields__)
            if not all(isinstance(each, list) for each in (classes, names, keys)):
                raise ValueError("they are not lists")
            if not 2 <= len(classes) == len(names) == len(keys) == len(set(keys)):
                raise ValueError("they do not match their names")
            kinds = set(map(type, classes))
            if set(map(type, [column, *names, *keys])) != {str} or kinds not in _LABEL_TYPES:
                raise ValueError("one has the wrong type")
            return cls(column, tuple(classes), tuple(names), tuple(keys))


_LABEL_TYPES = ({str}, {int}, {float}, {bool})


def fit_labels(
    table: Table, target: str, positive: Label | None = None
) -> tuple[LabelEncoder, Integers]:
    """The classes of a target column, and each row's code: -1 where it has no label."""
    column = table.find(target)
    if table.row_count == 0:
        raise InputError(f"{table.name} has no rows to learn from.")
    distinct = find_distinct(table, column)
    encoder = learn_labels(table, column, distinct, positive)
    codes = encoder._encode(table, distinct)
    if codes[-1] != UNLABELLED and np.count_nonzero(codes == codes[-1]) == 1:
        refuse_totals(table, column)
    return encoder, codes


def learn_labels(
    table: Table, column: str, spellings: SpellingCounts, positive: Label | None
) -> LabelEncoder:
    """The classes among these spellings. `table` gives only its name and the column's type."""
    tally = spellings.tally()
    no_label = set(_NO_LABEL)
    # Beside other codes such as EU, NA is Namibia or North America.
    if tally["spelling"].str.contains("^(?:[A-MO-Z][A-Z]|N[B-NP-Z])$").sum() > 1:
        no_label.remove("na")
    # Beside "+", or as one of only two labels, "-" means negative.
    if "+" in tally["key"] or (~tally["key"].is_in(list(no_label))).sum() < 2:
        no_label.remove("-")
    tally = tally.filter(~pl.col("key").is_in(list(no_label)))
    _check_classes(table, column, tally)
    keys, names = tally["key"].to_list(), tally["spelling"].to_list()
    classes = _typed_classes(table, column, keys, names)
    order = list(range(len(keys)))
    if positive is not None:
        order.sort(key=_find_positive(column, positive, keys, names).__eq__)
    return LabelEncoder(
        column, *(tuple(each[at] for at in order) for each in (classes, names, keys))
    )


def refuse_totals(table: Table, column: str) -> None:
    """For a last row with a label of its own: it may add up the labels, and is then no class."""
    cells = table.frame[-1:, :3].row(0)
    if any(isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()) for cell in cells):
        raise InputError(
            f"{table.name_cell(column, table.row_count - 1)}, which looks like a row of totals. "
            "Delete that row."
        )


def _check_classes(table: Table, column: str, tally: pl.DataFrame) -> None:
    count, rows = tally.height, int(tally["count"].sum())
    subject = f"The target {quote(column)} of {table.name}"
    if count < 2:
        found = f"only one class, {quote(tally['spelling'][0])}" if count else "no labels"
        raise InputError(f"{subject} has {found}. A model needs rows of two classes or more.")
    numeric = tally["key"].str.contains(f"^{_NUMBER.pattern}$").mean() >= 0.9  # type: ignore[operator]
    fractional = tally["key"].str.contains("[.,]").any()
    if (
        numeric
        and count > 2
        and ((fractional and (count > 20 or 5 * count > rows)) or (count > 20 and 5 * count > rows))
    ):
        raise InputError(
            f"{subject} looks continuous: {count:,} different numbers in {rows:,} rows. Logistic "
            "regression predicts classes; cut it into a few, or choose another target."
        )
    if count > MOST_CLASSES or (count > 20 and 2 * count > rows):
        raise InputError(
            f"{subject} has {count:,} different labels in {rows:,} rows, too many to be classes "
            f"(the limit is {MOST_CLASSES:,}, and two rows a class). Choose another target."
        )


def _typed_classes(table: Table, column: str, keys: list[str], names: list[str]) -> list[Any]:
    dtype = table.column(column).dtype
    if set(keys) == {"false", "true"} and (dtype == pl.Boolean or not table.typed):
        return [key == "true" for key in keys]
    if dtype.is_numeric() or not table.typed:
        with suppress(ValueError):
            if not dtype.is_float() and all(re.fullmatch("-?[0-9]+", key) for key in keys):
                return [int(key) for key in keys]
            numbers = [float(key) for key in keys]
            if all(map(math.isfinite, numbers)) and len(set(numbers)) == len(keys):
                return numbers
    return names


def _find_positive(column: str, positive: Label, keys: list[str], names: list[str]) -> int:
    key = level_keys(pl.Series([str(positive)]))[0]
    if len(keys) > 2:
        raise InputError(
            f"--positive needs two classes, but {quote(column)} has {len(keys)}: "
            f"{quote_some(names)}. Leave it out."
        )
    if key not in keys:
        raise InputError(
            f"--positive {quote(str(positive))} is not a label of {quote(column)}. "
            f"Choose from {quote_some(names)}."
        )
    return keys.index(key)
