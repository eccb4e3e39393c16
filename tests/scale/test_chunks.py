"""A table read in chunks is the table read whole."""

import gzip
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitkit.errors import InputError
from logitkit.tables.boundaries import RowEnds
from logitkit.tables.chunks import Cutter, read_chunks
from logitkit.tables.counted import merge_sentences
from logitkit.tables.files import Part
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table

ROWS = 7000
SIZE = 10_001


def lines(row, header="id,note,y", end="\n"):
    return end.join([header, *map(row, range(ROWS))]) + end


def plain(row):
    return f"{row},some words,{row % 2}"


FILES = {
    "no final line break": lines(plain)[:-1].encode(),
    "quoted breaks": lines(lambda row: f'{row},"a\n""b"",\r\nc",{row % 2}', end="\r\n").encode(),
    "stray quotes": lines(lambda row: f'{row},5" nail' + " x" * (row % 3) + ",1").encode(),
    "lone returns": lines(plain, end="\r").encode(),
    "blank lines": lines(lambda row: plain(row) + "\n" * (row % 3)).encode(),
    "title and margin": lines(lambda row: plain(row) + ",", "Sales\n\nid,note,y,").encode(),
    "repeated headers": (lines(plain) * 3).encode(),
    "announced": lines(lambda row: f"{row},5;some words;1", "sep=;\nid;note;y").encode("utf-8-sig"),
    "padded": lines(lambda row: f'{row}, "a,\nb c d", 1').encode(),
    "unquoted tabs": lines(lambda row: f'{row}\t"so" he said\t1', "id\tnote\ty").encode(),
    "utf-8": lines(lambda row: f"{row},日本語の文,1").encode(),
    "utf-16": lines(lambda row: f"{row},日本語 😀,1").encode("utf-16"),
    "late code page": lines(
        lambda row: f"{row},{'café très' if row > 6000 else 'some tea'},1"
    ).encode("cp1252"),
    "gzip": gzip.compress(lines(plain).encode()),
    "libsvm": lines(lambda row: f"{row % 2} 1:{row} 7:0.5", "# made up").encode(),
    "json lines": lines(
        lambda row: f'{{"id": {row}, "y": 1' + ', "early": 2' * (row < 9) + "}", '{"id": 0, "y": 0}'
    ).encode(),
}


def assert_same(chunks, whole):
    assert len(chunks) > 2
    assert pl.concat([chunk.frame for chunk in chunks], how="vertical_relaxed").equals(whole.frame)
    numbers = np.concatenate([chunk.row_numbers for chunk in chunks])
    np.testing.assert_array_equal(numbers, whole.row_numbers)
    assert {chunk.decimal for chunk in chunks} == {whole.decimal}
    assert sorted(merge_sentences(*(chunk.notes for chunk in chunks))) == sorted(whole.notes)


@pytest.mark.parametrize("kind", FILES)
def test_chunks_join_to_the_whole(tmp_path, kind):
    path = tmp_path / "data"
    path.write_bytes(FILES[kind])
    chunks = [load() for load in read_chunks(path, ReadOptions(), ["y"], SIZE)]
    assert_same(chunks, read_table(path, expected=["y"]))


@pytest.mark.parametrize("kind", ["announced", "quoted breaks", "utf-8"])
def test_a_chunk_can_be_sent_as_its_place_in_the_file(tmp_path, kind):
    path = tmp_path / "data"
    path.write_bytes(FILES[kind])
    cutter = Cutter(ReadOptions(), ["y"], SIZE, by_place=True)
    sent = [pickle.dumps(chunk) for chunk in cutter.cut(Part(path, {}))]
    assert max(map(len, sent)) < SIZE / 4
    assert_same([pickle.loads(chunk)() for chunk in sent], read_table(path, expected=["y"]))


def test_parquet_is_cut_within_its_row_groups(tmp_path):
    pl.DataFrame({"x": np.arange(ROWS), "y": "a"}).write_parquet(tmp_path / "data [1]")
    chunks = [load() for load in read_chunks(tmp_path / "data [1]", ReadOptions(), [], SIZE)]
    assert_same(chunks, read_table(tmp_path / "data [1]"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((lines(plain) + "1,2\n").encode(), f"Row {ROWS + 2} of .* has 2 cells"),
        ((lines(plain) + '1,"2,3\n').encode(), f"quoted cell in row {ROWS + 2}"),
        (FILES["utf-8"] + b"1,\xff,1\n", f"Line {ROWS + 2} of .* not valid utf-8"),
        (FILES["gzip"][:-30], "damaged or cut short"),
        (FILES["json lines"] + b"{oops\n", f"Line {ROWS + 2} of .* not valid JSON"),
        (FILES["libsvm"] + b"1 3:x\n", f"row {ROWS + 2}"),
    ],
    ids=range(6),
)
def test_a_late_fault_is_named(tmp_path, content, message):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(InputError, match=message):
        [load() for load in read_chunks(tmp_path / "data", ReadOptions(), [], SIZE)]


@given(st.lists(st.lists(st.text('a,"\n', max_size=4), min_size=1, max_size=3)), st.data())
def test_the_last_whole_row_is_found(rows, data):
    quoted = [",".join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n" for row in rows]
    ends, text = np.cumsum([0, *map(len, quoted)]), "".join(quoted).encode()
    length = data.draw(st.integers(0, len(text)))
    count = ends.searchsorted(length, side="right") - 1
    assert RowEnds(separator=",").last(text[:length]) == (ends[count], count)
