"""The largest inputs that are accepted. Each is far above real use."""

from logitkit.errors import InputError

MOST_COLUMNS = 200_000
MOST_CLASSES = 10_000
MOST_CELL_BYTES = 16 * 2**20
MOST_PARQUET_CELLS = 2_000_000_000
# A Parquet file that is read in chunks may have more cells, unless it is as tightly packed as this.
MOST_CELLS_A_BYTE = 200
MOST_SHEET_CELLS = 100_000_000
MOST_UNPACKED_BYTES = 16 * 2**30
# Tables shrink 3 to 30 times. A file may shrink more than this only while it is small.
MOST_PACKING_RATIO = 200
SMALL_UNPACKED_BYTES = 256 * 2**20


def check_column_count(count: int, source: str) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{source} has {count:,} columns and the limit is {MOST_COLUMNS:,}. "
            "Save wide sparse data in LIBSVM format, or pass a matrix to LogisticRegression."
        )


def check_cell_count(rows: int, columns: int, source: str) -> None:
    """For Parquet, where a few bytes can stand for any number of equal cells."""
    if rows * columns > MOST_PARQUET_CELLS:
        raise InputError(
            f"{source} has {rows:,} rows of {columns:,} columns and the limit is "
            f"{MOST_PARQUET_CELLS:,} cells. Use fewer rows or columns."
        )


def check_unpacked_size(unpacked: int, packed: int, source: str) -> None:
    """For a workbook, which is held whole."""
    _check_unpacked(unpacked, min(MOST_UNPACKED_BYTES, _most_unpacked(packed)), source)


def check_packing_ratio(unpacked: int, packed: int, source: str) -> None:
    _check_unpacked(unpacked, _most_unpacked(packed), source)


def _most_unpacked(packed: int) -> int:
    return max(SMALL_UNPACKED_BYTES, MOST_PACKING_RATIO * packed)


def _check_unpacked(unpacked: int, limit: int, source: str) -> None:
    if unpacked > limit:
        raise InputError(
            f"{source} unpacks to more than {limit // 2**20:,} MB, the limit for so little "
            "packed data. If it really is that large, save it as plain CSV or Parquet."
        )


def oversized_cell(place: str) -> InputError:
    return InputError(
        f"A cell in {place} is larger than the limit of {MOST_CELL_BYTES // 2**20} MB. "
        "Shorten it, or look there for a quotation mark that is never closed."
    )
