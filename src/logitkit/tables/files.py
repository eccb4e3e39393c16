"""From paths to bytes, and from bytes to UTF-8."""

import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

from logitkit.errors import InputError
from logitkit.tables.limits import check_unpacked_size

_BLOCK_BYTES = 4 * 2**20


def list_files(path: str | os.PathLike[str]) -> list[Path]:
    """A file, or the parts in a folder. A path is never taken for a URL or a pattern."""
    path = Path(path)
    if str(path) == "-" or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        return [path]
    # Spark, Excel and file managers leave _SUCCESS, ~$book.xlsx and .DS_Store beside the data.
    parts = [
        part
        for part in sorted(path.rglob("*"), key=_part_order)
        if part.is_file()
        and not any(step.startswith((".", "_", "~$")) for step in part.relative_to(path).parts)
    ]
    if not parts:
        raise InputError(f"The folder {path} holds no data files.")
    return parts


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
    notes: tuple[str, ...] = ()
    if encoding is None:
        import chardet

        encoding = chardet.detect(
            data,
            max_bytes=max(len(data), 1),
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
        )["encoding"]
        if encoding is None:
            raise InputError(
                f"{name} is not a table that can be read. Save it as CSV, Excel, Parquet, JSON "
                "Lines or LIBSVM, plain or gzipped; if it is text, give --encoding."
            )
        if data.isascii() and not encoding.lower().startswith(("utf", "iso-2022")):
            return data, ()
        if not encoding.lower().startswith("utf"):
            notes = (f"Read {name} as {encoding}; if letters look wrong, give --encoding.",)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} of {name} is not valid {encoding}. Give the right --encoding."
        ) from None
    if encoding.lower() != "utf-8":
        data = text.encode(errors="replace")
    return data.removeprefix(b"\xef\xbb\xbf"), notes
