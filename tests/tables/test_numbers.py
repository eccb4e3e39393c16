import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer

from logitkit.errors import InputError
from logitkit.tables.roles import read_groups, read_offsets, read_weights


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1 234,5", "2\xa0000", "0,125"], [1234.5, 2000, 0.125]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.50", "-$3", "$-4", "($5)", "6"], [1200.5, -3, -4, -5, 6]),
        (["$ -5", "$ (1,234.50)", "$ 3"], [-5, -1234.5, 3]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["45%", "7.5 %"], [45, 7.5]),
        (["7 kg", "8.5kg"], [7, 8.5]),
        (["−3", "4-", "１２", " 1e3 "], [-3, -4, 12, 1000]),
    ],
)
def test_numbers_as_people_write_them(fitted, cells, numbers):
    result = fitted({"x": cells})
    assert result.values == result.apply({"x": cells}) == {"x": numbers}


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=8, unique=True),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "£{}", "{} €", "{}%"]),
)
def test_formatted_amounts_are_read_back(fitted, cents, marks, form):
    amounts = [amount / 100 for amount in cents]
    cells = [form.format(f"{each:,.2f}".translate(str.maketrans(",.", marks))) for each in amounts]
    assert fitted({"x": cells}).values["x"] == amounts


def test_the_rest_of_the_file_settles_an_ambiguous_number(read, fitted):
    assert fitted(read("a;b\n1.234;0,5\n2.500;1,25\n")).values["a"] == [1234, 2500]
    assert fitted(read("a;b\n1,234;0,5\n2,500;1,25\n")).values["a"] == [1.234, 2.5]
    assert fitted(read('a,b\n"1,234",1\n"2,500",2\n')).values["a"] == [1234, 2500]
    assert fitted(read('a,b\n1.234,"1,2"\n2.500,"3,4"\n')).values["a"] == [1.234, 2.5]


def test_an_ambiguous_comma_needs_the_option(read, fitted):
    text = "a;b\n1,234;1\n2,500;2\n"
    with pytest.raises(InputError, match=r"'1,234' in row 2 .*--decimal"):
        fitted(read(text))
    assert fitted(read(text, decimal=",")).values["a"] == [1.234, 2.5]
    assert fitted(read(text, decimal=".")).values["a"] == [1234, 2500]


def test_one_new_row_is_read_with_the_training_files_decimal_mark(read, fitted):
    result = fitted(read("a;b\n1.234,5;1\n2,5;2\n"))
    assert result.apply(read("a;b\n1.500;1\n"))["a"] == [1500]
    assert result.apply(read("a,b\n1.500,1\n"))["a"] == [1.5]


def test_markers_among_numbers_are_missing_cells(fitted):
    result = fitted({"x": ["1", " ", "?", "NA", "5", "#DIV/0!"]})
    assert result.values == {"x": [1, 3, 3, 3, 5, 3], "x=(missing)": [0, 1, 1, 1, 0, 1]}
    assert "4 missing numbers" in result.design.notes[0]


@pytest.mark.parametrize("zero_share", [0, 0.95])
def test_imputation_and_scales_match_scikit_learn(fitted, zero_share):
    random = np.random.default_rng(0)
    matrix = random.normal(5, 3, (3000, 200)) * (random.random((3000, 200)) >= zero_share)
    matrix[:, ::3][random.random((3000, 67)) < 0.01] = np.nan
    frame = pl.DataFrame(matrix)
    result = fitted(frame.cast(pl.String))
    judged = SimpleImputer(add_indicator=True).fit_transform(matrix)
    assert (result.design.dense is None) == bool(zero_share)
    np.testing.assert_allclose(np.array(list(result.values.values())).T, judged)
    np.testing.assert_allclose(result.encoder.scales, [*judged[:, :200].std(axis=0), *[1] * 67])
    assert result.apply(frame) == result.values


@pytest.mark.parametrize("slip", ["14.6 9", "inf", "1e999", "1e200", "12 €"])
def test_a_slip_among_numbers_is_named_and_can_be_waived(fitted, slip):
    cells = {"x": [f"${at}.5" if "€" in slip else f"{at}.5" for at in range(5000)]}
    cells["x"][4321] = slip
    with pytest.raises(InputError, match=r"'x' has .* in row 4321 .*--numeric"):
        fitted(cells)
    result = fitted(cells, numeric=["x"])
    assert np.flatnonzero(result.values["x=(missing)"]).tolist() == [4321]
    assert "row 4321" in result.design.notes[0]
    assert result.apply({"x": slip})["x=(missing)"] == [1]


def test_prediction_refuses_what_is_not_a_number(fitted):
    with pytest.raises(InputError, match="'tall' in row 1"):
        fitted({"x": [1.5, 2.5]}).apply({"x": ["1", "tall"]})


def test_weights_offsets_and_groups(read):
    table = read("w;o;g\n1,5;-2;b\n0;0,25; B\n2;1;a\n")
    assert read_weights(table, "W").tolist() == [1.5, 0, 2]
    assert read_offsets(table, "o").tolist() == [-2, 0.25, 1]
    assert read_groups(table, "g").tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("reader", "cell"),
    [(read_weights, "-1"), (read_weights, ""), (read_offsets, "x"), (read_groups, "")],
)
def test_a_faulty_weight_offset_or_group_is_named(read, reader, cell):
    with pytest.raises(InputError, match="row 3 of"):
        reader(read(f"c,y\n1,a\n{cell},b\n", ["y"]), "c")


@pytest.mark.parametrize("row", [1, 2, 4321])
def test_one_currency_sign_among_many_numbers(fitted, row):
    cells = [f"{at}.5" for at in range(5000)]
    cells[row] = "$" + cells[row]
    assert fitted({"x": cells}).values["x"] == [at + 0.5 for at in range(5000)]
