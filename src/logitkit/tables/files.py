"""From paths to bytes, and from bytes to UTF-8."""

import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from logitkit.errors import InputError
from logitkit.tables.limits import check_unpacked_size

_BLOCK_BYTES = 4 * 2**20
# What spreadsheets and databases write. A table has too few words to tell rarer ones from these.
_USUAL_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)),
    *("gb18030", "big5", "euc-jp"),
)


class Part(NamedTuple):
    path: Path
    partition: dict[str, str | None]
    """The cells that its folders give every row, as Spark's `country=FR/part-0.parquet` does."""


def list_files(path: str | os.PathLike[str]) -> list[Part]:
    """A file, or the parts in a folder. A path is never taken for a URL or a pattern."""
    path = Path(path)
    if str(path) == "-" or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        return [Part(path, {})]
    # Spark, Excel and file managers leave _SUCCESS, ~$book.xlsx and .DS_Store beside the data.
    parts = [
        part
        for part in sorted(path.rglob("*"), key=_part_order)
        if part.is_file()
        and not any(step.startswith((".", "_", "~$")) for step in part.relative_to(path).parts)
    ]
    if not parts:
        raise InputError(f"The folder {path} holds no data files.")
    return [Part(part, _partition(part.relative_to(path).parent)) for part in parts]


def _partition(folders: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in folders.parts if "=" in folder)
    return {
        unquote(name): None if cell == "__HIVE_DEFAULT_PARTITION__" else unquote(cell)
        for name, cell in pairs
    }


def _part_order(path: Path) -> str:
    """Puts part-2 before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def name_file(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def load_bytes(path: Path) -> bytes:
    """The contents of a file, or of standard input for "-", unpacked if they are gzip."""
    name = name_file(path)
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    return _unpack(data, name) if data.startswith(b"\x1f\x8b") else data


def _unpack(data: bytes, name: str) -> bytes:
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while block := stream.read(_BLOCK_BYTES):
                unpacked.write(block)
                check_unpacked_size(unpacked.tell(), packed.tell(), name)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from None
    return unpacked.getvalue()


def to_utf8(data: bytes, encoding: str | None, name: str) -> tuple[bytes, tuple[str, ...]]:
    """Text as UTF-8 without a byte-order mark, and a note if its code page had to be guessed."""
    if encoding is None and data.isascii() and b"\0" not in data[:4]:
        return data, ()
    used = encoding or _detect_encoding(data, name)
    if encoding is not None or used != "utf-8":
        try:
            data = data.decode(used).encode(errors="replace")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"Line {line} of {name} is not valid {used}. Give the right --encoding."
            ) from None
    guessed = encoding is None and not used.startswith("utf")
    note = f"Read {name} as {used}; if letters look wrong, give --encoding."
    return data.removeprefix(b"\xef\xbb\xbf"), (note,) if guessed else ()


def _detect_encoding(data: bytes, name: str) -> str:
    import chardet

    # The whole file is looked at, because its only accent may be in the last row.
    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_USUAL_ENCODINGS, prefer_superset=True
    )["encoding"]
    if found is None:
        raise InputError(
            f"{name} is not a table that can be read. Save it as CSV, Excel, Parquet, JSON "
            "Lines or LIBSVM, plain or gzipped; if it is text, give --encoding."
        )
    return found.lower()
