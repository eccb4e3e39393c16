"""Decide what each column of a table is, and learn its encoding."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from logitkit.arrays import Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.kernels.threads import in_parallel
from logitkit.tables import guessing
from logitkit.tables.cells import find_distinct
from logitkit.tables.dates import DateColumn
from logitkit.tables.decisions import (
    CONSTANT,
    EMPTY,
    IDENTIFIER,
    PAIRS_REASON,
    Decision,
    as_levels,
    decide,
)
from logitkit.tables.design import Design
from logitkit.tables.encoder import ColumnKind, TableEncoder
from logitkit.tables.levels import LevelColumn
from logitkit.tables.numbers import (
    NumberColumn,
    Summary,
    describe_unreadable,
    read_plain,
    summarise,
)
from logitkit.tables.options import ColumnOptions, listed
from logitkit.tables.pairs import PairsColumn, fit_pairs
from logitkit.tables.table import Table, count_of, quote
from logitkit.tables.texts import TextColumn, fit_text_column

_SAMPLE_ROWS = 200
# Below this share of non-zero cells, a sparse matrix is both smaller and quicker to fit.
_SPARSE_BELOW = 0.2
_SPARSE_FROM_COLUMNS = 20


def fit_encoder(
    table: Table, options: ColumnOptions | None = None, reserved: Sequence[str] = ()
) -> tuple[TableEncoder, Design]:
    """Learn the encoding of every column but the `reserved` ones, and encode the table."""
    options = options or ColumnOptions()
    if table.row_count == 0:
        raise InputError(f"{table.name} has no rows to learn from.")
    declared, wanted = resolve(table, options, reserved)
    decisions, names, values = decide_columns(table, declared, wanted)
    readings = {name: each.reading for name, each in decisions.items() if each.reading}

    def as_identifier(name: str, at: int, share: float | None) -> Decision | None:
        if not guessing.is_whole(values[at]):
            return None
        if share is None:
            return as_levels(name, find_distinct(table, name), wanted=False)
        differ = len(np.unique(values[at])) >= share * table.row_count
        return Decision("ignored", IDENTIFIER) if differ else None

    columns = [blank_number(table, name, declared, decisions) for name in names]
    numbers = fit_numbers(columns, summarise(values), declared, wanted, decisions, as_identifier)
    blocks: dict[str, tuple[PairsColumn | TextColumn, Sparse]] = {}
    for name in block_columns(table, options, declared, decisions):
        is_text = decisions[name].kind == "text"
        blocks[name] = fit_text_column(table, name, options) if is_text else fit_pairs(table, name)
    encoder = build_encoder(
        table, declared, decisions, numbers, [each for each, _ in blocks.values()]
    )
    in_order: list[DateColumn | LevelColumn] = [*encoder.dates, *encoder.levels]
    slotted = [decisions[each.name].encoded for each in in_order]
    matrices = [(blocks[each.name][1], list[str]()) for each in encoder.blocks]
    design = encoder.assemble(values, numbers.chosen, list(filter(None, slotted)), matrices)
    slips = [
        f"{describe_unreadable(table, name, reading.unreadable)}; it counts as missing."
        for name, reading in readings.items()
        if reading.unreadable.any()
    ]
    return encoder, replace(design, notes=(*slips, *design.notes))


def decide_columns(
    table: Table, declared: dict[str, str | None], wanted: set[str]
) -> tuple[dict[str, Decision], list[str], Floats]:
    """Decisions on all but plain numbers; and the numeric columns, with a row of values each."""
    decisions = {
        name: Decision("ignored", "as asked") for name in declared if declared[name] == "ignored"
    }
    names, values = read_plain_columns(table, declared)
    plain = set(names)
    others = [name for name in declared if name not in decisions and name not in plain]
    found = in_parallel(lambda name: decide(table, name, declared[name], name in wanted), others)
    decisions |= zip(others, found, strict=True)
    readings = {name: each.reading for name, each in decisions.items() if each.reading}
    if readings:
        names += readings
        values = np.vstack([values, *(reading.values for reading in readings.values())])
    return decisions, names, values


def resolve(
    table: Table, options: ColumnOptions, reserved: Sequence[str]
) -> tuple[dict[str, str | None], set[str]]:
    """Each column's declared kind, in the table's order, and the columns asked for by name."""
    named: dict[str, str] = {}
    reserved = [table.find(name) for name in reserved]
    wanted = set()
    for option in ("features", "ignore", "text", "categorical", "numeric"):
        for name in map(table.find, listed(getattr(options, option))):
            if name in reserved and option != "ignore":
                raise InputError(
                    f"Column {quote(name)} is the target, weight, offset or group, so it cannot "
                    f"also be a feature. Take it out of --{option}."
                )
            earlier = named.get(name, option)
            if earlier != option and (earlier != "features" or option == "ignore"):
                raise InputError(
                    f"Column {quote(name)} is in both --{earlier} and --{option}. Choose one."
                )
            gives_kind = option not in ("features", "ignore")
            if gives_kind and options.features is not None and name not in named:
                raise InputError(
                    f"Column {quote(name)} is in --{option}; add it to --features too."
                )
            named[name] = option
            wanted.add(name)
    kinds = {"features": None, "ignore": "ignored"}
    unnamed = "features" if options.features is None else "ignore"
    chosen = {name: named.get(name, unnamed) for name in table.columns if name not in reserved}
    return {name: kinds.get(option, option) for name, option in chosen.items()}, wanted


def read_plain_columns(table: Table, declared: dict[str, str | None]) -> tuple[list[str], Floats]:
    """The columns that hold only plain numbers and missing markers, and their values."""
    names = [name for name in declared if declared[name] in (None, "numeric")]
    cells = [column for column in map(table.frame.get_column, names) if column.dtype != pl.Boolean]
    if table.row_count > 10 * _SAMPLE_ROWS:
        step = table.row_count // _SAMPLE_ROWS
        likely = read_plain([column.gather_every(step) for column in cells], table.decimal)[1]
        cells = list(compress(cells, likely))
    values, plain = read_plain(cells, table.decimal)
    values = values.reshape(len(cells), table.row_count)
    # Text that is all markers, such as "none" and "unknown", is levels.
    for at in np.flatnonzero(plain & np.isnan(values[:, 0])):
        plain[at] = not np.isnan(values[at]).all()
    names = [column.name for column in compress(cells, plain)]
    return names, values if plain.all() else values[plain]


def blank_number(
    table: Table, name: str, declared: dict[str, str | None], decisions: dict[str, Decision]
) -> NumberColumn:
    """A column that knows how its cells are written, but not yet their figures."""
    reading = decisions[name].reading if name in decisions else None
    decimal, unit = (reading.decimal, reading.unit) if reading else (table.decimal, "")
    return NumberColumn(name, 0.0, 1.0, False, decimal, unit, lenient=declared[name] == "numeric")


class Numbers(NamedTuple):
    columns: tuple[NumberColumn, ...]
    chosen: Integers
    """Their positions among the columns that were summarised."""
    mostly_zero: bool


def fit_numbers(
    blanks: list[NumberColumn],
    summary: Summary,
    declared: dict[str, str | None],
    wanted: set[str],
    decisions: dict[str, Decision],
    as_identifier: Callable[[str, int, float | None], Decision | None],
) -> Numbers:
    """The useful numeric columns. Adds to `decisions` what becomes of each column.

    `as_identifier` looks closer at a suspect, given its name and position. If its numbers are
    whole, it is an identifier when the given share of them differ; with no share, it is levels.
    """
    rows, places = summary.rows, {blank.name: at for at, blank in enumerate(blanks)}
    columns, chosen = [], []
    for name in filter(places.__contains__, declared):
        at, other = places[name], None
        missing, span = rows - int(summary.present[at]), summary.highest[at] - summary.lowest[at]
        if missing == rows or (missing == 0 and span == 0):
            other = Decision("ignored", EMPTY if missing else CONSTANT)
        elif name not in wanted and guessing.is_identifier_name(name):
            other = as_identifier(name, at, None)
        elif name not in wanted and (share := guessing.identifying_share(name, rows, span)):
            other = as_identifier(name, at, share)
        if other is not None:
            decisions[name] = other
            continue
        scale = float(span and summary.deviation[at]) or 1.0
        column = replace(
            blanks[at], fill=float(summary.mean[at]), scale=scale, indicator=missing > 0
        )
        reason = f"numbers in {column.unit}" if column.unit else "numbers"
        gaps = f", with {count_of(missing, 'missing cell')}" if missing else ""
        decisions[name] = Decision("numeric", reason + gaps)
        columns.append(column)
        chosen.append(at)
    mostly_zero = summary.nonzero[chosen].sum() < _SPARSE_BELOW * rows * len(chosen)
    sparse = bool(mostly_zero) and len(chosen) >= _SPARSE_FROM_COLUMNS
    return Numbers(tuple(columns), np.array(chosen, dtype=np.int64), sparse)


def block_columns(
    table: Table,
    options: ColumnOptions,
    declared: dict[str, str | None],
    decisions: dict[str, Decision],
) -> list[str]:
    """The LIBSVM columns, and then the text columns."""
    texts = [name for name in declared if decisions[name].kind == "text"]
    if not texts and options.vocabulary is not None:
        raise InputError(
            f"{table.name} has no text column for --vocabulary to apply to. Name one with --text."
        )
    return [name for name in declared if decisions[name].reason == PAIRS_REASON] + texts


def build_encoder(
    table: Table,
    declared: dict[str, str | None],
    decisions: dict[str, Decision],
    numbers: Numbers,
    blocks: list[PairsColumn | TextColumn],
) -> TableEncoder:
    wordless = Decision("ignored", "text in which no word occurs in enough rows")
    decisions = decisions | {block.name: wordless for block in blocks if not block.term_count}
    columns = [decisions[name].column for name in declared]
    encoder = TableEncoder(
        tuple(ColumnKind(name, decisions[name].kind, decisions[name].reason) for name in declared),
        numbers.columns,
        tuple(column for column in columns if isinstance(column, DateColumn)),
        tuple(column for column in columns if isinstance(column, LevelColumn)),
        tuple(block for block in blocks if block.term_count),
        numbers.mostly_zero,
    )
    _check_not_empty(table, encoder)
    return encoder


def _check_not_empty(table: Table, encoder: TableEncoder) -> None:
    if encoder.inputs:
        return
    reasons = "; ".join(f"{quote(each.name)}: {each.reason}" for each in encoder.columns[:5])
    raise InputError(
        f"{table.name} has no column to learn from. "
        + (
            f"Left out were {reasons}. Name a column in --features to keep it."
            if reasons
            else "Check that its separator was found, or give --separator."
        )
    )
