"""Levels for inference: none pooled, none that stands for a missing cell, the reference first."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from logitkit.arrays import Booleans
from logitkit.errors import InputError
from logitkit.tables.cells import Distinct, level_keys
from logitkit.tables.levels import LevelColumn
from logitkit.tables.spelling import MISSING_MARKERS
from logitkit.tables.table import quote, quote_some

# These mark a missing number, but they are answers where the cells are words.
_ANSWERS = {"none", "unknown", "missing", "-", "nat"}


def missing_levels(distinct: Distinct) -> Booleans:
    """Which rows hold no level."""
    markers = set(MISSING_MARKERS - _ANSWERS)
    # Beside other codes such as EU, NA is Namibia or North America.
    codes = distinct.values.str.strip_chars().str.contains("^[A-Z]{2}$") & (distinct.keys != "na")
    if distinct.keys.filter(codes).n_unique() > 1:
        markers.remove("na")
    missing: Booleans = distinct.keys.is_in(list(markers)).to_numpy()[distinct.codes]
    return missing


def order_levels(name: str, distinct: Distinct, reference: str | None) -> LevelColumn:
    tally = distinct.tally()
    keys, spellings = tally["key"].to_list(), tally["spelling"].to_list()
    order = reference_first(name, keys, spellings, reference)
    return LevelColumn(name, tuple(keys[at] for at in order), tuple(spellings[at] for at in order))


def reference_first(
    column: str, keys: Sequence[str], spellings: Sequence[str], reference: str | None
) -> list[int]:
    if reference is None:
        return list(range(len(keys)))
    key = level_keys(pl.Series([reference]))[0]
    if key not in keys:
        raise InputError(
            f"--reference: no complete row has {quote(reference)} in column {quote(column)}. "
            f"Choose from {quote_some(spellings, 10)}."
        )
    return list(np.argsort([each != key for each in keys], kind="stable"))
