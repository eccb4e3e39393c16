"""Read a table from wherever the user has it."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from logitkit.errors import InputError
from logitkit.tables.delimited import read_delimited
from logitkit.tables.files import Part, Utf8Decoder, list_parts, load_bytes
from logitkit.tables.frames import from_memory, read_json, read_parquet
from logitkit.tables.libsvm import looks_like_libsvm, read_libsvm
from logitkit.tables.limits import MOST_CELL_BYTES, oversized_cell
from logitkit.tables.mixed import number_texts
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
    files = list_parts(source)
    if files is not None:
        table = _read_files(files, options, expected)
        if len(files) > 1:
            parts = table.parts or ((table.name, 0),)
            table = replace(table, name=files.name, parts=parts)
    else:
        check_options(options, "in-memory", "the table")
        table = from_memory(source)
        check_cell_sizes(table)
    return apply_options(table, options)


def apply_options(table: Table, options: ReadOptions) -> Table:
    decimal = options.decimal or (table.typed and detect_decimal(table.frame)) or table.decimal
    return replace(table, decimal=decimal, day_first=options.day_first)


def _read_files(files: list[Part], options: ReadOptions, expected: Sequence[str]) -> Table:
    tables: list[Table] = []
    for file in files:
        data = load_bytes(file)
        if not data or data.isspace():
            continue
        table = read_file(data, file.name, options, expected)
        if len(files) > 1:
            expected = table.columns  # These find the header of the next part.
        tables.append(with_partition(table, file.partition))
    if not tables:
        raise InputError(f"{files[0].name} is empty.")
    return tables[0] if len(tables) == 1 else _join(tables)


def with_partition(table: Table, partition: dict[str, str | None]) -> Table:
    cells = [
        pl.lit(cell, pl.String).alias(name)
        for name, cell in partition.items()
        if table.match(name) is None
    ]
    return replace(table, frame=table.frame.with_columns(cells)) if cells else table


def signed_format(data: bytes) -> str | None:
    return next((format for start, format in _SIGNATURES.items() if data.startswith(start)), None)


def read_file(data: bytes, name: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    notes: tuple[str, ...] = ()
    format = options.format or signed_format(data)
    if format not in ("parquet", "excel"):
        decoder = Utf8Decoder(options.encoding, name)
        (data,) = decoder.decode([data], is_whole=True)
        notes = decoder.notes
        format = format or text_format(data)
    check_options(options, format, name)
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
        check_cell_sizes(table)
    return replace(table, notes=(*notes, *table.notes))


def text_format(data: bytes) -> str:
    if re.match(rb'\s*\{\s*["}]', data):
        return "jsonl"
    if re.match(rb"\s*\[\s*\{", data):
        return "json"
    return "libsvm" if looks_like_libsvm(data) else "csv"


def check_options(options: ReadOptions, format: str, name: str) -> None:
    for field in fields(options):
        applies = field.name in _OPTIONS_OF[format] | _OPTIONS_OF_ALL
        if not applies and getattr(options, field.name) is not None:
            option = "--" + field.name.replace("_", "-")
            raise InputError(f"{option} does not apply to {name} ({format} data). Leave it out.")


def check_cell_sizes(table: Table) -> None:
    for column in table.frame.iter_columns():
        if column.dtype == pl.String and column.estimated_size() > MOST_CELL_BYTES:
            oversized = (column.str.len_bytes() > MOST_CELL_BYTES).arg_true()
            if len(oversized):
                raise oversized_cell(f"column {quote(column.name)}, {table.name_row(oversized[0])}")


def aligned(table: Table, first: Table) -> pl.DataFrame:
    """The cells of one part of a table, under the first part's names and in its order."""
    if table.columns == first.columns:
        return table.frame
    own = [table.match(name) for name in first.columns]
    lacking = [name for name, found in zip(first.columns, own, strict=True) if found is None]
    if odd := lacking or sorted(set(table.columns) - set(own)):
        raise InputError(
            f"{table.name} and {first.name} are not parts of one table: only one of them has "
            f"{quote_some(odd)}. Give only files with the same columns."
        )
    frame = table.frame[[name for name in own if name is not None]]
    frame.columns = first.columns
    return frame


def stack(frames: Sequence[pl.DataFrame], name: str) -> pl.DataFrame:
    texts = {column for frame in frames for column in frame.select(pl.col(pl.String)).columns}
    frames = [_numbers_to_text(frame, texts) for frame in frames]
    try:
        return pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{name} and the other parts give a column different types ({error}). "
            "Save them all in one format."
        ) from None


def _numbers_to_text(frame: pl.DataFrame, names: set[str]) -> pl.DataFrame:
    kinds = frame.schema
    mixed = [name for name in names & set(kinds) if kinds[name].is_numeric()]
    return frame.with_columns(number_texts(frame[name]) for name in mixed) if mixed else frame


def _join(tables: list[Table]) -> Table:
    """The parts of one table. Their columns may come in any order."""
    first = tables[0]
    frame = stack([aligned(table, first) for table in tables], first.name)
    marks = {table.decimal for table in tables} - {None}
    starts = accumulate((table.row_count for table in tables), initial=0)
    return Table(
        frame,
        first.name,
        np.concatenate([table.row_numbers for table in tables]),
        parts=tuple((table.name, start) for table, start in zip(tables, starts, strict=False)),
        notes=tuple(note for table in tables for note in table.notes)[:10],
        decimal=marks.pop() if len(marks) == 1 else None,
        typed=all(table.typed for table in tables),
    )
