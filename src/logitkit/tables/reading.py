"""Read a table from wherever the user has it."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from logitkit.errors import InputError
from logitkit.tables.delimited import read_delimited
from logitkit.tables.files import Part, list_files, load_bytes, name_file, to_utf8
from logitkit.tables.frames import from_memory, read_json, read_parquet
from logitkit.tables.libsvm import looks_like_libsvm, read_libsvm
from logitkit.tables.limits import MOST_CELL_BYTES, oversized_cell
from logitkit.tables.options import ReadOptions
from logitkit.tables.spelling import detect_decimal
from logitkit.tables.table import Table, quote, quote_some

_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_OPTIONS_OF = {
    "csv": {"separator", "encoding", "header", "skip_rows", "format"},
    "excel": {"sheet", "header", "skip_rows", "format"},
    "parquet": {"format"},
    "jsonl": {"encoding", "format"},
    "json": {"encoding", "format"},
    "libsvm": {"encoding", "format"},
    "in-memory": set(),
}
_OPTIONS_OF_ALL = {"decimal", "day_first"}


def read_table(
    source: Any, options: ReadOptions | None = None, expected: Sequence[str] = ()
) -> Table:
    """Read a path, a list of paths, a folder of parts, "-" for standard input, a pandas, polars
    or Arrow table, a dictionary of columns, one row as a dictionary, or a list of such rows.

    `expected` names columns that should be there. It helps to find the header row and the sheet.
    """
    options = options or ReadOptions()
    if isinstance(source, Table):
        return source
    paths = source if isinstance(source, list | tuple) else [source]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        files = [file for path in paths for file in list_files(path)]
        table = _read_files(files, options, expected)
        if len(files) > 1 and len(paths) == 1:
            table = replace(table, name=os.fspath(paths[0]))
    else:
        _check_options(options, "in-memory", "the table")
        table = from_memory(source)
        _check_cell_sizes(table)
    decimal = options.decimal or (detect_decimal(table.frame) if table.typed else table.decimal)
    return replace(table, decimal=decimal, day_first=options.day_first)


def _read_files(files: list[Part], options: ReadOptions, expected: Sequence[str]) -> Table:
    tables: list[Table] = []
    for file, partition in files:
        data = load_bytes(file)
        if not data or data.isspace():
            continue
        table = _read_file(data, name_file(file), options, expected)
        if len(files) > 1:
            expected = table.columns  # These find the header of the next part.
        cells = [
            pl.lit(cell, pl.String).alias(name)
            for name, cell in partition.items()
            if table.match(name) is None
        ]
        tables.append(replace(table, frame=table.frame.with_columns(cells)) if cells else table)
    if not tables:
        raise InputError(f"{name_file(files[0].path)} is empty.")
    return tables[0] if len(tables) == 1 else _join(tables)


def _read_file(data: bytes, name: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    notes: tuple[str, ...] = ()
    signed = (format for start, format in _SIGNATURES.items() if data.startswith(start))
    format = options.format or next(signed, None)
    if format not in ("parquet", "excel"):
        data, notes = to_utf8(data, options.encoding, name)
        format = format or _text_format(data)
    _check_options(options, format, name)
    if format == "csv":
        table = read_delimited(data, name, options, expected)
    elif format == "libsvm":
        table = read_libsvm(data, name)
    elif format == "excel":
        from logitkit.tables.workbook import read_workbook

        table = read_workbook(data, name, options, expected)
    elif format == "parquet":
        table = read_parquet(data, name)
    else:
        table = read_json(data, name, lines=format == "jsonl")
    if len(data) > MOST_CELL_BYTES or format in ("parquet", "excel"):
        _check_cell_sizes(table)
    return replace(table, notes=(*notes, *table.notes))


def _text_format(data: bytes) -> str:
    if re.match(rb'\s*\{\s*["}]', data):
        return "jsonl"
    if re.match(rb"\s*\[\s*\{", data):
        return "json"
    return "libsvm" if looks_like_libsvm(data) else "csv"


def _check_options(options: ReadOptions, format: str, name: str) -> None:
    for field in fields(options):
        applies = field.name in _OPTIONS_OF[format] | _OPTIONS_OF_ALL
        if not applies and getattr(options, field.name) is not None:
            option = "--" + field.name.replace("_", "-")
            raise InputError(f"{option} does not apply to {name} ({format} data). Leave it out.")


def _check_cell_sizes(table: Table) -> None:
    for column in table.frame.iter_columns():
        if column.dtype == pl.String and column.estimated_size() > MOST_CELL_BYTES:
            oversized = (column.str.len_bytes() > MOST_CELL_BYTES).arg_true()
            if len(oversized):
                raise oversized_cell(f"column {quote(column.name)}, {table.name_row(oversized[0])}")


def _join(tables: list[Table]) -> Table:
    """The parts of one table. Their columns may come in any order."""
    first = tables[0]
    frames = []
    for table in tables:
        own = [table.match(name) for name in first.columns]
        lacking = [name for name, found in zip(first.columns, own, strict=True) if found is None]
        if odd := lacking or sorted(set(table.columns) - set(own)):
            raise InputError(
                f"{table.name} and {first.name} are not parts of one table: only one of them has "
                f"{quote_some(odd)}. Give only files with the same columns."
            )
        frames.append(table.frame[[name for name in own if name is not None]])
        frames[-1].columns = first.columns
    marks = {table.decimal for table in tables} - {None}
    starts = accumulate((table.row_count for table in tables), initial=0)
    try:
        frame = pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{first.name} and the other parts give a column different types ({error}). "
            "Save them all in one format."
        ) from None
    return Table(
        frame,
        f"{first.name} and the other parts",
        np.concatenate([table.row_numbers for table in tables]),
        parts=tuple((table.name, start) for table, start in zip(tables, starts, strict=False)),
        notes=tuple(note for table in tables for note in table.notes)[:10],
        decimal=marks.pop() if len(marks) == 1 else None,
        typed=all(table.typed for table in tables),
    )
