import datetime as dt
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

from logitkit.errors import InputError
from logitkit.tables.chunks import read_chunks
from logitkit.tables.labels import fit_labels
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table

FRAME = pl.DataFrame(
    {
        "age": [31.5, None, 27.123456789012, 58.0],
        "visits": [1, 2, None, 4],
        "city": ["Leeds", "York", None, "York"],
        "member": [True, False, True, True],
        "joined": [dt.date(2020, 1, 5), dt.date(2021, 7, 20), None, dt.date(2022, 3, 1)],
    }
)


def saved(writer):
    def save(folder):
        getattr(FRAME, writer)(folder / "data.any")
        return folder / "data.any"

    return save


def in_parts(folder):
    FRAME[:1].write_csv(folder / "part-2.csv")
    FRAME[1:, ::-1].write_csv(folder / "part-10.csv", separator=";")
    FRAME[:0].write_csv(folder / "part-11.csv")
    (folder / "_SUCCESS").write_text("done")
    return folder


SOURCES = {
    **{
        writer: saved(f"write_{writer}") for writer in ("csv", "parquet", "ndjson", "json", "excel")
    },
    "folder": in_parts,
    "pandas": lambda _: FRAME.to_pandas(),
    "pandas with nullable types": lambda _: FRAME.to_pandas().convert_dtypes(),
    "arrow": lambda _: FRAME.to_arrow(),
    "lazy": lambda _: FRAME.lazy(),
    "rows": lambda _: FRAME.to_dicts(),
    "columns": lambda _: FRAME.to_dict(as_series=False),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_same_design(fitted, tmp_path, source):
    assert fitted(SOURCES[source](tmp_path)).values == fitted(FRAME).values


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,2\n")))
    table = read_table("-")
    assert (table.frame.rows(), table.name_row(0)) == ([("1", "2")], "row 2 of standard input")


def test_a_path_is_not_a_pattern(tmp_path):
    FRAME.write_parquet(tmp_path / "a[1].parquet")
    assert read_table(tmp_path / "a[1].parquet").row_count == 4
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "*.parquet")


def test_rows_of_parts_are_named_by_their_own_file(tmp_path):
    table = read_table(in_parts(tmp_path)).filter(np.array([False, True, False, True]))
    assert table.name_row(1) == f"row 4 of {tmp_path / 'part-10.csv'}"


def test_parts_with_other_columns_are_refused(tmp_path):
    FRAME.write_csv(tmp_path / "a.csv")
    FRAME.drop("city").write_csv(tmp_path / "b.csv")
    with pytest.raises(InputError, match="only one of them has 'city'"):
        read_table([tmp_path / "a.csv", tmp_path / "b.csv"])


def test_partition_folders_become_columns(tmp_path):
    FRAME.to_pandas().dropna(subset="city").to_parquet(
        tmp_path, partition_cols=["city"], index=False
    )
    assert read_table(tmp_path).frame["city"].to_list() == ["Leeds", "York", "York"]


def test_pandas_columns_of_mixed_types_and_numbered_names(fitted):
    frame = pd.DataFrame({0: [1, "2.5", np.nan, "?"], 1: pd.Categorical([1, 2, 1, None])})
    result = fitted(frame)
    assert result.kinds == {"0": "numeric", "1": "categorical"}
    assert result.values["0"] == [1, 2.5, 1.75, 1.75]
    assert result.values["1=(missing)"] == [0, 0, 0, 1]


def test_an_array_is_pointed_to_the_estimator():
    with pytest.raises(InputError, match="LogisticRegression"):
        read_table(np.ones((3, 2)))


def test_json_lines_may_nest_and_hold_nan(read, fitted):
    rows = [{"a": {"b": 1.0}, "c": float("nan"), "d": [1]}, {"a": {"b": 2.0}, "c": 3, "d": []}]
    result = fitted(read("\n".join(map(json.dumps, rows))))
    assert result.values == {"a.b": [1, 2], "c": [3, 3], "c=(missing)": [1, 0]}
    assert result.kinds["d"] == "ignored"
    with pytest.raises(InputError, match=r"Line 2 of .* not valid JSON"):
        read('{"a": 1}\n{"a": \n{"a": 2}\n')


def test_the_sheet_with_the_target_is_read_from_wherever_its_table_starts(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Empty")
        notes, data = book.add_worksheet("Notes"), book.add_worksheet("Data")
        for at, row in enumerate([["by", "on"], ["Ann", "Monday"]]):
            notes.write_row(at, 0, row)
        rows = [["Survey"], [], ["dose", "y"], [1.2345678901e-12, "a"], [], ["n/a", "b"], [2, "a"]]
        for at, row in enumerate(rows):
            data.write_row(at + 1, 2, row)
    table = read_table(path, expected=["y"])
    assert table.frame["y"].to_list() == ["a", "b", "a"]
    assert float(table.frame["dose"][0]) == 1.2345678901e-12
    assert table.name_row(1) == f"row 7 of {path}"
    assert read_table(path, ReadOptions(sheet="notes")).columns == ["by", "on"]
    with pytest.raises(InputError, match="Its sheets are 'Empty', 'Notes', 'Data'"):
        read_table(path, ReadOptions(sheet="Sheet9"))


@pytest.mark.parametrize("writer", ["write_parquet", "write_excel"])
def test_a_binary_file_cut_short_is_refused(read, tmp_path, writer):
    with pytest.raises(InputError, match="cannot be read as"):
        read(saved(writer)(tmp_path).read_bytes()[:-40])


def test_libsvm_matches_what_scikit_learn_wrote(fitted, tmp_path):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(50, 6)).round(6) * (random.random((50, 6)) < 0.3)
    labels = random.choice([-1, 1], 50)
    dump_svmlight_file(matrix, labels, str(tmp_path / "f"), comment="a", query_id=np.arange(50))
    table = read_table(tmp_path / "f")
    encoder, codes = fit_labels(table, "label")
    result = fitted(table, ["label"])
    assert (encoder.decode(codes) == labels).all()
    assert result.design.dense is None
    np.testing.assert_array_equal(result.design.sparse.toarray(), matrix)
    np.testing.assert_allclose(result.encoder.scales, matrix.std(axis=0))


def test_libsvm_indices_that_training_never_saw_are_counted(read, fitted):
    result = fitted(read("1 7:2 3:1\n0 4000000000:5\n"), ["label"])
    design = result.encoder.transform(read("3:4 5:1\n7:1\n"))
    assert result.by_term(design) == {
        "feature3": [4, 0],
        "feature7": [0, 1],
        "feature4000000000": [0, 0],
    }
    assert "1 value" in design.notes[0]


@pytest.mark.parametrize("pairs", ["2:x", "2", "-2:1", "2:nan", "2:1e200", "2:1:1", "2:1 2:3"])
def test_a_faulty_libsvm_pair_is_refused_with_its_row(read, fitted, pairs):
    with pytest.raises(InputError, match="row 3 of"):
        fitted(read(f"1 1:1\n\n0 1:2 {pairs}\n"), ["label"])


def test_whole_numbers_beside_floats_are_not_read_as_text(read, fitted):
    result = fitted(read("a;b\n1,5;1\n2,5;2\n"))
    assert result.apply([{"a": 1, "b": 1}, {"a": 2.125, "b": 2}])["a"] == [1, 2.125]
    assert read_table({"code": [2**60 + 1, 0.5]}).frame["code"][0] == str(2**60 + 1)


@pytest.mark.parametrize("cells", [{0: 5.5, 1: 6.5}, "xy", 3])
def test_a_column_that_is_no_list_of_cells_is_refused(cells):
    with pytest.raises(InputError, match="Column 'b' must be a list"):
        read_table({"a": [1, 2], "b": cells})


def test_chunks_of_a_typed_file_keep_the_decimal_mark_of_the_first(tmp_path):
    pl.DataFrame({"x": ["1,5"] * 100 + ["1.500"] * 900}).write_parquet(tmp_path / "f")
    chunks = [load() for load in read_chunks(tmp_path / "f", ReadOptions(), (), 2000)]
    assert len(chunks) > 2
    assert {chunk.decimal for chunk in chunks} == {","}


@pytest.mark.parametrize(
    "late", [{"c": 1, "a": {"b": 2}}, {"c": 1}, {"a": None, "c": 1}], ids=["order", "gone", "null"]
)
def test_chunks_of_json_lines_have_the_columns_of_the_first(tmp_path, late):
    rows = [{"a": {"b": 2}, "c": 1}] * 5000 + [late] * 5000
    (tmp_path / "f").write_text("\n".join(map(json.dumps, rows)))
    chunks = [load() for load in read_chunks(tmp_path / "f", ReadOptions(), (), 10_000)]
    assert {tuple(chunk.columns) for chunk in chunks} == {("a.b", "c")}
