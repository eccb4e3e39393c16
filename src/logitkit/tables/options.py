"""What a user can overrule about reading a file and about its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from logitkit.errors import InputError

Names: TypeAlias = str | Sequence[str] | None

FORMATS = ("csv", "excel", "parquet", "jsonl", "json", "libsvm")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is None is worked out from the file itself."""

    separator: str | None = None
    """One character, "tab" or "space"."""
    encoding: str | None = None
    decimal: str | None = None
    """The decimal mark: "." or ","."""
    header: bool | None = None
    """Whether the first row of the table holds the column names."""
    sheet: str | None = None
    """A workbook's sheet: its name, or its number counting from 1."""
    format: str | None = None
    """One of `FORMATS`."""
    skip_rows: int | None = None
    """The number of rows above the table, such as titles."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise InputError(
                    f"--separator must be one character such as ';', or 'tab', not {separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding {self.encoding!r} is not known. Try utf-8, utf-16 or cp1252."
                ) from None
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"--skip-rows must be 0 or more, not {self.skip_rows}.")


@dataclass(frozen=True)
class ColumnOptions:
    """Which columns to use, and as what. The others get their kind from their cells."""

    features: Sequence[str] | None = None
    """Use only these columns, even where they look like identifiers."""
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    """Columns of numbers, in which a cell that is not a number counts as missing."""
    vocabulary: Sequence[str] | None = None
    """The only terms to take from text columns."""


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)
