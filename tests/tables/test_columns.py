import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder

from logitkit.errors import InputError
from logitkit.tables.leaks import find_giveaways
from logitkit.tables.reading import read_table

ROWS = 200
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=ROWS)
WORDS = ["good", "bad", "film", "plot", "dull", "great", "cast", "very", "not"]
REVIEWS = [" ".join(RANDOM.choice(WORDS, 6)) for _ in range(ROWS)]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("n", range(ROWS), "ignored"),
        ("n", RANDOM.permutation(250)[:ROWS] + 1000, "ignored"),
        ("CustomerID", np.sort(RANDOM.choice(10**7, ROWS)), "ignored"),
        ("customer_id", np.repeat(np.arange(50), 4), "ignored"),
        ("account", RANDOM.choice(10**7, ROWS), "ignored"),
        ("ref", [f"C-{at}" for at in range(ROWS)], "ignored"),
        ("same", [7] * ROWS, "ignored"),
        ("same", ["a", "A "] * 100, "ignored"),
        ("empty", [None] * ROWS, "ignored"),
        ("income", np.sort(RANDOM.choice(10**7, ROWS)), "numeric"),
        ("paid", RANDOM.choice(10**7, ROWS), "numeric"),
        ("store_id", RANDOM.choice(5, ROWS), "categorical"),
        ("children", RANDOM.choice(["0", "1", "2", "3+"], ROWS), "categorical"),
        ("grade", RANDOM.choice(["1st", "2nd", "3rd", "4th"], ROWS), "categorical"),
        ("ages", RANDOM.choice(["18-24", "25-34", "35-44"], ROWS), "categorical"),
        ("answer", RANDOM.choice(["none", "unknown"], ROWS), "categorical"),
        ("ticked", ["x", None] * 100, "categorical"),
        (
            "paid by",
            RANDOM.choice(["Bank transfer (automatic)", "Mailed check"], ROWS),
            "categorical",
        ),
        ("review", REVIEWS, "text"),
        ("review", ["".join(RANDOM.choice(list("这部电影很好看不太"), 12)) for _ in NOISE], "text"),
    ],
)
def test_kinds(fitted, name, cells, kind):
    assert fitted({name: cells, "x": NOISE}).kinds[name] == kind


def test_options_overrule_kinds(fitted):
    table = {"id": range(ROWS), "rank": [10, 2] * 100, "tag": ["a b", "b c"] * 100, "x": NOISE}
    result = fitted(table, features=["ID", "rank", "tag"], categorical=["rank"], text=["tag"])
    assert list(result.kinds.values()) == ["numeric", "categorical", "text", "ignored"]
    assert result.encoder.terms[:3] == ["id", "rank=2", "rank=10"]
    assert result.encoder.inputs == ["id", "rank", "tag"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["agee"]}, "Did you mean 'age'"),
        ({"text": ["age"], "categorical": ["age"]}, "both --text and --categorical"),
        ({"features": ["age"], "ignore": ["age"]}, "both --features and --ignore"),
        ({"features": ["age"], "text": ["city"]}, "add it to --features"),
        ({"features": ["y"]}, "cannot also be a feature"),
        ({"vocabulary": ["good"]}, "no text column"),
        ({"numeric": ["city"]}, "holds no numbers"),
        ({"ignore": ["age", "city"]}, "no column to learn from"),
    ],
)
def test_options_that_cannot_hold_are_refused(fitted, options, message):
    with pytest.raises(InputError, match=message):
        fitted({"age": [1, 2], "city": ["a", "b"], "y": [0, 1]}, ["y"], **options)


def test_levels_match_scikit_learn(fitted):
    cells = np.random.default_rng(1).choice(list("abcdefg"), (60_000, 5))
    design = fitted(pl.DataFrame(cells)).design
    assert (design.sparse != OneHotEncoder().fit_transform(cells)).nnz == 0
    assert design.sparse.has_canonical_format


def test_an_unseen_level_is_neutral_and_counted_and_columns_match_by_name(fitted):
    result = fitted({"c": ["a", "b", "c"], "x": [1.0, 2.0, 6.0]})
    design = result.encoder.transform(
        read_table({"extra": [0, 0, 0], " X": [5, 6, None], "c": ["z", None, " B"]})
    )
    assert result.by_term(design) == {
        "x": [5, 6, 3],
        "c=a": [0, 0, 0],
        "c=b": [0, 0, 1],
        "c=c": [0, 0, 0],
    }
    assert "2 rows" in design.notes[1]
    assert "'z'" in design.notes[1]
    with pytest.raises(InputError, match=r"no column 'x'.*Did you mean 'xx'"):
        result.apply({"c": "a", "xx": 1})


def test_the_country_code_na_stays_a_level(read, fitted):
    result = fitted(read("country,x\nNA,1\nFR,2\n,3\nDE,4\n"))
    assert result.values["country=NA"] == [1, 0, 0, 0]
    assert result.values["country=(missing)"] == [0, 0, 1, 0]


def test_the_models_kinds_apply_whatever_the_new_cells_look_like(read, fitted):
    result = fitted(read("code,x\n1,1\n2,2\nA,3\nB,6\n"))
    assert result.apply(read("code,x\n1.0,\n2.0,\n"))["code=1"] == [1, 0]
    assert result.apply({"code": [2.0], "x": [None]})["code=2"] == [1]
    empty = result.apply(read("code,x\n,\n"))
    assert empty == {"x": [3], "code=1": [0], "code=2": [0], "code=A": [0], "code=B": [0]}


def test_rare_levels_share_a_term_that_unseen_ones_do_not(fitted):
    cells = ["big"] * 100 + ["small"] * 5 + [f"one{at}" for at in range(30)]
    result = fitted({"c": cells})
    assert result.apply({"c": ["small", "ONE7", "new"]}) == {
        "c=big": [0, 0, 0],
        "c=small": [1, 0, 0],
        "c=(rare)": [0, 1, 0],
    }


def test_text_is_sublinear_tfidf_of_words_and_pairs(fitted):
    result = fitted({"x": NOISE, "review": REVIEWS, "c": ["a", "b"] * 100})
    judge = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    matrix = judge.fit_transform(REVIEWS).toarray()
    assert result.encoder.term_count == 3 + matrix.shape[1]
    for term, at in judge.vocabulary_.items():
        np.testing.assert_allclose(result.values[f"review:{term}"], matrix[:, at], rtol=1e-6)
    assert result.encoder.term_columns.tolist() == [0, 2, 2] + [1] * matrix.shape[1]
    assert result.encoder.terms_at([5, 0]) == [result.encoder.terms[5], "x"]


def test_a_vocabulary_gives_the_text_terms(fitted):
    result = fitted({"review": REVIEWS}, vocabulary=["good", "not very good"])
    assert result.encoder.terms == ["review:good", "review:not very good"]


def test_text_without_a_repeated_word_is_left_out(fitted):
    assert fitted({"t": ["a b", "c d"], "x": [1, 2]}, text=["t"]).kinds["t"] == "ignored"


def test_a_table_with_no_rows_gives_a_design_with_none(read, fitted):
    result = fitted({"x": [1, None, 3], "c": list("aba"), "d": ["2020-01-01", "2021-05-05", None]})
    assert result.apply(read("x,c,d\n", ["x"])) == {term: [] for term in result.encoder.terms}


def test_columns_that_give_the_target_away_are_pointed_out(fitted):
    codes = (np.arange(5000) % 100 == 7).astype(int)
    random = np.random.default_rng(0)
    nearly = codes.copy()
    nearly[4001] = 1
    result = fitted(
        {
            "refund": codes * 10 + random.random(5000),
            "nearly": nearly,
            "reason": np.where(codes, "fraud", random.choice(["a", "b"], 5000)),
            "colour": random.choice(["red", "blue"], 5000),
            "days to cancel": np.where(codes, random.random(5000), np.nan),
        }
    )
    found = find_giveaways(result.encoder, result.design, codes)
    assert [sentence.split("'")[1] for sentence in found] == ["refund", "reason", "days to cancel"]


def test_a_file_without_a_header_may_drop_its_target_only_from_the_end(read, fitted):
    last = fitted(read("5,7,0,1\n6,9,0,0\n"), ["column4"])
    assert last.apply(read("5,7,0\n6,8,0\n"))["column2"] == [7, 8]
    first = fitted(read("1,5,7,0\n0,6,9,0\n"), ["column1"])
    with pytest.raises(InputError, match="Keep every column in its place"):
        first.apply(read("5,7,0\n6,9,0\n"))


@pytest.mark.parametrize("entry", ["state-of-the-art", "面白い"])
def test_a_vocabulary_entry_may_have_more_tokens_than_spaces(fitted, entry):
    result = fitted({"t": [entry, "bad"]}, text=["t"], vocabulary=[entry, "bad"])
    assert result.values == {f"t:{entry}": [1, 0], "t:bad": [0, 1]}
