"""Tables that are already in memory, and files that carry their own types."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitkit.data.collections import is_dask_frame
from logitkit.errors import InputError
from logitkit.tables.layout import name_columns
from logitkit.tables.limits import MOST_CELLS_A_BYTE, check_cell_count, check_column_count
from logitkit.tables.mixed import cell_text, with_numbers
from logitkit.tables.table import Table, number_rows, quote, quote_some


def from_memory(source: Any) -> Table:
    """Rows are numbered from 0, as Python counts them."""
    try:
        frame = _to_polars(source)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise InputError(f"The data cannot be used as a table: {_first_line(error)}") from None
    return _tidy(frame, "the table", first_row=0)


def read_parquet(data: bytes, name: str) -> Table:
    with _reading_parquet(name):
        lazy = pl.scan_parquet(io.BytesIO(data))
        check_cell_count(lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()), name)
        frame = lazy.collect()
    return _tidy(frame, name, first_row=1)


def read_parquet_rows(path: Path, name: str, start: int, count: int) -> Table:
    with _reading_parquet(name):
        frame = _scan_parquet(path).slice(start, count).collect()
    return _tidy(frame, name, first_row=start + 1)


def measure_parquet(path: Path, name: str) -> tuple[int, float]:
    """The number of rows, and about how many bytes each takes with its numbers as floats."""
    with _reading_parquet(name):
        lazy = _scan_parquet(path)
        rows, head = lazy.select(pl.len()).collect().item(), lazy.head(100).collect()
    if rows * head.width > MOST_CELLS_A_BYTE * path.stat().st_size:
        check_cell_count(rows, head.width, name)
    return rows, max(head.estimated_size() / max(head.height, 1), 8 * head.width, 1)


def _scan_parquet(path: Path) -> pl.LazyFrame:
    # A whole path, so that it cannot be taken for a URL.
    return pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)


@contextmanager
def _reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"{name} cannot be read as Parquet ({_first_line(error)}). Copy or save it again."
        ) from None


def read_json(data: bytes, name: str, lines: bool, before: int = 0) -> Table:
    """JSON Lines that `before` other lines precede, or one array of records."""
    read = pl.read_ndjson if lines else pl.read_json
    records = cache(partial(_parse_records, data, name, lines, before))
    try:
        frame = read(io.BytesIO(data), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Python's parser takes the NaN that Python writes, and says where a fault is.
        frame = _to_polars(records())
    else:
        frame = frame.with_columns(_keep_numbers(column, records) for column in frame)
    return _tidy(frame, name, first_row=before + 1)


def _keep_numbers(column: pl.Series, records: Callable[[], list[Any]]) -> pl.Series:
    """Polars makes text of the numbers in a mixed field. Only `records` tell which they were."""

    def cells() -> list[Any]:
        return [row.get(column.name) if isinstance(row, dict) else None for row in records()]

    if column.dtype == pl.Struct and column.struct.fields:
        fields = [_keep_numbers(field, cells) for field in column.struct.unnest()]
        return pl.DataFrame(fields).to_struct(column.name)
    if column.dtype != pl.String or not column.str.contains(r"^-?\d+\.\d+(e.\d*)?$").any():
        return column
    numbers = [cell if isinstance(cell, float) else None for cell in cells()]
    return with_numbers(column, pl.Series(numbers, dtype=pl.Float64))


def _parse_records(data: bytes, name: str, lines: bool, before: int) -> list[Any]:
    records = []
    for number, text in enumerate(data.splitlines() if lines else [data], before + 1):
        if not text.strip():
            continue
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise InputError(
                f"Line {line} of {name} is not valid JSON. Correct it, or give --format."
            ) from None
        found = parsed if isinstance(parsed, list) and not lines else [parsed]
        if not all(isinstance(record, dict) for record in found):
            raise InputError(f"Line {number} of {name} must hold each row as one JSON object.")
        records += found
    return records


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]


def _to_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if is_dask_frame(source):
        return _to_polars(source.compute())
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        keys = dict.fromkeys(key for row in source for key in row)
        return _to_polars({key: [row.get(key) for row in source] for key in keys})
    if type(source).__module__.partition(".")[0] == "pandas" and hasattr(source, "columns"):
        names = name_columns([str(name) for name in source.columns])[0]
        cells = (column for _, column in source.items())
        return pl.DataFrame([_to_series(*pair) for pair in zip(names, cells, strict=True)])
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        return pl.DataFrame(source)
    raise InputError(
        f"The data must be a path, a pandas, polars or Arrow table, or rows as dictionaries, not "
        f"{type(source).__name__}. For arrays, use LogisticRegression."
    )


def _from_mapping(source: Mapping[Any, Any]) -> pl.DataFrame:
    """One row, or a list of cells for each column."""
    if all(map(_is_one_cell, source.values())):
        source = {name: [cell] for name, cell in source.items()}
    for name, cells in source.items():
        # Iterating would give a dictionary's keys, or a string's letters, as the cells.
        if isinstance(cells, Mapping):
            cure = 'For a pandas table, pass the table itself or use to_dict("list").'
        elif _is_one_cell(cells):
            cure = "Give a list for every column, or one cell for each."
        else:
            continue
        raise InputError(
            f"Column {quote(str(name))} must be a list of cells, not {type(cells).__name__}. {cure}"
        )
    return pl.DataFrame([_to_series(str(name), cells) for name, cells in source.items()])


def _is_one_cell(value: Any) -> bool:
    return isinstance(value, str) or not np.iterable(value)


def _is_exact_as_float(cell: Any) -> bool:
    if isinstance(cell, int | np.integer):
        return not isinstance(cell, bool) and abs(int(cell)) <= 2**53
    return cell is None or isinstance(cell, float | np.floating)


def _to_series(name: str, cells: Any) -> pl.Series:
    """A column of mixed types becomes text, as it would in a file, unless all are numbers."""
    if str(getattr(cells, "dtype", "")) == "category":
        return _to_series(name, cells.astype(object)).cast(pl.String).cast(pl.Categorical)
    with suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        series = pl.Series(name, cells)
        if series.dtype != pl.Object:
            return series
    if hasattr(cells, "notna"):
        cells = cells.astype(object).where(cells.notna(), None)
    if all(map(_is_exact_as_float, cells)):
        return pl.Series(name, np.array(list(cells), dtype=float), nan_to_null=True)
    # NaN, which marks a missing cell, is the one value that differs from itself.
    texts = [None if cell is None or cell != cell else cell_text(cell) for cell in cells]
    return pl.Series(name, texts, pl.String)


def _tidy(frame: pl.DataFrame, name: str, first_row: int) -> Table:
    check_column_count(frame.width, name)
    # The fields of a nested record become columns such as `address.city`.
    while nested := [column for column, kind in frame.schema.items() if kind == pl.Struct]:
        try:
            frame = frame.unnest(nested, separator=".")
        except pl.exceptions.DuplicateError:
            raise InputError(
                f"A field within {quote_some(nested)} of {name} has the full name of another "
                "column. Rename one of them."
            ) from None
    names, notes = name_columns(frame.columns)
    frame = frame.clone()
    frame.columns = names
    return Table(frame, name, number_rows(frame.height, first_row), notes=tuple(notes))
