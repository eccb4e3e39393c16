"""About how much memory a fit would take with the whole table in it."""

import io

from logitkit.tables.files import Part, Unpacking, open_packed, open_unpacked
from logitkit.tables.frames import measure_parquet
from logitkit.tables.reading import signed_format
from logitkit.tables.table import Table

_HEAD_BYTES = 2**18
# Measured at the peak of whole fits, and rounded up.
_PER_BYTE, _PER_CELL, _PER_WORD = 3, 32, 32
_PER_TYPED_BYTE, _PER_WORKBOOK_BYTE = 12, 40


def packed_size(file: Part) -> int:
    with open_packed(file) as stream:
        return stream.seek(0, io.SEEK_END)


def file_footprint(file: Part) -> float:
    """The file must not be a pipe that has no copy."""
    size: float = packed_size(file)
    with open_unpacked(file) as (stream, is_plain):
        head: bytes = stream.read(_HEAD_BYTES)
        if isinstance(stream, Unpacking):
            head += stream.read(15 * _HEAD_BYTES)  # Enough that reading ahead does not count.
            size *= stream.ratio
    format = signed_format(head)
    if format == "parquet" and is_plain:
        rows, row_bytes = measure_parquet(file.path, file.name)
        return rows * row_bytes * _PER_TYPED_BYTE
    if format is not None or not head:
        return size * _PER_WORKBOOK_BYTE
    head = head[:_HEAD_BYTES]
    cells = len(head) - len(head.translate(None, b",;\t|:\n"))
    return size * (_PER_BYTE + (_PER_CELL * cells + _PER_WORD * head.count(b" ")) / len(head))


def table_footprint(table: Table) -> float:
    return _PER_TYPED_BYTE * max(
        table.frame.estimated_size(), 8 * table.row_count * table.frame.width
    )
