"""Excel workbooks."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import partial

import fastexcel
import polars as pl

from logitkit.errors import InputError
from logitkit.tables.layout import Rows, find_layout, find_margins
from logitkit.tables.limits import MOST_SHEET_CELLS, check_unpacked_size
from logitkit.tables.mixed import with_numbers
from logitkit.tables.options import ReadOptions
from logitkit.tables.table import Table, name_key, number_rows, quote, quote_some

_SAMPLE_ROWS = 100
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')

# Without a handler, fastexcel's remark on each empty column would reach standard error.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(data: bytes, name: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    try:
        _check_size(data, name)
        book = fastexcel.read_excel(data)
        sheet, rows, notes = _choose_sheet(book, name, options, expected)
        layout = find_layout(rows, options, expected, name)
        frame = pl.DataFrame(schema=dict.fromkeys(layout.names, pl.String))
        if layout.first_row < len(rows):
            frame = _load_cells(book, sheet, layout.first_row)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{name} cannot be read as an Excel workbook ({reason}). If it is a zip archive, "
            "unpack it; otherwise save it again, without a password."
        ) from None
    frame.columns = layout.names
    numbers = number_rows(frame.height, layout.first_row + 1)
    frame = frame.drop(find_margins(frame, layout))
    table = Table(frame, name, numbers, notes=(*notes, *layout.notes))
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return table.filter(filled.to_numpy())


def _load_cells(book: fastexcel.ExcelReader, sheet: str, first_row: int) -> pl.DataFrame:
    """fastexcel makes rounded text of the numbers in a mixed column, so they are loaded again."""
    load = partial(book.load_sheet, sheet, header_row=None, skip_rows=first_row)
    frame = load(schema_sample_rows=None).to_polars()
    texts = [column for column in frame if column.dtype == pl.String]
    numeric = {each.name: each.cast(pl.Float64, strict=False).is_not_null() for each in texts}
    numeric = {name: rows for name, rows in numeric.items() if rows.any()}
    if not numeric:
        return frame
    # Text that looks like a number loads as a float, but only a real number loads as a boolean.
    truths, floats = load(dtypes="boolean").to_polars(), load(dtypes="float").to_polars()
    return frame.with_columns(
        with_numbers(frame[name], floats[name].set(~rows | truths[name].is_null(), None))
        for name, rows in numeric.items()
    )


def _check_size(data: bytes, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for any memory."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(sum(part.file_size for part in archive.infolist()), len(data), name)
        for part in archive.namelist():
            if not part.startswith("xl/worksheets/"):
                continue
            with archive.open(part) as stream:
                extent = _EXTENT.search(stream.read(4096))
            if extent is None:
                continue
            width = sum((letter - 64) * 26**at for at, letter in enumerate(extent[1][::-1]))
            if width * int(extent[2]) > MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} reaches to cell {(extent[1] + extent[2]).decode()}, past "
                    f"the limit of {MOST_SHEET_CELLS:,} cells. Copy the table to a new workbook."
                )


def _choose_sheet(
    book: fastexcel.ExcelReader, name: str, options: ReadOptions, expected: Sequence[str]
) -> tuple[str, Rows, tuple[str, ...]]:
    """The sheet that was asked for, or else the first that has the most of the expected names."""
    sheets = book.sheet_names
    count = (options.skip_rows or 0) + _SAMPLE_ROWS
    if options.sheet is not None:
        known = {str(at + 1): sheet for at, sheet in enumerate(sheets)}
        known |= {name_key(sheet): sheet for sheet in sheets}
        sheet = known.get(name_key(options.sheet))
        if sheet is None:
            raise InputError(
                f"{name} has no sheet {quote(str(options.sheet))}. "
                f"Its sheets are {quote_some(sheets, 12)}."
            )
        return sheet, _first_rows(book, sheet, count), ()
    keys = set(map(name_key, expected))
    samples = {sheet: _first_rows(book, sheet, count) for sheet in sheets}

    def promise(sheet: str) -> tuple[bool, int]:
        rows = samples[sheet]
        is_table = len(rows) > 1 and len(rows[0]) > 1
        return is_table, len(keys & {name_key(cell) for row in rows for cell in row})

    sheet = max(sheets, key=promise)
    note = f"Read the sheet {quote(sheet)} of {name}; --sheet chooses another."
    return sheet, samples[sheet], (note,) if len(sheets) > 1 else ()


def _first_rows(book: fastexcel.ExcelReader, sheet: str, count: int) -> Rows:
    cells = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=count, dtypes="string")
    return cells.to_polars().fill_null("").rows()
