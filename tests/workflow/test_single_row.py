"""One row skips the table reader, and must get the answer and the messages that a table does."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import logitkit
from logitkit import InputError
from logitkit.tables.single_row import RowEncoder

NUMBERS = st.one_of(
    st.floats(),
    st.integers(),
    st.sampled_from([None, True, "", "NA", " ? ", "12", "-3.25", "1,5", "1.234", "$4", "x", "1e3"]),
)
LEVELS = st.one_of(
    st.sampled_from(["red", " RED.", "green", "mauve", "", None, np.nan, "1", "1.0", "2,5", "NA"]),
    st.sampled_from([1, 1.0, 2, 2.5, True, -0.0, 10**7, np.float64(1), np.int64(2)]),
    st.text(max_size=3),
)
TEXTS = st.one_of(st.sampled_from(["great café", "a waste waste", "", None, 3]), st.text())
FORMS = {
    "dict": lambda row: row,
    "records": lambda row: [row],
    "columns": lambda row: {name: [cell] for name, cell in row.items()},
    "pandas": lambda row: pd.DataFrame([row]),
    "polars": lambda row: pl.DataFrame([row]),
}


@pytest.fixture(scope="module", params=["liked", "kind"])
def model(request, orders):
    table = orders.with_columns(
        size=pl.Series(["1", "2", "true", None] * 30), kind=pl.Series(["a", "b", "c"] * 40)
    )
    return logitkit.fit(table, request.param, features=["price", "colour", "size", "review"], C=1)


def outcome(model, data, **reading):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return model.predict_proba(data, **reading), [str(each.message) for each in caught]
        except InputError as error:
            return 0, str(error)


@settings(max_examples=120)
@given(price=NUMBERS, colour=LEVELS, size=LEVELS, review=TEXTS, form=st.sampled_from(list(FORMS)))
def test_one_row_gets_what_the_table_path_gives(model, price, colour, size, review, form):
    if form in ("polars", "pandas") and isinstance(price, int):
        price %= 2**63
    data = FORMS[form](
        {"Review": review, "other": 1, "size": size, "price": price, "colour": colour}
    )
    # Any reading option, even an idle one, leads to the table path.
    (quick, said), (slow, expected) = outcome(model, data), outcome(model, data, day_first=None)
    assert said == expected
    np.testing.assert_allclose(quick, slow, rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_rows_take_the_short_way(model, form):
    row = {"price": 21.5, "colour": "Red", "size": 2, "review": "a great gift"}
    assert RowEncoder(model.schema.encoder).encode(FORMS[form](row)) is not None


def test_a_missing_column_is_named(model):
    with pytest.raises(InputError, match="no column 'price'"):
        model.predict({"colour": "red", "size": 2, "review": ""})


def test_a_model_that_has_predicted_can_be_pickled(model):
    row = {"price": 21.5, "colour": "red", "size": 2, "review": "a great gift"}
    expected = model.predict_proba(row)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(row), expected)
