import datetime as dt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitkit.errors import InputError
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"]
DAYS += ["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d.%m.%y"]
TIMES = ["", " %H:%M", "T%H:%M:%S", "T%H:%M:%S.%fZ", " %H:%M:%S+00:00", " %I:%M %p"]


@pytest.mark.parametrize("day", DAYS)
@settings(max_examples=10)
@given(
    moments=st.lists(st.datetimes(dt.datetime(1975, 1, 1), dt.datetime(2060, 1, 1)), max_size=4),
    time=st.sampled_from(TIMES),
)
def test_written_dates_equal_typed_ones(fitted, day, moments, time):
    moments = [dt.datetime(2001, 12, 25, 13), dt.datetime(2003, 1, 2, 4), *moments]
    cells = [moment.strftime(day + time) for moment in moments]
    typed = [dt.datetime.strptime(cell, day + time) for cell in cells]
    assert fitted({"d": cells}).values == fitted({"d": typed}).values


def test_the_terms_of_a_date(fitted):
    days = [dt.date(2020, 1, 1) + dt.timedelta(days) for days in range(0, 800, 3)]
    result = fitted({"d": [*map(str, days), "n/a"]})
    assert result.encoder.term_count == 1 + 1 + 12 + 7
    assert result.values["d (month)=Mar"] == [day.month == 3 for day in days] + [0]
    assert result.values["d (weekday)=Sun"] == [day.weekday() == 6 for day in days] + [0]
    assert result.values["d=(missing)"] == [0] * len(days) + [1]
    np.testing.assert_allclose(np.diff(result.values["d (years)"][:-1]), 3 / 365.25)
    assert result.encoder.scales[0] == pytest.approx(np.std(result.values["d (years)"]))


def test_zones_are_converted_to_one(fitted):
    result = fitted(
        {"d": ["2024-01-01T12:00:00+02:00", "2024-01-09T10:00:00Z", "2024-01-05T09:00"]}
    )
    assert result.values["d (hour)=10"] == [1, 1, 0]


def test_months_without_a_day(fitted):
    months = fitted({"d": ["2020-01", "2021-06"]})
    assert months.values == fitted({"d": ["2020-01-01", "2021-06-01"]}).values


def test_an_ambiguous_order_needs_the_option_and_is_then_remembered(read, fitted):
    text = "d,x\n01/02/2024,1\n03/04/2024,2\n"
    with pytest.raises(InputError, match=r"'01/02/2024' in row 2 .*--day-first"):
        fitted(read(text))
    result = fitted(read(text, day_first=True))
    assert result.values == fitted({"d": ["2024-02-01", "2024-04-03"], "x": [1, 2]}).values
    assert result.apply(read(text)) == result.values
    with pytest.raises(InputError, match="not a date with the day first"):
        result.apply({"d": "12/25/2024", "x": 1})


def test_a_date_that_does_not_exist_is_named(fitted):
    with pytest.raises(InputError, match="'2024-02-30' in row 29"):
        fitted({"d": [f"2024-02-{day:02}" for day in range(1, 31)]})


def test_dates_that_read_the_same_either_way_teach_no_order(fitted):
    result = fitted({"d": ["01/01/2019", "01/01/2020"]})
    assert result.apply({"d": "12/25/2024"}) == result.apply({"d": "2024-12-25"})
    with pytest.raises(InputError, match="--day-first or --month-first"):
        result.apply({"d": "03/04/2024"})


def test_a_rare_way_of_writing_a_date_is_read_too(fitted):
    days = [dt.date(2020, 1, 1) + dt.timedelta(days) for days in range(500)]
    cells = [day.strftime("%d %b %Y") for day in days]
    cells[3] = str(days[3])
    assert fitted({"d": cells}).values == fitted({"d": days}).values


@pytest.mark.parametrize("year", ["2024", "24"])
def test_the_order_applies_to_dotted_dates_and_is_remembered(read, fitted, year):
    text = f"d,x\n01.02.{year},1\n03.04.{year},2\n"
    result = fitted(read(text, day_first=False))
    assert result.values == fitted({"d": ["2024-01-02", "2024-03-04"], "x": [1, 2]}).values
    assert result.apply(read(text)) == result.values
    usual = fitted({"d": ["2024-02-01", "2024-04-03"], "x": [1, 2]})
    assert fitted(read(text)).values == usual.apply(read(text)) == usual.values


def test_dotted_dates_can_show_that_the_month_is_first(fitted):
    result = fitted({"d": ["01.02.2024", "12.25.2024"]})
    assert result.values == fitted({"d": ["2024-01-02", "2024-12-25"]}).values


@pytest.mark.parametrize("form", ["25/02/{}", "02/25/{}", "25.02.{}", "25-Feb-{}"])
def test_years_of_two_digits_run_from_1970_to_2069(fitted, form):
    years = [1970, 1999, 2000, 2055, 2069]
    result = fitted({"d": [form.format(str(year)[2:]) for year in years]})
    assert result.values == fitted({"d": [dt.date(year, 2, 25) for year in years]}).values


@pytest.mark.parametrize("neighbour", ["25/12/2024", "12/25/2024"])
def test_other_rows_never_settle_the_order_in_prediction(read, fitted, neighbour):
    result = fitted({"d": ["2024-01-02", "2024-03-04"]})
    text = f"d,x\n{neighbour},1\n03/04/2024,2\n"
    with pytest.raises(InputError, match=r"'03/04/2024' in row 3 .*training dates.*--day-first"):
        result.apply(read(text))
    day_first = neighbour.startswith("25")
    meant = ["2024-12-25", "2024-04-03" if day_first else "2024-03-04"]
    assert result.apply(read(text, day_first=day_first)) == result.apply({"d": meant})


def test_dotted_dates_do_not_change_order_in_prediction(fitted):
    with pytest.raises(InputError, match=r"'12.25.2024' in row 1 .*--month-first"):
        fitted({"d": ["2024-01-02", "2024-03-04"]}).apply({"d": ["01.02.2024", "12.25.2024"]})


def test_an_order_given_with_typed_dates_is_remembered(fitted):
    days = {"d": [dt.date(2024, 1, 2), dt.date(2024, 3, 4)]}
    result = fitted(read_table(days, ReadOptions(day_first=False)))
    assert result.apply({"d": ["01/02/2024", "03/04/2024"]}) == result.values
