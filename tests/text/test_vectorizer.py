"""`TextVectorizer` against scikit-learn and published counts, and as an estimator."""

import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from logitkit import InputError, TextVectorizer
from logitkit.text import counting, documents, pair_table, token_table

TEXTS = ["A good film, a GOOD cast", "not a good film", "", "bad film"]


def generated(count, seed=0, alphabet="abcAB_9éÉßİΣσςяЯж中文हि𝐀\u0301", gaps=" ,.'\n\xa0"):
    generator = random.Random(seed)
    words = ["".join(generator.choices(alphabet, k=generator.randint(1, 12))) for _ in range(900)]
    weights = 1 / np.arange(1, len(words) + 1)
    return [
        "".join(
            word + generator.choice(gaps)
            for word in generator.choices(words, weights, k=generator.randrange(40))
        )
        for _ in range(count)
    ]


def assert_same(ours, theirs, rtol=1e-12):
    theirs = theirs.sorted_indices()
    assert ours.shape == theirs.shape
    assert ours.indices.dtype == ours.indptr.dtype == np.int32
    np.testing.assert_array_equal(ours.indptr, theirs.indptr)
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(ours.data, theirs.data, rtol=rtol)


def assert_equals_sklearn(train, test, weighting, analyzer="word", **options):
    tokens = "sklearn" if analyzer == "word" else "chars"
    ours = TextVectorizer(tokens=tokens, weighting=weighting, **options)
    judge = TfidfVectorizer if weighting == "tfidf" else CountVectorizer
    theirs = judge(binary=weighting == "binary", analyzer=analyzer, **options)
    assert_same(ours.fit_transform(train), theirs.fit_transform(train))
    for texts in (test, test[:1], test[1:4]):
        assert_same(ours.transform(texts), theirs.transform(texts))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("weighting", ["count", "binary", "tfidf"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False},
        {"ngram_range": (1, 3)},
        {"ngram_range": (2, 4), "min_df": 2},
        {"ngram_range": (1, 2), "min_df": 0.011, "max_df": 0.3},
        {"ngram_range": (1, 2), "max_df": 5, "max_features": 300},
    ],
    ids=str,
)
def test_equals_sklearn_on_unicode(weighting, options):
    texts = generated(600)
    assert_equals_sklearn(texts[:300], texts[300:], weighting, **options)


def test_stop_words_and_given_ngrams_equal_sklearn():
    texts = generated(600, alphabet="abAя")
    assert_equals_sklearn(texts[:300], texts, "count", ngram_range=(1, 2), stop_words=["ab", "яя"])
    learned = CountVectorizer(ngram_range=(1, 3)).fit(texts[:50]).get_feature_names_out()
    terms = random.Random(0).sample(list(learned), 200)
    for vocabulary in (terms, set(terms), {term: 199 - i for i, term in enumerate(terms)}):
        assert_equals_sklearn(
            texts[:300], texts, "tfidf", ngram_range=(1, 3), vocabulary=vocabulary
        )


@pytest.mark.parametrize("ngram_range", [(1, 1), (2, 5)])
def test_character_ngrams_equal_sklearn(ngram_range):
    texts = generated(400, alphabet="abcAéÉя中!", gaps=[" ", "  ", ", "])
    assert_equals_sklearn(texts[:200], texts, "tfidf", "char", ngram_range=ngram_range, min_df=2)


@pytest.fixture(scope="module")
def imdb(shared_data):
    return pl.read_csv(shared_data / "text" / "imdb.csv.gz")["text"]


def test_counts_equal_sklearn_on_imdb(imdb):
    assert_equals_sklearn(imdb.to_list(), imdb[:500].to_list(), "count")


@pytest.mark.parametrize("options", [{"sublinear_tf": True}, {"stop_words": "english"}], ids=str)
def test_tfidf_equals_sklearn_on_imdb(imdb, options):
    train, test = imdb[::16].to_list(), imdb[1::50].to_list()
    assert_equals_sklearn(train, test, "tfidf", ngram_range=(1, 2), min_df=2, **options)


def test_published_amazon_counts(shared_data):
    folder = shared_data / "amazon_baby"
    words = json.loads((folder / "important_words.json").read_text())
    reviews = pd.read_csv(folder / "first_reviews.csv.gz", skip_blank_lines=False)["review"]
    expected = pd.read_csv(folder / "first_reviews_counts.csv.gz")
    vectorizer = TextVectorizer(
        vocabulary=words, tokens="whitespace", lowercase=False, weighting="count"
    )
    np.testing.assert_array_equal(vectorizer.fit_transform(reviews).toarray(), expected)
    assert list(vectorizer.get_feature_names_out()) == list(expected.columns)


@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_threads_and_blocks_change_nothing(tokens, monkeypatch):
    texts = generated(8000)
    serial = TextVectorizer((1, 2), max_features=400, tokens=tokens, n_jobs=1)
    expected = serial.fit_transform(texts)
    for n_jobs, block in [(2, 1 << 18), (3, 50_000), (7, 1 << 24), (2, 1500)]:
        monkeypatch.setattr(documents, "BLOCK_CHARACTERS", block)
        threaded = clone(serial).set_params(n_jobs=n_jobs)
        assert_same(threaded.fit_transform(pl.Series(texts)), expected, rtol=0)
        assert_same(threaded.transform(texts), expected, rtol=0)
        assert threaded.vocabulary_ == serial.vocabulary_


def test_nothing_is_merged_when_every_hash_collides(monkeypatch):
    for module in (token_table, pair_table):
        monkeypatch.setattr(module, "HASH_MULTIPLIER", np.uint64(0))
    near_twins = ["a" * i + "b" + "a" * j for i in range(26) for j in range(26)]
    random.Random(0).shuffle(near_twins)
    texts = [" ".join(near_twins[i : i + 9]) for i in range(len(near_twins))]
    assert_equals_sklearn(texts[:400], texts, "count", ngram_range=(1, 2))


def test_many_short_texts_with_many_terms():
    # A block has more rows than one sort of 32-bit keys can tell apart.
    texts = [f"{i} {i} {i % 97}x" if i % 2 else "" for i in range(100_000)]
    texts[0] = " ".join(f"w{i}" for i in range(220_000))
    ours = TextVectorizer(tokens="sklearn", weighting="count").fit_transform(texts)
    assert_same(ours, CountVectorizer().fit_transform(texts))


def test_one_huge_word_and_one_huge_count():
    word = "é" * 1_000_000
    vectorizer = TextVectorizer(weighting="count")
    matrix = vectorizer.fit_transform([f"{word}b {word}a " + "x " * 100_000])
    assert list(vectorizer.get_feature_names_out()) == ["x", word + "a", word + "b"]
    assert matrix.toarray().tolist() == [[100_000, 1, 1]]


@pytest.mark.parametrize("repeats", [1, 60])
@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        pl.Series,
        pd.Series,
        pa.array,
        lambda texts: np.array(texts, object),
        lambda texts: np.array([text or "" for text in texts]),
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        lambda texts: pd.Series(texts, range(len(texts), 0, -1), "string"),
    ],
)
def test_any_column_of_texts_and_missing_is_empty(container, repeats):
    expected = TextVectorizer().fit_transform(TEXTS * repeats)
    texts = container([text or None for text in TEXTS] * repeats)
    assert_same(TextVectorizer().fit_transform(texts), expected, rtol=0)


def test_single_rows_are_independent_matrices():
    vectorizer = TextVectorizer().fit(TEXTS)
    rows = [vectorizer.transform([text]) for text in TEXTS]
    rows[0] *= 2
    expected = vectorizer.transform(TEXTS).toarray() * [[2], [1], [1], [1]]
    np.testing.assert_array_equal(np.vstack([row.toarray() for row in rows]), expected)
    assert vectorizer.transform([]).shape == (0, 6)


def test_vocabulary_entries_are_read_like_texts():
    entries = ["Don’t", "CAFE\u0301", "well-made"]
    vectorizer = TextVectorizer((1, 2), vocabulary=entries, weighting="count")
    assert vectorizer.fit_transform(["café well made, don't, Café"]).toarray().tolist() == [
        [1, 2, 1]
    ]
    assert list(vectorizer.get_feature_names_out()) == entries


def test_equally_frequent_terms_are_kept_in_sorted_order():
    assert list(TextVectorizer(max_features=3).fit(["z z d c b a"]).vocabulary_) == ["a", "b", "z"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ngram_range": (2, 1)}, "ngram_range must"),
        ({"ngram_range": (1, 17)}, "from 1 to 16"),
        ({"min_df": 0}, "min_df must"),
        ({"max_df": 1.5}, "max_df must"),
        ({"min_df": 3, "max_df": 2}, "lower min_df"),
        ({"min_df": 10**30, "ngram_range": (1, 2)}, "No terms are left"),
        ({"max_features": 0}, "max_features must"),
        ({"lowercase": "no"}, "True or False"),
        ({"tokens": "word"}, "one of words"),
        ({"weighting": "count", "sublinear_tf": True}, "applies only"),
        ({"stop_words": "french"}, "list of strings"),
        ({"stop_words": ["e-mail"]}, "'e-mail' is 2 tokens"),
        ({"stop_words": ["a"], "tokens": "chars"}, "do not apply"),
        ({"vocabulary": []}, "empty"),
        ({"vocabulary": ["a", 1]}, "only strings"),
        ({"vocabulary": {"a": 1}}, "number its terms"),
        ({"vocabulary": ["a"], "max_df": 1}, "leave them out"),
        ({"vocabulary": ["a", "!"]}, "'!' can never be found"),
        ({"vocabulary": ["a", "not good"]}, "'not good' is a 2-gram"),
        ({"vocabulary": ["Good", "a", "good"]}, "'Good' and 'good'"),
        ({"vocabulary": ["a b", "a-b"], "ngram_range": (1, 3)}, "'a b' and 'a-b'"),
    ],
    ids=str,
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        TextVectorizer(**options).fit(TEXTS)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "in a list"),
        (pd.DataFrame({"review": TEXTS}), "not a table"),
        (["fine", b"bytes"], "position 1 is of type bytes"),
        (pl.Series(range(200)), "position 0 is of type int"),
        (["", "..."], "No terms are left"),
        ([], "No terms are left"),
    ],
)
def test_bad_texts_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        TextVectorizer().fit(texts)


def test_a_matrix_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(counting, "MOST_ENTRIES", 9)
    with pytest.raises(InputError, match="10 non-zero features"):
        TextVectorizer().fit(TEXTS)


def test_fitted_attributes():
    vectorizer = TextVectorizer()
    with pytest.raises(NotFittedError):
        vectorizer.transform(TEXTS)
    assert not hasattr(vectorizer, "vocabulary_")
    assert vectorizer.fit(["b a"]).vocabulary_ == {"a": 0, "b": 1}
    assert vectorizer.fit(["c", ""]).vocabulary_ == {"c": 0}
    np.testing.assert_allclose(vectorizer.idf_, [1 + np.log(3 / 2)])
    assert not hasattr(TextVectorizer(weighting="count").fit(TEXTS), "idf_")


def test_a_pickle_works_in_another_process():
    vectorizer = TextVectorizer((1, 2), stop_words=["a"]).fit(TEXTS)
    expected = vectorizer.transform(TEXTS)
    program = (
        "import pickle, sys; encoder, texts = pickle.load(sys.stdin.buffer); "
        "pickle.dump(encoder.transform(texts), sys.stdout.buffer); "
        "assert not {'sklearn', 'pandas'} & set(sys.modules)"
    )
    sent = pickle.dumps((vectorizer.encoder_, TEXTS))
    run = subprocess.run(
        [sys.executable, "-c", program], input=sent, capture_output=True, check=True
    )
    assert_same(pickle.loads(run.stdout), expected, rtol=0)
    assert_same(pickle.loads(pickle.dumps(vectorizer)).transform(TEXTS), expected, rtol=0)


def test_in_a_pipeline_and_a_grid_search():
    table = pd.DataFrame({"review": ["not good, bad", "not bad, good"] * 6})
    columns = make_column_transformer((TextVectorizer(), "review"))
    grid = {"columntransformer__textvectorizer__ngram_range": [(1, 1), (1, 2)]}
    search = GridSearchCV(make_pipeline(columns, LogisticRegression()), grid, cv=2)
    search.fit(table, [0, 1] * 6)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1.0]
    assert "textvectorizer__not good" in search.best_estimator_[0].get_feature_names_out()
