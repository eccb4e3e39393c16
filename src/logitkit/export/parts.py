"""A model taken apart by column, which is how every export reads it."""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats
from logitkit.errors import InputError
from logitkit.tables.levels import LevelColumn
from logitkit.tables.numbers import NumberColumn
from logitkit.tables.table import quote, quote_some
from logitkit.tables.texts import TextColumn
from logitkit.workflow.model import Model


@dataclass(frozen=True, eq=False)
class NumberPart:
    column: NumberColumn
    slopes: Floats
    """One for each class."""
    if_missing: Floats
    """What a missing cell adds to each class's score, besides its filled value."""
    may_be_missing: bool = True


@dataclass(frozen=True, eq=False)
class LevelPart:
    column: LevelColumn
    effects: Floats
    """Terms by classes."""


@dataclass(frozen=True, eq=False)
class Parts:
    """Every class has a score. Of two classes, the first scores 0."""

    classes: tuple[str, ...]
    intercepts: Floats
    numbers: list[NumberPart]
    """With the offset, which is a number whose slope is 1."""
    levels: list[LevelPart]
    threshold: float | None


def take_apart(model: Model, target: str) -> Parts:
    """`target` names the format in messages."""
    _check_exportable(model, target)
    encoder, weights = model.schema.encoder, np.vstack([model.intercepts, model.slopes.T])
    if weights.shape[1] == 1:
        weights = np.column_stack([np.zeros(len(weights)), weights])
    zeros = np.zeros(weights.shape[1])

    numbers, levels, start = [], [], 1 + len(encoder.numbers)
    for column, slopes in zip(encoder.numbers, weights[1:], strict=False):
        numbers.append(NumberPart(column, slopes, weights[start] if column.indicator else zeros))
        start += column.indicator
    for each in encoder.levels:
        levels.append(LevelPart(each, weights[start : start + each.term_count]))
        start += each.term_count
    if model.schema.offset is not None:
        offset = NumberColumn(model.schema.offset, fill=0.0, scale=1.0, indicator=False)
        numbers.append(NumberPart(offset, np.array([0.0, 1.0]), zeros, may_be_missing=False))
    return Parts(model.schema.labels.names, weights[0], numbers, levels, model.threshold)


def _check_exportable(model: Model, target: str) -> None:
    if not isinstance(model, Model):
        raise InputError(
            f"Export needs a model from logitkit.fit or logitkit.load, not {type(model).__name__}."
        )
    encoder = model.schema.encoder
    for block in encoder.blocks:
        if not isinstance(block, TextColumn):
            raise InputError(
                f"The LIBSVM column {quote(block.name)} cannot be exported to {target}. "
                "Fit on a table with one column for each feature."
            )
    kinds = {"text": encoder.blocks, "dates": encoder.dates}
    found = [
        f"{kind} in {quote_some((column.name for column in columns), 20)}"
        for kind, columns in kinds.items()
        if columns
    ]
    if found:
        raise InputError(
            f"The model reads {' and '.join(found)}, which cannot be exported exactly to {target}. "
            "Fit again with --ignore or --categorical for each, or with numbers in its place."
        )
