import gzip

import polars as pl
import pytest
import xlsxwriter

from logitkit.errors import InputError
from logitkit.tables import limits
from logitkit.tables.reading import read_table


@pytest.mark.parametrize("rows_above", [0, 50_000])
def test_a_cell_past_the_limit(read, rows_above):
    above = "a,b\n" + "1,x\n" * rows_above
    assert read(above + "2," + "x" * 2**20).row_count == rows_above + 1
    with pytest.raises(InputError, match="limit of 16 MB"):
        read(above + "2," + "x" * (limits.MOST_CELL_BYTES + 1))


def test_too_many_columns(read):
    with pytest.raises(InputError, match="limit is 200,000"):
        read(("1," * limits.MOST_COLUMNS + "1\n") * 2)


def test_gzip_that_unpacks_too_far(read):
    with pytest.raises(InputError, match="unpacks to more than 256 MB"):
        read(gzip.compress(b"0,0\n" * 2**21) * 1000)


def test_blank_lines_under_a_wide_header_take_no_room(read):
    header = ",".join(f"g{at}" for at in range(5000))
    assert read(header + "\n" + "1," * 4999 + "1" + "\n" * 300_000).frame.shape == (1, 5000)


def test_a_sheet_with_one_far_off_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        read_table(tmp_path / "book.xlsx")


def test_parquet_with_too_many_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PARQUET_CELLS", 5)
    pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3]}).write_parquet(tmp_path / "f")
    with pytest.raises(InputError, match="3 rows of 2 columns"):
        read_table(tmp_path / "f")
