"""The rules that tell identifiers, dates, numbers, text and categories apart."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from logitkit.arrays import Booleans, Floats
from logitkit.tables.date_spelling import DATE_START
from logitkit.tables.spelling import is_missing, read_spelled

# A column is numeric, or dates, when this share of its filled cells is. The rest are slips.
CLEAR_MAJORITY = 0.9
# With no more values than this, "0, 1, 2, 3+" is a list of levels and "3+" is not a slip.
FEW_VALUES = 10

_IDENTIFIER_NAME = re.compile(
    r"(^| )(id|uuid|guid)$|^id |^(row ?names?|unnamed 0|(row|user|customer|client|order)id)$"
)
_COUNTER_NAME = re.compile(
    r"(^| )(index|idx|key|no|nr|num|number|code|row|serial|customer|account)$|^$"
)
# These scripts put no spaces between words, so their words are counted by length.
_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"
_SOUTH_EAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_IDEOGRAPHS}]{{1,2}}|[{_SOUTH_EAST_ASIAN}]{{1,5}}|[^\s{_IDEOGRAPHS}]+"


def spread_sample(column: pl.Series, size: int = 300) -> pl.Series:
    """Filled cells from all over a column, because files are often sorted."""
    filled = column.drop_nulls()
    return filled.gather_every(max(1, len(filled) // size))


def could_be_numbers(sample: pl.Series, decimal: str | None) -> bool:
    sample = sample.filter(~is_missing(sample))
    if 2 * sample.str.contains(r"^.{0,8}\d.{0,40}$").sum() < len(sample):
        return False
    return bool(2 * read_spelled(sample, decimal).unreadable.sum() <= len(sample))


def could_be_dates(sample: pl.Series) -> bool:
    return bool(2 * sample.str.contains(DATE_START).sum() > (~is_missing(sample)).sum())


def readable_share(values: Floats, unreadable: Booleans) -> float:
    readable = np.count_nonzero(~np.isnan(values))
    return float(readable / max(1, readable + unreadable.sum()))


def words_per_cell(sample: pl.Series) -> float:
    words = sample.str.slice(0, 400).str.count_matches(_WORD).to_numpy()
    return float(words.sum() / max(1, np.count_nonzero(words)))


def is_prose(words: float) -> bool:
    """Whether cells are so long that they are text however often they repeat."""
    return words >= 8


def is_text(words: float, level_count: int, filled_count: int) -> bool:
    varied = 2 * level_count > filled_count
    if words >= 3:
        return level_count > 200 or (varied and level_count > 3)
    return words >= 1.5 and varied and level_count > 20


def levels_identify_rows(name: str, level_count: int, filled_count: int) -> bool:
    if level_count >= max(10, CLEAR_MAJORITY * filled_count):
        return True
    # The same customer may have several rows; a shop has many, and its id is a level.
    return is_identifier_name(name) and (
        level_count >= max(20, filled_count / 10) or level_count == filled_count
    )


def is_identifier_name(name: str) -> bool:
    return _IDENTIFIER_NAME.search(_words_of(name)) is not None


def identifying_share(name: str, count: int, span: float) -> float | None:
    """What share of whole numbers must differ for them to be identifiers, if they could be.

    They are if they count the rows, or are nearly all different under a telling name.
    """
    # A measurement almost never fills so narrow a range without repeating itself.
    counts_rows = (count >= 20 and span == count - 1) or (60 <= count <= span + 1 <= 2 * count)
    if (count >= 20 or span == count - 1 > 2) and _COUNTER_NAME.search(_words_of(name)):
        return 0.98
    return 1.0 if counts_rows else None


def is_whole(values: Floats) -> bool:
    return bool(np.all((values == np.rint(values)) | np.isnan(values)))


@lru_cache(maxsize=1)
def _words_of(name: str) -> str:
    """Both customerID and customer_id give: customer id."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
