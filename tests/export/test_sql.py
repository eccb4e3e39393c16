import itertools
import sqlite3

import duckdb
import polars as pl
import psycopg
import pytest

from logitkit import InputError
from logitkit.export.sql import to_sql
from logitkit.export.sql_syntax import total
from logitkit.tables.spelling import MISSING_MARKERS

AMOUNTS = ["0.5", "1.5", "4", ""]


def test_numbers_held_as_text(database, agree, made_up):
    model = made_up({"x": AMOUNTS})
    cells = ["1", " -2.5 ", "+.5", "3.", "1e-1", "-2.E+0", "007", "0." + "0" * 200 + "1", None, " "]
    frame = pl.DataFrame({"x": [*cells, *(f" {each.upper()}" for each in sorted(MISSING_MARKERS))]})
    agree(database(to_sql(model), frame), model, frame)


def test_text_is_read_as_a_number_exactly_when_python_reads_it(database, agree, made_up):
    model = made_up({"x": AMOUNTS})
    cells = ["".join(each) for n in range(1, 6) for each in itertools.product("1.e+-", repeat=n)]
    cells += ["1,234", "12 kg", "0x10", "1_0", "inf", "1 2", "?X.", "x", "%", "9" * 200]
    frame = pl.DataFrame({"x": cells})
    result = database(to_sql(model), frame)
    readable = (frame["x"].cast(float, strict=False).abs() < 1e150).fill_null(False)
    readable |= frame["x"].is_in(list(MISSING_MARKERS))
    assert result["prediction"].is_not_null().to_list() == readable.to_list()
    agree(result.filter(readable), model, frame.filter(readable))


@pytest.mark.parametrize(
    ("training", "readable", "unread"),
    [
        (
            ["$1", "$2.5", "$4"],
            ["$3", "-$2", "$-1", "$ 2", "2 $", "1.5", "?", None],
            ["$", "€2", "$?"],
        ),
        (["1 kg", "2.5 kg", "4 kg"], ["3 kg", "2kg", "1", ""], ["kg", "2 g", "1,234 kg"]),
        (["1,5", "2,25", "4"], ["1,75", "-2", "N.A.", ".", None], ["1.234", "1.234,5"]),
        (["1,5", "2,25", "4"], [1.234, -1.234, 2.0, None], []),
        (["1,5", "2,25", "4"], [1, -2, None], []),
        ([0, 1, 1, 0], [True, False, None], []),
    ],
)
def test_units_decimal_commas_and_flags(database, agree, made_up, training, readable, unread):
    model = made_up({"x": training})
    result = database(to_sql(model), pl.DataFrame({"x": readable + unread}))
    agree(result.head(len(readable)), model, pl.DataFrame({"x": readable}))
    assert result["prediction"].null_count() == len(unread)


def test_a_lenient_column_takes_words_for_missing(database, agree, made_up):
    model = made_up({"x": [*AMOUNTS, "oops"]}, numeric="x")
    frame = pl.DataFrame({"x": ["oops", "2 or 3", "<5", "2", None, "(3)"]})
    result = database(to_sql(model), frame)
    agree(result.head(5), model, frame.head(5))
    assert result.row(5) == (None,) * 3


@pytest.mark.parametrize("levels", [["Yes", "No"], ["t", "f"], ["1", "0"]])
def test_levels_that_the_database_imported_as_booleans(database, agree, made_up, levels, request):
    model = made_up({"c": levels}, categorical="c")
    # SQLite has no such type, and imports the text as it is.
    cells = levels if "sqlite" in request.node.name else [True, False]
    agree(database(to_sql(model), pl.DataFrame({"c": cells})), model, pl.DataFrame({"c": levels}))


def test_nan_among_numbered_levels_is_missing(database, agree, made_up):
    model = made_up({"c": [1.0, 2.0, None]}, categorical="c")
    frame = pl.DataFrame({"c": [1.0, float("nan"), None]})
    agree(database(to_sql(model), frame), model, frame)


def test_a_sum_may_be_longer_than_an_expression_may_be_deep(database):
    query = f"SELECT {total(['x'] * 3000)} AS sum FROM data"
    assert database(query, pl.DataFrame({"x": [2]})).item() == 6000


def test_the_deepest_lookup_still_parses_inside_another_query(database, agree, made_up):
    levels = ["".join(each) for each in itertools.product("a\\", repeat=10)]
    model, frame = made_up({"c": levels * 5}, categorical="c"), pl.DataFrame({"c": levels[::50]})
    query = f"SELECT * FROM (SELECT * FROM ({to_sql(model)}) AS a) AS b"
    agree(database(query, frame), model, frame)


@pytest.mark.parametrize("table", ["step1", 'my "table"; --'])
def test_the_table_and_the_kept_columns_may_have_any_name(database, made_up, table):
    model = made_up({"x": AMOUNTS})
    frame = pl.DataFrame({"total": [7, 8], "x": [1.0, 2.0], "it's": ["a", None]})
    query = to_sql(model, table, keep=["total", "it's", "x"])
    result = database(f"SELECT * FROM ({query}) AS inner_query", frame, table)
    assert result.columns == ["total", "it's", "x", "prediction", "p_no", "p_yes"]
    assert result.select(frame.columns).equals(frame)


def test_a_table_in_a_schema(made_up):
    model = made_up({"x": AMOUNTS})
    with duckdb.connect() as database:
        database.execute("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS x")
        database.execute('CREATE TABLE "s.t" AS SELECT 2 AS x')
        assert database.execute(to_sql(model, "s.t", "x")).fetchone()[0] == 1
        assert database.execute(to_sql(model, ["s.t"], "x")).fetchone()[0] == 2


def test_a_column_that_the_table_lacks_is_an_error(database, made_up):
    query = to_sql(made_up({"colour": ["red", "blue"]}))
    with pytest.raises((sqlite3.Error, duckdb.Error, psycopg.Error), match="colour"):
        database(query, pl.DataFrame({"color": ["red"]}))


def test_the_query_holds_no_control_characters(made_up):
    query = to_sql(made_up({"c": ["\x1b[2J", "a\u202eb", "a\r\nb"]}, ["\x07", "b"]))
    assert all(line.isprintable() for line in query.replace('"p_\x07"', "").split("\n"))


def test_what_sql_cannot_hold_is_refused_by_name(made_up):
    with pytest.raises(InputError, match="takes for 'age'"):
        to_sql(made_up({"age": AMOUNTS, "AGE": AMOUNTS}))
    with pytest.raises(InputError, match="takes for 'Prediction'"):
        to_sql(made_up({"x": AMOUNTS}), keep="Prediction")
    with pytest.raises(InputError, match="--table"):
        to_sql(made_up({"x": AMOUNTS}), "sales.")
    with pytest.raises(InputError, match=r"'c' has levels near 0\.3"):
        to_sql(made_up({"c": [0.3, 0.1 + 0.2]}, categorical="c"))


def test_width_is_limited_and_unused_columns_do_not_count(made_up):
    model = made_up({f"x{at}": [0.5, 1.5, 4.0] for at in range(1700)})
    with pytest.raises(InputError, match=r"1,700 columns.*onnx"):
        to_sql(model)
    model.slopes[:, 1:] = 0
    assert '"x0"' in to_sql(model)
    assert '"x1"' not in to_sql(model)
