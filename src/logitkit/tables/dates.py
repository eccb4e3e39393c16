"""Date columns: a trend, and the month, weekday and hour where the dates span enough of them."""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.tables.counted import Count, Counted
from logitkit.tables.design import Slot, flag
from logitkit.tables.numbers import Summary, summarise
from logitkit.tables.table import quote

_DAYS_A_YEAR = 365.25
# Not the calendar module's names, which follow the locale.
_CYCLES = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "hour": tuple(str(hour) for hour in range(24)),
}
# Within less than this many days, a cycle's levels would only stand for single dates.
_LEAST_SPAN = {"month": 300, "weekday": 14, "hour": 2}


@dataclass(frozen=True)
class DateColumn:
    """The first term is the years since `origin`, which is 0 for a missing date."""

    name: str
    origin: float
    """The mean date in training, in days since 1970."""
    scale: float
    indicator: bool
    cycles: tuple[str, ...]
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if not set(self.cycles) <= set(_CYCLES):
            raise ValueError(f"the cycles of {self.name!r} are not known")

    @property
    def terms(self) -> list[str]:
        levels = [f"{self.name} ({cycle})={at}" for cycle in self.cycles for at in _CYCLES[cycle]]
        return [f"{self.name} (years)", *[f"{self.name}=(missing)"] * self.indicator, *levels]

    def encode(self, days: Floats) -> tuple[list[Slot], list[str]]:
        missing = np.isnan(days)
        days = np.where(missing, self.origin, days)
        trend = Slot(1, flag(~missing).positions, (days - self.origin) / _DAYS_A_YEAR)
        cycles = [
            Slot(len(_CYCLES[cycle]), np.where(missing, -1, _place_in(cycle, days)))
            for cycle in self.cycles
        ]
        ending = f" with the training mean, in {quote(self.name)}."
        notes: list[str] = [Counted(Count("Filled ", int(missing.sum()), "missing date", ending))]
        return [trend, *[flag(missing)] * self.indicator, *cycles], notes if missing.any() else []


@dataclass(frozen=True, eq=False)
class DateFigures:
    """What `fit_dates` needs to know of a column. The figures for two sets of rows add up."""

    days: Summary
    places: dict[str, set[int]]
    """For each cycle, places in it that occur: at least two, if there are two."""

    @classmethod
    def of(cls, days: Floats) -> "DateFigures":
        known, places = days[~np.isnan(days)], {cycle: set[int]() for cycle in _CYCLES}
        for cycle, seen in places.items():
            for some in (known[:1000], known):
                if len(seen) < 2 and len(some):
                    own = _place_in(cycle, some)
                    seen |= {int(own.min()), int(own.max())}
        return cls(summarise(days[None]), places)

    def __add__(self, other: "DateFigures") -> "DateFigures":
        places = {cycle: seen | other.places[cycle] for cycle, seen in self.places.items()}
        return DateFigures(self.days + other.days, places)


def fit_dates(name: str, figures: DateFigures, day_first: bool | None) -> DateColumn:
    days = figures.days
    span = days.highest[0] - days.lowest[0]
    cycles = tuple(
        cycle for cycle in _CYCLES if span >= _LEAST_SPAN[cycle] and len(figures.places[cycle]) > 1
    )
    scale = float(days.deviation[0]) / _DAYS_A_YEAR if span else 1.0
    has_gaps = bool(days.present[0] < days.rows)
    return DateColumn(name, float(days.mean[0]), scale, has_gaps, cycles, day_first)


def _place_in(cycle: str, days: Floats) -> Integers:
    hours = np.rint(days * 86_400_000).astype(np.int64) // 3_600_000
    if cycle == "hour":
        return (hours % 24).astype(np.int8)
    if cycle == "weekday":
        return ((hours // 24 + 3) % 7).astype(np.int8)  # 1970 began on a Thursday.
    months = (hours // 24).astype("datetime64[D]").astype("datetime64[M]")
    return (months.astype(np.int64) % 12).astype(np.int8)
