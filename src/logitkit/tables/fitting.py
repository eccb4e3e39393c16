"""Decide what each column of a table is, and learn its encoding."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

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
from logitkit.tables.numbers import NumberColumn, describe_unreadable, read_plain, summarise
from logitkit.tables.options import ColumnOptions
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
    declared, wanted = _resolve(table, options, {table.find(name) for name in reserved})
    decisions = {
        name: Decision("ignored", "as asked") for name in declared if declared[name] == "ignored"
    }
    candidates = [name for name in declared if declared[name] in (None, "numeric")]
    names, values = _read_plain_columns(table, candidates)
    plain = set(names)
    others = [name for name in declared if name not in decisions and name not in plain]
    found = in_parallel(lambda name: decide(table, name, declared[name], name in wanted), others)
    decisions |= zip(others, found, strict=True)

    readings = {name: each.reading for name, each in decisions.items() if each.reading}
    if readings:
        names += readings
        values = np.vstack([values, *(reading.values for reading in readings.values())])
    numbers, chosen, mostly_zero = _fit_numbers(table, names, values, declared, wanted, decisions)
    blocks = _fit_blocks(table, options, declared, decisions)

    ordered = [decisions[name] for name in declared]
    dates = [(each.column, each.encoded) for each in ordered if isinstance(each.column, DateColumn)]
    levels = [
        (each.column, each.encoded) for each in ordered if isinstance(each.column, LevelColumn)
    ]
    encoder = TableEncoder(
        tuple(ColumnKind(name, decisions[name].kind, decisions[name].reason) for name in declared),
        numbers,
        tuple(column for column, _ in dates),
        tuple(column for column, _ in levels),
        tuple(column for column, _ in blocks),
        mostly_zero,
    )
    _check_not_empty(table, encoder)
    slotted = [encoded for _, encoded in (*dates, *levels) if encoded]
    design = encoder.assemble(values, chosen, slotted, [(matrix, []) for _, matrix in blocks])
    slips = [
        f"{describe_unreadable(table, name, reading.unreadable)}; it counts as missing."
        for name, reading in readings.items()
        if reading.unreadable.any()
    ]
    return encoder, replace(design, notes=(*slips, *design.notes))


def _resolve(
    table: Table, options: ColumnOptions, reserved: set[str]
) -> tuple[dict[str, str | None], set[str]]:
    """Each column's declared kind, in the table's order, and the columns asked for by name."""
    named: dict[str, str] = {}
    wanted = set()
    for option in ("features", "ignore", "text", "categorical", "numeric"):
        given = getattr(options, option) or ()
        for name in map(table.find, [given] if isinstance(given, str) else given):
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


def _read_plain_columns(table: Table, names: list[str]) -> tuple[list[str], Floats]:
    """The columns that hold only plain numbers and missing markers, and their values."""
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


def _fit_numbers(
    table: Table,
    names: list[str],
    values: Floats,
    declared: dict[str, str | None],
    wanted: set[str],
    decisions: dict[str, Decision],
) -> tuple[tuple[NumberColumn, ...], Integers, bool]:
    """The useful numeric columns, their rows in `values`, and whether they are mostly zero.

    Adds to `decisions` what becomes of each column.
    """
    summary, rows = summarise(values), table.row_count
    places = {name: at for at, name in enumerate(names)}
    columns, chosen = [], []
    for name in filter(places.__contains__, declared):
        at = places[name]
        missing, span = rows - int(summary.present[at]), summary.highest[at] - summary.lowest[at]
        guessed = name not in wanted
        if missing == rows or (missing == 0 and span == 0):
            decisions[name] = Decision("ignored", EMPTY if missing else CONSTANT)
        elif guessed and guessing.is_identifier_name(name) and guessing.is_whole(values[at]):
            decisions[name] = as_levels(name, find_distinct(table, name), wanted=False)
        elif guessed and guessing.numbers_identify_rows(name, values[at], span):
            decisions[name] = Decision("ignored", IDENTIFIER)
        else:
            reading = decisions[name].reading if name in decisions else None
            column = NumberColumn(
                name,
                fill=float(summary.mean[at]),
                scale=float(span and summary.deviation[at]) or 1.0,
                indicator=missing > 0,
                decimal=reading.decimal if reading else table.decimal,
                unit=reading.unit if reading else "",
                lenient=declared[name] == "numeric",
            )
            reason = f"numbers in {column.unit}" if column.unit else "numbers"
            gaps = f", with {count_of(missing, 'missing cell')}" if missing else ""
            decisions[name] = Decision("numeric", reason + gaps)
            columns.append(column)
            chosen.append(at)
    mostly_zero = summary.nonzero[chosen].sum() < _SPARSE_BELOW * rows * len(chosen)
    sparse = bool(mostly_zero) and len(chosen) >= _SPARSE_FROM_COLUMNS
    return tuple(columns), np.array(chosen, dtype=np.int64), sparse


def _fit_blocks(
    table: Table,
    options: ColumnOptions,
    declared: dict[str, str | None],
    decisions: dict[str, Decision],
) -> list[tuple[PairsColumn | TextColumn, Sparse]]:
    """Fit the LIBSVM and text columns. Text with no usable word is changed to ignored."""
    blocks: list[tuple[PairsColumn | TextColumn, Sparse]] = []
    texts = [name for name in declared if decisions[name].kind == "text"]
    if not texts and (options.vocabulary is not None or options.text_settings is not None):
        raise InputError(
            f"{table.name} has no text column for --vocabulary or the other text settings to "
            "apply to. Name one with --text."
        )
    for name in declared:
        if decisions[name].reason == PAIRS_REASON:
            blocks.append(fit_pairs(table, name))
    for name in texts:
        try:
            column, matrix = fit_text_column(table, name, options)
        except InputError as error:
            raise InputError(f"Column {quote(name)} of {table.name}: {error}") from None
        if column.term_count:
            blocks.append((column, matrix))
        else:
            decisions[name] = Decision("ignored", "text in which no word occurs in enough rows")
    return blocks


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
