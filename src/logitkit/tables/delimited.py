"""CSV, TSV and their relatives. Every cell is read as text."""

import csv
import io
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from logitkit.arrays import Integers
from logitkit.errors import InputError
from logitkit.tables.counted import Count, Counted
from logitkit.tables.layout import (
    Layout,
    Rows,
    find_layout,
    find_margins,
    looks_like_number,
    usual_width,
)
from logitkit.tables.limits import MOST_CELL_BYTES, oversized_cell
from logitkit.tables.options import ReadOptions
from logitkit.tables.spelling import detect_decimal
from logitkit.tables.table import Table, count_of, name_key, number_rows

# In order of preference when two split the rows equally well: commas also stand in numbers.
_SEPARATORS = "\t;,|"
# For a file of one column, whose commas are text.
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(rb'"?sep=([^\w"\r\n])"?\r?\n')
_SAMPLE_BYTES = 2**16
_SAMPLE_ROWS = 200
_BLOCK_CELLS = 500_000
# The csv module has one limit for all threads.
_CELL_LIMIT_LOCK = threading.Lock()


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False
    """Whether spaces after a separator must be passed over to find the next cell."""
    quoted: bool = True
    may_be_unquoted: bool = False
    """Whether to do without quoting if it fails. Much tab-separated text is written with none."""

    def split(self, data: bytes, strict: bool = False) -> Iterator[list[str]]:
        errors = "strict" if strict else "replace"  # A sample may end within a character.
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors=errors, newline="")
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            strict=strict,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )


@dataclass(frozen=True)
class Shape:
    """What the top of a file shows, which holds for all of its rows."""

    name: str
    dialect: _Dialect
    layout: Layout
    newline: bytes
    decimal: str | None
    margins: list[str] | None = None
    """The columns to drop. With None, they and the decimal mark are judged by the rows parsed."""

    def parse(self, data: bytes, before: int = 0) -> Table:
        """Whole rows, which `before` others precede."""
        table = self._read(data, before)
        if self.margins is None:
            table = replace(table, decimal=self._decimal(table.frame))
        empty = find_margins(table.frame, self.layout)
        margins = empty if self.margins is None else set(empty) & set(self.margins)
        return replace(table, frame=table.frame.drop(margins))

    def settled(self, top: bytes) -> "Shape":
        """A shape that gives every chunk the columns and the decimal mark of the first."""
        frame = self._read(top, 0).frame
        return replace(self, decimal=self._decimal(frame), margins=find_margins(frame, self.layout))

    def _read(self, data: bytes, before: int) -> Table:
        layout = replace(self.layout, first_row=0) if before else self.layout
        found = _read_regular(data, _head(data, layout.first_row), self.dialect, layout)
        if found is None:
            with _large_cells_allowed():
                found = _read_irregular(data, self.dialect, layout, self.name, before)
        frame, numbers = found
        numbers = numbers + before if before else numbers
        table = Table(frame, self.name, numbers, (), layout.notes, self.decimal, typed=False)
        return _without_repeated_headers(table, layout)

    def _decimal(self, frame: pl.DataFrame) -> str | None:
        decimal = self.decimal or detect_decimal(frame)
        if self.decimal is None and self.dialect.separator == ",":
            # Here "1,2" is as likely a list as a number, so it says nothing about other columns.
            return None if decimal == "," else "."
        return decimal


def read_delimited(data: bytes, name: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    shape, start = sniff_delimited(data, name, options, expected)
    return shape.parse(data[start:])


def sniff_delimited(
    data: bytes, name: str, options: ReadOptions, expected: Sequence[str], is_whole: bool = True
) -> tuple[Shape, int]:
    """The shape of a file that starts with `data`, and how many bytes come before its rows."""
    separator, start = options.separator, 0
    if announced := _SEPARATOR_LINE.match(data):
        separator, start = separator or announced[1].decode(errors="replace"), announced.end()
        data = data[start:]
    head = _head(data, options.skip_rows or 0)
    try:
        cut = len(head) < len(data) or not is_whole
        with _large_cells_allowed():
            dialect, rows = _sniff(head, cut, separator, options, expected)
    except csv.Error:
        raise oversized_cell(f"the first rows of {name}") from None
    if dialect.separator == "\t" and not data.startswith(b'"'):
        dialect = replace(dialect, may_be_unquoted=True)
    newline = b"\r" if head.count(b"\r") > 2 * head.count(b"\n") else b"\n"
    layout = find_layout(rows, options, expected, name)
    return Shape(name, dialect, layout, newline, options.decimal), start


def has_whole_head(data: bytes, options: ReadOptions) -> bool:
    """Whether these first bytes of a file are enough to sniff it by."""
    lines = data if b"\n" in data else data.replace(b"\r", b"\n")
    return len(_head(lines, options.skip_rows or 0)) < len(data)


@contextmanager
def _large_cells_allowed() -> Iterator[None]:
    with _CELL_LIMIT_LOCK:
        before = csv.field_size_limit(MOST_CELL_BYTES)
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _head(data: bytes, skipped: int) -> bytes:
    """The start of the file: enough bytes for a narrow table and enough lines for a wide one."""
    end = 0
    for _ in range(skipped + 12):
        end = data.find(b"\n", end) + 1
        if end == 0:
            return data[: 2 * MOST_CELL_BYTES]
    return data[: min(end + _SAMPLE_BYTES, 2 * MOST_CELL_BYTES)]


def _sniff(
    head: bytes, cut: bool, separator: str | None, options: ReadOptions, expected: Sequence[str]
) -> tuple[_Dialect, Rows]:
    """The dialect under which most of the first rows are equally long, and those rows."""
    skipped = options.skip_rows or 0
    keys = set(map(name_key, expected))

    def sample(separator: str) -> tuple[_Dialect, Rows]:
        for padded in (separator == " ", True):
            dialect = _Dialect(separator, padded)
            rows = list(islice(dialect.split(head), skipped + _SAMPLE_ROWS))
            if b' "' not in head or not any(cell[:2] == ' "' for row in rows for cell in row):
                break
        return dialect, rows[:-1] if cut and len(rows) > 1 else rows

    def agreement(rows: Rows) -> float:
        filled = [row for row in rows[skipped:] if row]
        width, count = usual_width(filled or [[]])
        return count / len(filled) if width > 1 else 0.0

    if separator is not None:
        return sample(separator)
    samples = [sample(each) for each in _SEPARATORS if each.encode() in head] or [sample(",")]
    best = max(samples, key=lambda each: agreement(each[1]))
    top, *rest = [row for row in best[1][skipped:] if row][:20] or [[]]
    if len(top) == 1 and keys == {name_key(top[0])}:
        named_again = any(name_key(cell) in keys for row in rest if len(row) > 1 for cell in row)
        return best if named_again else sample(_NO_SEPARATOR)
    if agreement(best[1]) == 0 and agreement((spaced := sample(" "))[1]) > 0.7:
        cells = [cell for row in spaced[1][:20] for cell in row[:100]]
        if 5 * sum(map(looks_like_number, cells)) > len(cells) or keys & {*map(name_key, cells)}:
            return spaced
    return best


def _read_regular(
    data: bytes, head: bytes, dialect: _Dialect, layout: Layout
) -> tuple[pl.DataFrame, Integers] | None:
    """Polars' fast reading, or None for a file that it cannot be trusted with."""
    width = len(layout.names)
    lone_return = head.count(b"\r") > head.count(b"\r\n") + head.endswith(b"\r")
    # Polars would take a file that starts with "x^" for zlib data.
    if dialect.padded or lone_return or data.startswith((b"x^", b"x\xda")):
        return None
    with _large_cells_allowed():
        above = list(islice(dialect.split(head), layout.first_row))
    # Polars counts quotation marks to skip rows, and pads each short row to the full width.
    if any('"' in cell for row in above for cell in row) or (
        width > 50 and data.count(b"\n") * width > 2 * len(data)
    ):
        return None
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=dialect.separator,
            skip_rows=layout.first_row,
            schema=dict.fromkeys(layout.names, pl.String),
        )
    except pl.exceptions.PolarsError:
        return None
    numbers = number_rows(frame.height, layout.first_row + 1)
    if width == 1 or not frame[:, -1].has_nulls():
        return frame, numbers
    # An empty last cell may be a short row or a blank line. Counting the separators tells.
    separator = dialect.separator
    between = data.count(separator.encode())
    between -= sum(max(len(row) - 1, 0) + "".join(row).count(separator) for row in above)
    if b'"' in data:
        within = pl.concat(frame.get_columns()).str.count_matches(separator, literal=True)
        between -= int(within.sum())
    if between == frame.height * (width - 1):
        return frame, numbers
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    only_blank_lines = (
        re.search(rb"\n[%b\"]+\r?(\n|$)" % re.escape(separator.encode()), data) is None
    )
    if only_blank_lines and between == filled.sum() * (width - 1):
        return frame.filter(filled), numbers[filled.to_numpy()]
    return None


def _read_irregular(
    data: bytes, dialect: _Dialect, layout: Layout, name: str, before: int
) -> tuple[pl.DataFrame, Integers]:
    """Slower reading, which copes with stray quotation marks and names the row at fault."""
    width, number = len(layout.names), 0
    schema = dict.fromkeys(layout.names, pl.String)
    blocks, rows, numbers = [], [], []
    try:
        for number, row in enumerate(dialect.split(data, strict=True), 1):
            if number <= layout.first_row:
                continue
            if len(row) != width:
                if width > 1 and not any(map(str.strip, row)):
                    continue
                row = _fit_row(row or [""], layout, f"Row {before + number} of {name}")
            rows.append(row)
            numbers.append(number)
            if len(rows) * width >= _BLOCK_CELLS:
                blocks.append(pl.DataFrame(rows, schema, orient="row"))
                rows = []
    except UnicodeDecodeError:
        raise InputError(f"{name} mixes UTF-8 with another encoding. Give --encoding.") from None
    except csv.Error as error:
        place = f"row {before + number + 1} of {name}"
        if "limit" in str(error):
            raise oversized_cell(place) from None
        if dialect.may_be_unquoted and dialect.quoted:
            return _read_irregular(data, replace(dialect, quoted=False), layout, name, before)
        raise InputError(
            f"A quoted cell in {place} is not closed where the cell ends. Close it, and write "
            'a quotation mark inside it twice ("").'
        ) from None
    frame = pl.concat([*blocks, pl.DataFrame(rows, schema, orient="row")])
    return frame.select(pl.all().replace("", None)), np.array(numbers, dtype=np.int64)


def _fit_row(row: list[str], layout: Layout, place: str) -> list[str]:
    """A row that differs from the table's width only by a trailing separator."""
    width = len(layout.names)
    if len(row) >= width and not any(map(str.strip, row[width:])):
        return row[:width]
    if len(row) < width and layout.header and not any(layout.header[len(row) :]):
        return row + [""] * (width - len(row))
    cure = "Put quotation marks round any cell that holds the separator"
    if len(row) < width:
        cure = "Complete or delete the row"
    raise InputError(
        f"{place} has {count_of(len(row), 'cell')}, but the table has {count_of(width, 'column')}. "
        f"{cure}; if the table was misjudged, give --separator or --skip-rows."
    )


def _without_repeated_headers(table: Table, layout: Layout) -> Table:
    """Files joined end to end have a header wherever one of them began."""
    header = layout.header
    if header is None or len(header) < 2:
        return table
    named = [(name, cell) for name, cell in zip(layout.names, header, strict=True) if cell]
    if len(named) < 2 or all(looks_like_number(cell) for _, cell in named):
        return table
    repeats = np.ones(table.row_count, dtype=bool)
    for name, cell in reversed(named):
        # A file's byte-order mark stays in its first cell, and keeps quotation marks there too.
        forms = [cell, f"\ufeff{cell}", f'\ufeff"{cell}"']
        repeats &= table.frame[name].is_in(forms).fill_null(False).to_numpy()
        if not repeats.any():
            return table
    note = Counted(
        Count("Skipped ", int(repeats.sum()), "repeat", f" of the header in {table.name}.")
    )
    return replace(table.filter(~repeats), notes=(*table.notes, note))
