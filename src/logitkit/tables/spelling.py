"""Numbers as people write them: 1,234.50, 1.234,5, $12, 45%, (300), 7 kg."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from logitkit.arrays import Booleans, Floats

# In lower case. These mean "missing" among numbers and dates; among categories they are levels.
MISSING_MARKERS = frozenset(
    {"", "?", ".", "-", "--", "–", "—", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none"}
    | {"missing", "unknown", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)

_CURRENCY = r"[A-Z]{0,2}\p{Sc}"
_WORD_UNIT = r"[\p{L}°][\p{L}°/]{0,7}[23]?"
_SAMPLE_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Reading:
    """What a column's cells say as numbers."""

    values: Floats
    """NaN where a cell is missing or unreadable."""
    unreadable: Booleans
    ambiguous: Booleans
    """Cells such as "1,234" where nothing shows whether the comma is a decimal mark."""
    decimal: str | None
    unit: str


def is_missing(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase().is_in(list(MISSING_MARKERS)).fill_null(True)


def read_spelled(cells: pl.Series, decimal: str | None, unit: str | None = None) -> Reading:
    """The column's own cells decide its decimal mark; `decimal` holds where they cannot.

    A column has one unit, so that dollars and euros are never mixed. None finds it.
    """
    cells = cells.str.normalize("NFKC").str.replace("−", "-", literal=True).str.strip_chars()
    unit = _find_unit(cells) if unit is None else unit
    fits = {mark: _fits(cells, mark, pl.escape_regex(unit)) for mark in ".,"}
    decimal = _likelier_mark(fits) or decimal
    mark = decimal or "."
    has_comma = cells.str.contains(",", literal=True).fill_null(False).to_numpy()
    ambiguous = fits["."] & fits[","] & has_comma & (decimal is None)

    bare = cells.str.replace(unit, "", literal=True) if unit else cells
    negative = bare.str.contains(r"^ ?[-(]|-$").fill_null(False).to_numpy()
    dropped = ["(", ")", " ", "'", "’", "," if mark == "." else "."]
    digits = bare.str.replace_many(dropped, [""] * len(dropped)).str.strip_chars("+-")
    sizes = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    values = np.where(fits[mark] & np.isfinite(sizes), np.where(negative, -sizes, sizes), np.nan)
    unreadable = np.isnan(values)
    unreadable[unreadable] = ~is_missing(cells.filter(unreadable)).to_numpy()
    return Reading(values, unreadable, ambiguous, decimal, unit)


def detect_decimal(frame: pl.DataFrame) -> str | None:
    """The decimal mark that the first rows show, if they show one."""
    head = frame.head(max(2, min(1000, _SAMPLE_CELLS // max(frame.width, 1))))
    columns = [column for column in head.iter_columns() if column.dtype == pl.String]
    if not columns:
        return None
    cells = pl.concat(columns, rechunk=True).str.strip_chars()
    return _likelier_mark({mark: _fits(cells, mark, _CURRENCY + "|%") for mark in ".,"})


def _fits(cells: pl.Series, mark: str, unit: str) -> Booleans:
    """Which cells are numbers if `mark` is the decimal mark."""
    point = pl.escape_regex(mark)
    grouped = r"[1-9][0-9]{0,2}(?:[. '’\xa0\u202f][0-9]{3})+"
    if mark == ".":
        # Groups of two before the last are Indian: 12,34,567.
        grouped = r"[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:[, '’\xa0\u202f][0-9]{3})+"
    size = rf"(?:(?:{grouped}|[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    before, after = (rf"(?:(?:{unit}) ?)?", rf"(?: ?(?:{unit}))?") if unit else ("", "")
    amount = before + size + after
    pattern = rf"^(?:[-+]?{amount}|{before}-{size}|{amount}-|{before}\({amount}\){after})$"
    return cells.str.contains(pattern).fill_null(False).to_numpy()


def _likelier_mark(fits: dict[str, Booleans]) -> str | None:
    points, commas = fits["."].sum(), fits[","].sum()
    return None if points == commas else "." if points > commas else ","


def _find_unit(cells: pl.Series) -> str:
    """A word that follows nearly every number, or a currency or percent sign on any cell."""
    cells = cells.filter(cells.str.contains("[0-9]"))
    sample = cells.gather_every(max(1, len(cells) // 500))
    words = Counter(sample.str.extract(f"[0-9] ?({_WORD_UNIT})$").drop_nulls()).most_common(1)
    if words and words[0][1] >= 0.95 * len(sample):
        return str(words[0][0])
    signs = cells.str.extract(f"({_CURRENCY}|%)").drop_nulls()
    return str(signs.mode().min()) if len(signs) else ""
