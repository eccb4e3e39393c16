"""Columns that hold both real numbers and text."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table


@pytest.fixture(params=["dict", "pandas", "xlsx", "json", "jsonl", "nested", "parts"])
def source(request, tmp_path):
    """Some cells as the column `a.x` of each kind of source that keeps their types."""

    def source(cells):
        kind, path = request.param, tmp_path / "data"
        if kind in ("dict", "pandas"):
            return {"a.x": cells} if kind == "dict" else pd.DataFrame({"a.x": cells})
        if kind == "xlsx":
            with xlsxwriter.Workbook(path) as book:
                book.add_worksheet().write_column(0, 0, ["a.x", *cells])
        elif kind == "parts":
            path.mkdir(exist_ok=True)
            for at, cell in enumerate(cells):
                pl.DataFrame({"a.x": [cell]}).write_parquet(path / f"{at}.parquet")
        else:
            rows = [{"a": {"x": cell}} if kind == "nested" else {"a.x": cell} for cell in cells]
            path.write_text(
                json.dumps(rows) if kind == "json" else "\n".join(map(json.dumps, rows))
            )
        return path

    return source


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([2.125, "?"], [2.125, 2]),
        ([2.125, "1,5", -0.25, "1.500", 7], [2.125, 1.5, -0.25, 1500, 7]),
        ([1.25e-12, 0.1234567890123, "?"], [1.25e-12, 0.1234567890123, 2]),
    ],
)
def test_a_real_number_keeps_its_value_under_decimal_commas(fitted, source, cells, numbers):
    assert fitted({"a.x": ["1,5", "2,5"]}).apply(source(cells))["a.x"] == numbers


def test_training_with_decimal_commas(fitted, source):
    table = read_table(source([2.125, "?", 4.125]), ReadOptions(decimal=","))
    assert fitted(table).values["a.x"] == [2.125, 3.125, 4.125]


def test_real_numbers_are_the_same_levels_as_written_ones(fitted, source):
    cells = [2.125, "low", 0.5, "high", 3.0]
    result = fitted(source(cells), categorical=["a.x"])
    assert result.values == fitted({"a.x": list(map(str, cells))}, categorical=["a.x"]).values


@pytest.mark.parametrize("number", [np.float32(2.125), np.float64(2.125), Decimal("2.125")])
def test_other_types_of_number(fitted, number):
    assert fitted({"x": ["1,5", "2,5"]}).apply({"x": [number, "NA"]})["x"] == [2.125, 2]


def test_an_infinity_does_not_change_its_neighbours(fitted):
    table = read_table({"x": [2.125, np.inf, 4.125]}, ReadOptions(decimal=","))
    result = fitted(table, numeric=["x"])
    assert result.values["x"] == result.apply(table)["x"] == [2.125, 3.125, 4.125]
