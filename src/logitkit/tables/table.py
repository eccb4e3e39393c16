"""A table of cells that remembers where each row came from."""

import difflib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from logitkit.arrays import Booleans, Integers
from logitkit.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Rows as they were read. The cells of a CSV file are still text, spelled as in the file."""

    frame: pl.DataFrame
    name: str
    """The file's name, or "the table" for a data frame."""
    row_numbers: Integers
    """Each row's number in its own source, as a spreadsheet would show it."""
    parts: tuple[tuple[str, int], ...] = ()
    """For a table read from several files: each one's name and the position of its first row."""
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read."""
    decimal: str | None = None
    """The decimal mark, where the user gave it or the file as a whole shows it."""
    day_first: bool | None = None
    typed: bool = True
    """False for a source such as CSV, which cannot tell the number 1 from the text "1"."""

    @property
    def row_count(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def columns(self) -> list[str]:
        return self.frame.columns

    def find(self, name: str) -> str:
        """The table's own spelling of a column name, whose case and padding do not matter."""
        found = self.match(name)
        if found is not None:
            return found
        nearest = difflib.get_close_matches(name_key(name), self._names_by_key, n=1)
        if nearest:
            cure = f"Did you mean {quote(self._names_by_key[nearest[0]][0])}?"
        else:
            cure = f"Its columns are {quote_some(self.columns, 12)}."
        raise InputError(f"There is no column {quote(str(name))} in {self.name}. {cure}")

    def match(self, name: str) -> str | None:
        """As `find`, but None when no one column has that name."""
        if name in self._names:
            return name
        candidates = self._names_by_key.get(name_key(name), [])
        return candidates[0] if len(candidates) == 1 else None

    def column(self, name: str) -> pl.Series:
        return self.frame.get_column(self.find(name))

    def filter(self, keep: Booleans) -> "Table":
        """The rows where `keep` is true, still under their own row numbers."""
        if keep.all():
            return self
        parts = tuple((name, int(keep[:start].sum())) for name, start in self.parts)
        frame = self.frame.filter(pl.Series(keep))
        return replace(self, frame=frame, row_numbers=self.row_numbers[keep], parts=parts)

    def name_row(self, position: int) -> str:
        """Such as "row 168 of fires.csv", for the row at a position counted from 0."""
        started = [name for name, start in self.parts if start <= position]
        return f"row {self.row_numbers[position]} of {started[-1] if started else self.name}"

    def name_cell(self, column: str, position: int) -> str:
        """Such as "Column 'DC' has '14.6 9' in row 168 of fires.csv", to open a message."""
        cell = self.column(column)[int(position)]
        content = "an empty cell" if cell is None or cell == "" else quote(str(cell))
        return f"Column {quote(column)} has {content} in {self.name_row(position)}"

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.columns)

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(name_key(name), []).append(name)
        return names


def number_rows(count: int, first: int = 1) -> Integers:
    return np.arange(first, first + count)


def name_key(name: object) -> str:
    """What is left of a column name without its case, padding and choice of word separator."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def quote(text: str) -> str:
    """A user's text for a message: short, and with control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def quote_some(texts: Iterable[str], most: int = 5) -> str:
    texts = list(texts)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quote(text) for text in texts[:most]) + rest


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
