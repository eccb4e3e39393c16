"""Decide the kind of one column that is not plain numbers, and encode it."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logitkit.errors import InputError
from logitkit.tables import guessing
from logitkit.tables.cells import (
    Distinct,
    SpellingCounts,
    find_distinct,
    holds_single_values,
    text_cells,
)
from logitkit.tables.date_spelling import (
    DateReading,
    check_dates,
    is_date_type,
    read_dates,
    typed_dates,
)
from logitkit.tables.dates import DateColumn, DateFigures, fit_dates
from logitkit.tables.encoder import Encoded
from logitkit.tables.levels import LevelColumn, fit_levels
from logitkit.tables.libsvm import PAIRS
from logitkit.tables.numbers import check_reading, decimal_of, spell_out
from logitkit.tables.spelling import Reading
from logitkit.tables.table import Table, count_of, quote

EMPTY = "every cell is empty"
CONSTANT = "the same in every row"
IDENTIFIER = "an identifier"
PAIRS_REASON = "index:value pairs"
NUMBER_CURE = (
    "Correct it; or give --numeric to count such cells as missing, "
    "or --categorical or --ignore, with the column's name."
)


@dataclass(frozen=True, eq=False)
class Decision:
    kind: str
    reason: str
    reading: Reading | None = None
    """For numbers, which are fitted later with the plain ones."""
    column: DateColumn | LevelColumn | None = None
    encoded: Encoded | None = None
    is_dated: bool = False
    """Whether the cells were read as dates."""
    words: float | None = None
    """The words in a cell, if the kind was judged by counting the column's levels."""


def decide(table: Table, name: str, declared: str | None, wanted: bool) -> Decision:
    """`declared` is the kind that the user gave; a `wanted` column is never an identifier."""
    cells = table.column(name)
    if declared == "text":
        return Decision("text", "as asked")
    if declared == "categorical":
        return as_levels(name, find_distinct(table, name), wanted=True)
    if is_date_type(cells.dtype):
        return _as_dates(name, typed_dates(cells, table.day_first))
    if declared == "numeric":
        reading = spell_out(find_distinct(table, name), decimal_of(cells, table.decimal))
        check_reading(table, name, reading, cure=None)
        if reading.unreadable.any() and np.isnan(reading.values).all():
            raise InputError(f"Column {quote(name)} holds no numbers. Take it out of --numeric.")
        return Decision("numeric", "as asked", reading)
    if cells.dtype == PAIRS:
        return Decision("numeric", PAIRS_REASON)
    if not holds_single_values(cells.dtype) and not wanted:
        return Decision("ignored", f"holds {cells.dtype.base_type()} values")
    if cells.dtype in (pl.Categorical, pl.Enum, pl.Boolean):
        return as_levels(name, find_distinct(table, name), wanted)
    return _guess(table, name, wanted)


def _guess(table: Table, name: str, wanted: bool) -> Decision:
    sample = guessing.spread_sample(text_cells(table, name))
    words = guessing.words_per_cell(sample)
    if guessing.is_prose(words) and sample.n_unique() > 1:
        return Decision("text", f"about {words:.0f} words a cell" if words < 50 else "long text")
    distinct = find_distinct(table, name)
    has_digits = sample.str.contains(r"\d").any()
    if has_digits and guessing.could_be_dates(sample):
        dates = read_dates(distinct, table.day_first)
        if guessing.readable_share(dates.days, dates.unreadable) >= guessing.CLEAR_MAJORITY:
            check_dates(table, name, dates)
            return _as_dates(name, dates)
    if has_digits and guessing.could_be_numbers(sample, table.decimal):
        reading = spell_out(distinct, table.decimal)
        if _holds_numbers(name, reading):
            check_reading(table, name, reading, NUMBER_CURE)
            return Decision("numeric", "numbers", reading)
    return as_levels(name, distinct, wanted, words)


def _holds_numbers(name: str, reading: Reading) -> bool:
    if not reading.unreadable.any():
        return not np.isnan(reading.values).all()
    if guessing.is_identifier_name(name):
        return False
    # One slip in a short column is still a slip.
    clear = guessing.readable_share(reading.values, reading.unreadable) >= guessing.CLEAR_MAJORITY
    varied = len(np.unique(reading.values)) > guessing.FEW_VALUES + 1
    return bool((clear and varied) or (reading.unreadable.sum() == 1 and len(reading.values) >= 5))


def _as_dates(name: str, reading: DateReading) -> Decision:
    decision = judge_dates(name, DateFigures.of(reading.days), reading.day_first)
    if not isinstance(decision.column, DateColumn):
        return decision
    return replace(decision, encoded=decision.column.encode(reading.days))


def judge_dates(name: str, figures: DateFigures, day_first: bool | None) -> Decision:
    days = figures.days
    if days.present[0] == 0:
        return Decision("ignored", EMPTY, is_dated=True)
    if days.present[0] == days.rows and days.lowest[0] == days.highest[0]:
        return Decision("ignored", CONSTANT, is_dated=True)
    column = fit_dates(name, figures, day_first)
    reason = "a date: " + ", ".join(["trend", *column.cycles])
    return Decision("numeric", reason, column=column, is_dated=True)


def as_levels(name: str, distinct: Distinct, wanted: bool, words: float = 1) -> Decision:
    decision = judge_levels(name, distinct, wanted, words)
    if not isinstance(decision.column, LevelColumn):
        return decision
    return replace(decision, encoded=decision.column.encode(distinct))


def judge_levels(name: str, found: SpellingCounts, wanted: bool, words: float = 1) -> Decision:
    # Spellings stand in for levels here, which spares sorting a million identifiers.
    spellings, rows = found.count_filled()
    if guessing.is_text(words, spellings, rows):
        return Decision("text", f"about {words:.0f} words a cell", words=words)
    if rows == 0:
        return Decision("ignored", EMPTY, words=words)
    if not wanted and spellings > 1 and guessing.levels_identify_rows(name, spellings, rows):
        return Decision("ignored", IDENTIFIER, words=words)
    tally = found.tally()
    if tally.height == 1:
        return Decision("ignored", CONSTANT, words=words)
    column = fit_levels(name, tally)
    reason = count_of(tally.height, "level")
    if column.pooled:
        reason += f", of which {len(column.pooled):,} rare ones are pooled"
    return Decision("categorical", reason, column=column, words=words)
