"""Dates as people write them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from logitkit.arrays import Booleans, Floats
from logitkit.errors import InputError
from logitkit.tables.cells import Distinct, find_distinct
from logitkit.tables.spelling import is_missing
from logitkit.tables.table import Table

DATE_START = (
    r"^\s*(?:[0-9]{1,4}[-/][0-9]{1,2}[-/][0-9]{1,4}|[0-9]{4}-[0-9]{2}$"
    # With points, a date must not look like a version number.
    r"|[0-9]{4}\.[0-9]{1,2}\.[0-9]|[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}|(?:[0-9]{2}\.){2}[0-9]{2}"
    r"|[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{2,4}|[A-Za-z]{3,9} [0-9]{1,2},? [0-9]{4})"
)
# A year of two digits comes first: %Y would read "24" as the year 24. %y gives 1970 to 2069.
_UNAMBIGUOUS = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%B{mark}{year}" for mark in " -" for year in ("%y", "%Y")),
    *("%B %d, %Y", "%B %d %Y", "%Y-%m"),
)
_TIMES = (
    "",
    *(
        f"{gap}{clock}{zone}"
        for gap in " T"
        for clock in ("%H:%M:%S%.f", "%H:%M")
        for zone in ("", "%#z", " UTC")
    ),
    " %I:%M %p",
    " %I:%M:%S %p",
)
_MILLISECONDS_A_DAY = 86_400_000
_YEAR_1000 = -354_285


@dataclass(frozen=True, eq=False)
class DateReading:
    days: Floats
    """Since 1970, in UTC where a zone is given. NaN where a cell is missing or unreadable."""
    unreadable: Booleans
    ambiguous: Booleans
    day_first: bool | None


def is_date_type(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime)


def typed_dates(column: pl.Series, day_first: bool | None = None) -> DateReading:
    nowhere = np.zeros(len(column), dtype=bool)
    return DateReading(_to_days(column), nowhere, nowhere, day_first)


def read_dates(distinct: Distinct, day_first: bool | None, may_learn: bool = True) -> DateReading:
    """Without `day_first`, the order that reads more of the cells is taken if `may_learn`.

    Otherwise each cell is read by itself, so that it makes no difference how rows are chunked.
    Dates with points have the day first while no order is known.
    """
    cells = distinct.values.str.strip_chars()
    shaped = cells.str.contains(DATE_START).to_numpy()
    either = shaped & cells.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.]").to_numpy()
    days = _parse(cells, shaped & ~either, _UNAMBIGUOUS)
    ambiguous = np.zeros(len(cells), dtype=bool)
    if either.any():
        orders = (True, False) if day_first is None else (day_first,)
        readings = {order: _parse(cells, either, _ordered_formats(order)) for order in orders}
        counts = {order: np.isfinite(readings[order]).sum() for order in orders}
        # Cells such as 01/01/2024 say nothing about later ones.
        if day_first is None and may_learn and counts[True] != counts[False]:
            day_first = bool(counts[True] > counts[False])
        if day_first is None:
            dotted = cells.str.contains(r"^[0-9]+\.").to_numpy()
            found, ambiguous = _without_order(readings[True], readings[False], dotted, may_learn)
        else:
            found = readings[day_first]
        days[either] = found[either]
    unreadable = np.isnan(days)
    unreadable[unreadable] = ~is_missing(cells.filter(unreadable)).to_numpy()
    rows = distinct.codes
    return DateReading(days[rows], unreadable[rows], ambiguous[rows], day_first)


def _without_order(
    day_first: Floats, month_first: Floats, dotted: Booleans, is_whole: bool
) -> tuple[Floats, Booleans]:
    """The days, from their two readings, and the cells that need to be told the order."""
    as_day, as_month = np.isfinite(day_first), np.isfinite(month_first)
    if is_whole:
        # A training column keeps to one order, so 25/12/2024 beside 12/25/2024 is refused.
        return day_first, as_day & ~dotted & (day_first != month_first)
    ambiguous = as_month & np.where(dotted, ~as_day, as_day & (day_first != month_first))
    return np.where(as_day, day_first, month_first), ambiguous


def read_days(table: Table, name: str, day_first: bool | None) -> Floats:
    """A column that is known to hold dates. The user's `table.day_first` overrules `day_first`."""
    cells = table.column(name)
    if is_date_type(cells.dtype):
        return typed_dates(cells).days
    day_first = day_first if table.day_first is None else table.day_first
    reading = read_dates(find_distinct(table, name), day_first, may_learn=False)
    if reading.ambiguous.any():
        raise InputError(
            f"{table.name_cell(name, int(reading.ambiguous.argmax()))}, and the training dates did "
            "not show whether the day or the month comes first. Give --day-first or --month-first."
        )
    check_dates(table, name, reading)
    return reading.days


def check_dates(table: Table, name: str, reading: DateReading) -> None:
    if reading.ambiguous.any():
        raise InputError(
            f"{table.name_cell(name, int(reading.ambiguous.argmax()))}, where either the day or "
            "the month could come first. Give --day-first or --month-first."
        )
    if reading.unreadable.any():
        order = {True: " with the day first", False: " with the month first", None: ""}
        raise InputError(
            f"{table.name_cell(name, int(reading.unreadable.argmax()))}, which is not a date"
            f"{order[reading.day_first]} like the others. Write it as 2024-12-31 or empty the cell."
        )


def _ordered_formats(day_first: bool) -> tuple[str, ...]:
    first, second = ("%d", "%m") if day_first else ("%m", "%d")
    return tuple(f"{first}{mark}{second}{mark}{year}" for mark in "/-." for year in ("%y", "%Y"))


def _parse(cells: pl.Series, chosen: Booleans, dates: tuple[str, ...]) -> Floats:
    """A rare format shows only once the common ones are read, so this goes round again."""
    days = np.full(len(cells), np.nan)
    while chosen.any():
        found = _parse_common(cells, chosen, dates)
        read = ~np.isnan(found)
        if not read.any():
            break
        days[read], chosen = found[read], chosen & ~read
    return days


def _parse_common(cells: pl.Series, chosen: Booleans, dates: tuple[str, ...]) -> Floats:
    """Try each format on the cells that no earlier one has read."""
    days = np.full(len(cells), np.nan)
    timed = cells.str.contains(":", literal=True).to_numpy()
    for time in _TIMES:
        waiting = np.flatnonzero(chosen & np.isnan(days) & (timed == bool(time)))
        for date in dates:
            if len(waiting) == 0:
                break
            # A format is tried on every cell only once it has read one of a spread-out few.
            few = cells.gather(waiting[:: max(1, len(waiting) // 50)])
            if np.isnan(_read_format(few, date + time)).all():
                continue
            days[waiting] = _read_format(cells.gather(waiting), date + time)
            waiting = waiting[np.isnan(days[waiting])]
    return days


def _read_format(cells: pl.Series, format: str) -> Floats:
    if format.startswith("%Y-%m") and "%d" not in format:
        cells, format = cells + "|1", format + "|%d"
    days = _to_days(cells.str.to_datetime(format, time_unit="ms", strict=False, cache=False))
    return np.where(days >= _YEAR_1000, days, np.nan)


def _to_days(column: pl.Series) -> Floats:
    days: Floats = column.dt.epoch("ms").cast(pl.Float64).to_numpy() / _MILLISECONDS_A_DAY
    return days
