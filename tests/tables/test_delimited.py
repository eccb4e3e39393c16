import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitkit.errors import InputError
from logitkit.tables.delimited import read_delimited
from logitkit.tables.options import ReadOptions

CLEAN = "age,city,label\n31,Leeds,yes\n45,York,no\n27,Hull,no\n"
ROWS = [("31", "Leeds", "yes"), ("45", "York", "no"), ("27", "Hull", "no")]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "line of spaces": CLEAN + "  \n",
    "title": "Customers, by city\n\n" + CLEAN,
    "title with a quotation mark": 'Screens of 5"\n' + CLEAN,
    "padded title": "Customers,,\n,,\n" + CLEAN,
    "title that is the target's name": "label\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "padded names": CLEAN.replace("age,city,", " age , city,"),
    "space before quotes": CLEAN.replace(",York", ', "York"'),
    "header again": CLEAN.replace("45", "age,city,label\n45"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("expected", [(), ("label",)])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, form, expected):
    table = read(SAVED[form], expected)
    assert table.columns == ["age", "city", "label"]
    assert table.frame.rows() == ROWS


@settings(max_examples=200)
@given(
    rows=st.lists(st.tuples(*[st.text(',;\t"\n é1a', max_size=5)] * 3), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(rows, separator, ending, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([("a", "b", "c"), *rows])
    table = read_delimited(text.getvalue().encode(), "f", ReadOptions(), ["c"])
    assert table.columns == ["a", "b", "c"]
    stripped = [tuple((cell or "").lstrip(" ") for cell in row) for row in table.frame.rows()]
    assert stripped == [tuple(cell.lstrip(" ") for cell in row) for row in rows]


@settings(max_examples=300)
@given(st.text(',;\t"\n\r 1a.', max_size=30), st.sampled_from([(), ("a",), ("column2",)]))
def test_any_text_gives_a_table_or_a_message(text, expected):
    try:
        table = read_delimited(text.encode(), "f", ReadOptions(), expected)
    except InputError as error:
        assert " f" in f" {error}"  # noqa: PT017 (either outcome is right)
    else:
        assert table.frame.height == table.row_count <= len(text.splitlines())


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1252", ["São Paulo", "Besançon", "Köln"]),
        ("cp1251", ["Москва", "Казань", "Новосибирск"]),
        ("cp932", ["東京です", "大阪です", "さいたま"]),
    ],
)
def test_a_code_page_is_recognised_and_mentioned(read, encoding, cities):
    table = read("".join(f"{city},1\n" for city in ["city", *cities]).encode(encoding), ["city"])
    assert table.frame["city"].to_list() == cities
    assert "--encoding" in table.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_be_in_the_last_row(read, encoding):
    table = read(("city,n\n" + "London,1\n" * 700_000 + "Orléans,2\n").encode(encoding))
    assert table.frame["city"][-1] == "Orléans"


def test_options_overrule_what_would_be_found(read):
    assert read("a\nŁódź\n".encode("cp1250"), encoding="cp1250").frame["a"][0] == "Łódź"
    assert read("a;b,c\n1;2,3\n", separator=",").columns == ["a;b", "c"]
    assert read("1,2\n3,4\n", header=True).columns == ["1", "2"]
    assert read("a,b\nc,d\n", header=False).row_count == 2
    assert read("x,y\na,b\n1,2\n", skip_rows=1).frame.to_dicts() == [{"a": "1", "b": "2"}]


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"encoding": "hex"}, {"decimal": "x"}, {"format": "x"}, {"sheet": "A"}],
)
def test_an_option_that_cannot_apply_is_refused(read, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    "text", ["1,2,a\n3,4,b\n5,6,a\n", "?,,a\n3,4,b\n5,6,a\n", "x,p,a\nx,q,b\ny,p,a\n"]
)
def test_without_a_header_the_first_row_is_data(read, text):
    table = read(text)
    assert (table.columns, table.row_count) == (["column1", "column2", "column3"], 3)


def test_asking_for_a_column_by_position_settles_a_doubtful_header(read):
    assert read("good film,pos\nbad film,neg\n", ["column2"]).row_count == 2
    assert read("a,b\n1,2\n3,4\n", ["column2"]).columns == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("x^2,y\n1,2\n", ["x^2", "y"]),
        ("2019,2020,y\n1,2,0\n3,4,1\n", ["2019", "2020", "y"]),
        (",a\n0,5\n1,6\n", ["column1", "a"]),
        ('"a","y"\n"1",5,0\n"2",6,1\n"3",7,1\n', ["column1", "a", "y"]),
        ("a,a,a_2\n1,2,3\n", ["a", "a_3", "a_2"]),
        ("^a.*$,*,b\n1,2,3\n\n", ["^a.*$ ", "* ", "b"]),
        ("^a.*$,*,b\r1,2,\r", ["^a.*$ ", "* ", "b"]),
    ],
)
def test_unusual_headers(read, text, columns):
    table = read(text)
    assert table.columns == columns
    assert table.row_count == len(text.split()) - 1


def test_a_single_text_column_keeps_its_commas_and_empty_rows(read):
    table = read('review\ngood, very good\n\n"bad, sadly"\n', ["review"])
    assert table.frame["review"].to_list() == ["good, very good", None, "bad, sadly"]


def test_a_row_of_empty_cells_is_kept_and_a_blank_line_is_not(read):
    table = read("a,b\n1,2\n\n,\n3,4\n")
    assert table.frame.rows() == [("1", "2"), (None, None), ("3", "4")]
    assert table.name_row(2).startswith("row 5 of ")


def test_stray_quotation_marks_stay_text(read):
    assert read('a,b\n5" disk,1\n8" disk,2\n').frame["a"].to_list() == ['5" disk', '8" disk']
    assert read('a\tb\n"Go" he said\t1\nno\t2\n').frame["a"].to_list() == ['"Go" he said', "no"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "50,Bath\n" + "1,a,no\n", "Row 5 of .* has 2 cells"),
        (CLEAN + "50,Bath, Avon,no\n", "Row 5 of .* has 4 cells"),
        (CLEAN + '50,"Bath,no\n51,Ely,no\n', "quoted cell in row 5"),
        ("", "is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
    ],
)
def test_a_broken_file_is_refused_with_its_row(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("header", ["a,y", '"a","y"'])
def test_a_repeated_header_may_follow_a_byte_order_mark(read, header):
    table = read(f"\ufeff{header}\nu,p\n,q\n" * 2, ["y"])
    assert table.frame.rows() == [("u", "p"), (None, "q")] * 2
