"""Read a table a chunk at a time, however large it is.

Cutting is quick and goes in order. It gives a loader for each chunk, which does the parsing and
may be called on any thread or sent to another machine.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from logitkit.data.collections import is_dask_frame
from logitkit.errors import InputError
from logitkit.tables.boundaries import RowEnds
from logitkit.tables.delimited import has_whole_head, sniff_delimited
from logitkit.tables.files import Part, Utf8Decoder, list_parts, open_unpacked
from logitkit.tables.frames import measure_parquet, read_json, read_parquet_rows
from logitkit.tables.libsvm import read_libsvm
from logitkit.tables.limits import MOST_CELL_BYTES
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import (
    aligned,
    apply_options,
    check_cell_sizes,
    check_options,
    read_file,
    read_table,
    signed_format,
    text_format,
    with_partition,
)
from logitkit.tables.table import Table, number_rows

Loader: TypeAlias = Callable[[], Table]
# From some whole rows of a file, and the number of rows before them.
Parser: TypeAlias = Callable[[bytes, int], Table]


def read_chunks(
    source: Any, options: ReadOptions, expected: Sequence[str], size: int
) -> Iterator[Loader]:
    """Files in chunks of about `size` bytes. A table that is in memory already is one chunk."""
    if is_dask_frame(source):
        for number, value in enumerate(source.to_delayed()):
            yield partial(_compute_partition, options, number, value)
        return
    files = list_parts(source)
    if files is None:
        yield partial(read_table, source, options, expected)
        return
    cutter = Cutter(options, expected, size)
    for file in files:
        for load in cutter.cut(file):
            if cutter.first is None:
                table = load()
                cutter = replace(cutter, first=heading_of(table))
                yield partial(_given, table)
                del table
            else:
                # The first file is still being cut by the cutter that knew no first chunk.
                yield replace(load, decimal=cutter.first.decimal)
    if cutter.first is None:
        raise InputError(f"{files[0].name} is empty.")


def heading_of(table: Table) -> Table:
    return replace(table, frame=table.frame.clear(), row_numbers=number_rows(0), notes=())


def read_partition(options: ReadOptions, number: int, frame: Any) -> Table:
    return replace(read_table(frame, options), name=f"partition {number} of the table")


def _compute_partition(options: ReadOptions, number: int, value: Any) -> Table:
    return read_partition(options, number, value.compute())


def _given(table: Table) -> Table:
    return table


@dataclass(frozen=True)
class Cutter:
    options: ReadOptions
    expected: Sequence[str]
    size: int
    first: Table | None = None
    """The columns of the table's first chunk, which every other file must have too."""
    by_place: bool = False
    """Whether a loader holds its place in the file instead of its bytes, where it can."""

    def cut(self, file: Part) -> Iterator["FileChunk"]:
        decimal = None if self.first is None else self.first.decimal
        for load, is_placed in self._loaders(file):
            yield FileChunk(load, is_placed, file.partition, self.options, self.first, decimal)

    def _loaders(self, file: Part) -> Iterator[tuple[Loader, bool]]:
        options, name = self.options, file.name
        # The first file's columns find the header of the next.
        expected = self.expected if self.first is None else self.first.columns
        with open_unpacked(file) as (stream, is_plain):
            head = stream.read(self.size)
            format = options.format or signed_format(head)
            if format == "parquet" and is_plain:
                yield from ((load, True) for load in self._parquet_loaders(file))
                return
            while (more := stream.read(self.size)) and (
                format in ("parquet", "excel") or not has_whole_head(head, options)
            ):
                head += more
            if more:
                blocks = chain([head, more], iter(partial(stream.read, self.size), b""))
                del head, more
                yield from self._text_loaders(file, blocks, expected, is_plain)
            elif head and not head.isspace():
                yield partial(read_file, head, name, options, expected), False

    def _parquet_loaders(self, file: Part) -> Iterator[Loader]:
        check_options(self.options, "parquet", file.name)
        rows, row_bytes = measure_parquet(file.path, file.name)
        step = int(self.size / row_bytes) + 1
        for start in range(0, max(rows, 1), step):
            yield partial(_checked, read_parquet_rows, file.path.resolve(), file.name, start, step)

    def _text_loaders(
        self, file: Part, blocks: Iterator[bytes], expected: Sequence[str], is_plain: bool
    ) -> Iterator[tuple[Loader, bool]]:
        decoder = Utf8Decoder(self.options.encoding, file.name)
        texts = decoder.decode(blocks)
        head = next(texts)
        format = self.options.format or text_format(head)
        check_options(self.options, format, file.name)
        if format == "json":
            whole = b"".join([head, *texts])
            yield partial(_checked, read_json, whole, file.name, False), False
            return
        ends, parse, start = self._parser(format, head, file.name, expected)
        offset, before = decoder.dropped + start, 0
        for data, rows in _whole_rows(chain([head[start:]], texts), ends):
            is_placed = self.by_place and is_plain and decoder.is_verbatim
            fetch = partial(_fetch, file.path.resolve(), offset, len(data)) if is_placed else data
            yield partial(_parse, parse, fetch, before, decoder.notes), is_placed
            offset, before = offset + len(data), before + rows

    def _parser(
        self, format: str, head: bytes, name: str, expected: Sequence[str]
    ) -> tuple[RowEnds, Parser, int]:
        """How rows end, how to parse them, and how many bytes come before the first."""
        if format == "libsvm":
            return RowEnds(), partial(_parse_libsvm, name), 0
        if format == "jsonl":
            top = read_json(head[: head.rfind(b"\n") + 1] or head, name, lines=True)
            return RowEnds(), partial(_parse_json_lines, name, top.columns), 0
        shape, start = sniff_delimited(head, name, self.options, expected, is_whole=False)
        ends = RowEnds(shape.newline, shape.dialect.separator, shape.dialect.padded)
        top_rows = head[start:][: ends.last(head[start:])[0]]
        return ends, shape.settled(top_rows).parse, start


@dataclass(frozen=True)
class FileChunk:
    load: Loader
    is_placed: bool
    """Whether this holds only a place in the file, and so is small."""
    partition: dict[str, str | None]
    options: ReadOptions
    first: Table | None
    decimal: str | None
    """The first chunk's decimal mark, for when this one shows none."""

    def __call__(self) -> Table:
        table = with_partition(self.load(), self.partition)
        if self.first is not None:
            table = replace(table, frame=aligned(table, self.first))
        return apply_options(replace(table, decimal=table.decimal or self.decimal), self.options)


def _whole_rows(blocks: Iterator[bytes], ends: RowEnds) -> Iterator[tuple[bytes, int]]:
    """The same bytes, cut between rows, each piece with its number of rows."""
    rest = b""
    for block in blocks:
        data = rest + block
        end, rows = ends.last(data)
        if len(data) - end > 2 * MOST_CELL_BYTES:
            # A quotation mark is never closed. The parser says so, or does without quoting.
            end, rows = replace(ends, separator=None).last(data)
            end = end or len(data)
        rest = data[end:]
        if end:
            yield data[:end], rows
    if rest:
        yield rest, 1


def _fetch(path: Path, offset: int, length: int) -> bytes:
    with open_unpacked(Part(path, {})) as (stream, _):
        stream.seek(offset, io.SEEK_SET)
        data: bytes = stream.read(length)
    if len(data) < length:
        raise InputError(f"{path} changed while it was being read. Try again.")
    return data


def _parse(
    parse: Parser, data: bytes | Callable[[], bytes], before: int, notes: tuple[str, ...]
) -> Table:
    table = _checked(parse, data if isinstance(data, bytes) else data(), before)
    return replace(table, notes=(*notes, *table.notes))


def _checked(read: Callable[..., Table], *arguments: Any) -> Table:
    table = read(*arguments)
    check_cell_sizes(table)
    return table


def _parse_libsvm(name: str, data: bytes, before: int) -> Table:
    return read_libsvm(data, name, before)


def _parse_json_lines(name: str, columns: list[str], data: bytes, before: int) -> Table:
    """A chunk has the fields of the first, with empty cells for any that none of its rows has."""
    table = read_json(data, name, lines=True, before=before)
    if table.columns == columns:
        return table
    absent = [pl.lit(None).alias(column) for column in columns if column not in table.columns]
    # Where a nested record is null in every row, its own name stands in for those of its fields.
    filled = [column for column, kind in table.frame.schema.items() if kind != pl.Null]
    frame = table.frame.with_columns(absent)[list(dict.fromkeys(columns + filled))]
    return replace(table, frame=frame)
