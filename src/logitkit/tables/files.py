"""From paths to bytes, and from bytes to UTF-8."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from logitkit.errors import InputError
from logitkit.tables.limits import check_packing_ratio

_GZIP = b"\x1f\x8b"
_BYTE_ORDER_MARK = codecs.BOM_UTF8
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
    copy: IO[bytes] | None = None
    """What a pipe held, so that it can be read twice."""

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == "-" else str(self.path)

    @property
    def is_pipe(self) -> bool:
        path = self.path
        return str(path) == "-" or (os.path.exists(path) and not os.path.isfile(path))  # noqa: PTH110, PTH113


class Files(list[Part]):
    """The files of one table, and what messages call them together."""

    def __init__(self, files: Iterable[Part], name: str) -> None:
        super().__init__(files)
        self.name = name


def list_parts(source: Any) -> Files | None:
    """The files of one or more paths, or None if the source is not files."""
    if isinstance(source, Files):
        return source
    paths = source if isinstance(source, list | tuple) else [source]
    if not (paths and all(isinstance(path, str | os.PathLike) for path in paths)):
        return None
    files = [file for path in paths for file in _list_files(path)]
    if len(files) == 1:
        return Files(files, files[0].name)
    name = os.fspath(paths[0]) if len(paths) == 1 else f"{files[0].name} and the other parts"
    return Files(files, name)


def name_source(source: Any) -> str:
    return source.name if isinstance(source, Files) else "the table"


def _list_files(path: str | os.PathLike[str]) -> list[Part]:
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


@contextmanager
def open_packed(file: Part) -> Iterator[IO[bytes]]:
    """A file, or standard input for "-", as it is."""
    try:
        if file.copy is not None:
            file.copy.seek(0)
            yield file.copy
        elif str(file.path) == "-":
            yield sys.stdin.buffer
        else:
            with file.path.open("rb") as stream:
                yield stream
    except FileNotFoundError:
        raise InputError(f"There is no file {file.name}. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{file.name} is damaged or cut short ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {file.name}: {error.strerror}.") from None


class _Rejoined:
    """A stream with its first bytes put back. It counts all that it gives."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest, self.given = start, rest, 0

    def read(self, size: int) -> bytes:
        start, self._start = self._start[:size], self._start[size:]
        data = start + self._rest.read(size - len(start))
        self.given += len(data)
        return data


class Unpacking:
    """The content of a gzip stream."""

    def __init__(self, packed: Any, name: str) -> None:
        self._packed, self._name, self._given = packed, name, 0
        self._stream = gzip.GzipFile(fileobj=packed)

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._given += len(data)
        check_packing_ratio(self._given, self._packed.given, self._name)
        return data

    @property
    def ratio(self) -> float:
        """How many times larger than its packed form the content has been so far."""
        return float(self._given / max(self._packed.given, 1))


@contextmanager
def open_unpacked(file: Part) -> Iterator[tuple[Any, bool]]:
    """Something with `read(size)`, and whether it is a plain file that others can open too."""
    with open_packed(file) as stream:
        start = stream.read(len(_GZIP))
        if start == _GZIP:
            yield Unpacking(_Rejoined(start, stream), file.name), False
        elif file.is_pipe:
            yield _Rejoined(start, stream), False
        else:
            stream.seek(0)
            yield stream, True


def load_bytes(file: Part) -> bytes:
    """The whole content of a file, unpacked if it is gzip."""
    with open_unpacked(file) as (stream, is_plain):
        if is_plain:
            return bytes(stream.read())
        whole = io.BytesIO()
        while block := stream.read(_BLOCK_BYTES):
            whole.write(block)
        return whole.getvalue()


class Utf8Decoder:
    """Text as UTF-8 with no byte-order mark. Its first block beyond ASCII shows the encoding."""

    def __init__(self, encoding: str | None, name: str) -> None:
        self._encoding, self._name, self._is_given = encoding, name, encoding is not None
        # Whether the output so far is the input, after its first `dropped` bytes.
        self.is_verbatim, self.dropped = True, 0
        self.notes: tuple[str, ...] = ()

    def decode(self, blocks: Iterable[bytes], is_whole: bool = False) -> Iterator[bytes]:
        decoder, lines = None, 0
        for number, block in enumerate(blocks):
            if self._encoding is None and not (block.isascii() and b"\0" not in block[:4]):
                self._encoding = self._detect(block, is_whole)
            if self._encoding is None or (
                is_whole and self._encoding == "utf-8" and not self._is_given
            ):
                text = block
            else:
                decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                self.is_verbatim = codecs.lookup(self._encoding).name in ("utf-8", "utf-8-sig")
                try:
                    letters = decoder.decode(block, final=is_whole)
                except UnicodeError as error:
                    line = lines + block.count(b"\n", 0, getattr(error, "start", 0)) + 1
                    raise InputError(
                        f"Line {line} of {self._name} is not valid {self._encoding}. "
                        "Give the right --encoding."
                    ) from None
                text = block if self.is_verbatim else letters.encode(errors="replace")
                del letters
            if number == 0 and text.startswith(_BYTE_ORDER_MARK):
                self.dropped = len(_BYTE_ORDER_MARK)
                text = text[self.dropped :]
            lines += 0 if is_whole else _count_lines(block)
            yield text
        if decoder is not None and decoder.getstate()[0]:
            raise InputError(f"{self._name} ends within a character. Copy it again.")

    def _detect(self, block: bytes, is_whole: bool) -> str:
        if not is_whole and b"\0" not in block[:4]:
            # The block may end within a character, so the unfinished line has no say if others do.
            lines = block[: block.rfind(b"\n") + 1]
            block = block.rstrip(bytes(range(128, 256))) if lines.isascii() else lines
            if block.isascii():
                return "utf-8"
        found = _detect_encoding(block, self._name)
        if not found.startswith("utf"):
            self.notes = (f"Read {self._name} as {found}; if letters look wrong, give --encoding.",)
        return found


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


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
