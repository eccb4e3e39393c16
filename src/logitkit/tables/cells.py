"""A column as its distinct values, so that each is judged once however often it occurs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import polars as pl

from logitkit.arrays import Integers
from logitkit.errors import InputError
from logitkit.tables.table import Table, quote

_SAMPLE_ROWS = 5000

_KEY = pl.col("key")
_KEY_STEPS = (
    _KEY.str.normalize("NFKC").str.to_lowercase(),
    _KEY.str.replace_all(r"[\s\x00\u200b\ufeff]+", " ").str.strip_chars(),
    _KEY.str.replace_all("’", "'", literal=True).str.replace("−", "-", literal=True),
    _KEY.str.replace(r"([^.])\.$", "${1}"),
    # Only with a sign in the exponent, as NumPy writes it: 2e10 may be a code.
    pl.when(_KEY.str.contains(r"^[-+]?[0-9]\.?[0-9]*e[-+][0-9]{1,2}$"))
    .then(_KEY.cast(pl.Float64, strict=False).cast(pl.String))
    .otherwise(_KEY),
    _KEY.str.replace(r"^(?:\+|(-))?0*([0-9]+)(?:(\.[0-9]*[1-9])0*|\.0+|,00?)?$", "${1}${2}${3}"),
    _KEY.str.replace("^-0$", "0"),
)


class SpellingCounts:
    """The ways in which a column's cells are written, and how often."""

    values: pl.Series
    """In no fixed order; "" stands for an empty cell. One may occur twice."""
    counts: Integers

    def count_filled(self) -> tuple[int, int]:
        """How many different spellings are not blank, and how many cells have them."""
        filled = self.values.str.strip_chars().str.len_bytes().to_numpy() > 0
        filled &= self.counts > 0
        return self.values.filter(filled).hash().n_unique(), int(self.counts[filled].sum())

    @cached_property
    def keys(self) -> pl.Series:
        return level_keys(self.values)

    def tally(self) -> pl.DataFrame:
        """Each `key` that occurs, with its `count` and commonest `spelling`, in sorted order."""
        spellings = pl.DataFrame({"key": self.keys, "spelling": self.values, "count": self.counts})
        tally = (
            spellings.lazy()
            .filter(pl.col("count") > 0)
            .with_columns(pl.col("spelling").str.normalize("NFC").str.strip_chars())
            .sort("count", "spelling", descending=[True, False])
            .group_by("key")
            .agg(pl.col("spelling").first(), pl.col("count").sum())
        )
        number = pl.col("key").cast(pl.Float64, strict=False)
        is_number = pl.col("key").str.contains(r"^-?[0-9]+(\.[0-9]+)?$")
        spelling = (
            pl.when(is_number | (pl.col("key") == ""))
            .then("key")
            .otherwise("spelling")
            .alias("spelling")
        )
        order = pl.when(is_number).then(number)
        tally = tally.with_columns(spelling).sort(
            pl.col("key") == "", order, "key", nulls_last=True
        )
        return tally.collect(engine="in-memory")


@dataclass(frozen=True, eq=False)
class Distinct(SpellingCounts):
    values: pl.Series
    codes: Integers
    """Each row's position in `values`."""

    @cached_property
    def counts(self) -> Integers:  # type: ignore[override]
        return np.bincount(self.codes, minlength=len(self.values))

    def look_up(self, positions: dict[str, int], default: int) -> Integers:
        """The position of each distinct value, by its key."""
        found = map(positions.get, self.keys.to_list(), repeat(default))
        return np.fromiter(found, np.int32, len(self.keys))


def find_distinct(table: Table, name: str) -> Distinct:
    given = table.column(name)
    if isinstance(given.dtype, pl.Enum):
        return _from_codes(given.dtype.categories, given)
    column = text_cells(table, name)
    if len(column) > 10 * _SAMPLE_ROWS:
        sample = column.gather_every(len(column) // _SAMPLE_ROWS).drop_nulls()
        if sample.n_unique() > 0.99 * max(len(sample), _SAMPLE_ROWS / 2):
            # Looking for repeats among identifiers or timestamps costs more than it saves.
            return Distinct(column.fill_null(""), np.arange(len(column)))
    column = column.cast(pl.Categorical(pl.Categories.random()))
    assert isinstance(column.dtype, pl.Categorical)
    return _from_codes(column.dtype.categories.to_series(), column)


def _from_codes(values: pl.Series, column: pl.Series) -> Distinct:
    physical, empty = column.to_physical(), len(values)
    codes = physical.cast(pl.UInt32).fill_null(empty) if physical.has_nulls() else physical
    spellings = pl.Series(column.name, [], pl.String).append(values).append(pl.Series([""]))
    return Distinct(spellings.fill_null("") if values.has_nulls() else spellings, codes.to_numpy())


def text_cells(table: Table, name: str) -> pl.Series:
    """Any column as the text that a file would hold."""
    column = table.column(name)
    if not holds_single_values(column.dtype):
        raise InputError(
            f"Column {quote(name)} of {table.name} holds {column.dtype} values. "
            "Convert them to numbers or text."
        )
    if column.dtype == pl.Duration:
        column = column.dt.total_seconds(fractional=True)
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def holds_single_values(dtype: pl.DataType) -> bool:
    return not (dtype.is_nested() or dtype in (pl.Object, pl.Binary))


def level_keys(values: pl.Series) -> pl.Series:
    """What two spellings of one level share: "Yes", " yes" and "YES."; "1", "+01" and "1.0".

    Saved models hold these keys, so a change here changes the model file's format.
    """
    keys = values.alias("key").to_frame().lazy()
    for step in _KEY_STEPS:
        keys = keys.select(step.alias("key"))
    return keys.collect(engine="in-memory").to_series()
