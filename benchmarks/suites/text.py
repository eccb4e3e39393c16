"""`TextVectorizer` against scikit-learn's vectorisers, on the same tokens."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import logitkit
from benchmarks.folders import data_file
from benchmarks.generated import zipf_documents
from benchmarks.report import Row, Suite, duel
from benchmarks.worker import Run, Worker

DESCRIPTION = """\
From a list of Python strings to a CSR matrix, with `tokens="sklearn"` so that both sides give the
same one; best of 2 runs. `words` rows are counts; `bigrams` rows are TF-IDF of 1-2-grams with
`min_df=2`. `non-latin` is generated Cyrillic, Greek and Arabic.
Memory is the peak beyond the input."""

REPEATS = 2
BIGRAMS = {"ngram_range": (1, 2), "min_df": 2}
FEATURES = {
    "words": ({"weighting": "count", "ngram_range": (1, 1), "min_df": 1}, CountVectorizer),
    "bigrams": ({"weighting": "tfidf", **BIGRAMS}, partial(TfidfVectorizer, **BIGRAMS)),
}
ALPHABETS = [
    "абвгдежзиклмнопрстуфхцчшыэюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "ابتثجحخدذرزسشصضطعفقكلمنهوي",
]


def suite(options) -> Suite:
    rows = {
        f"{corpus}-{features}-{method}": partial(measure, load, features, method)
        for corpus, load in {"imdb": imdb, "non-latin": non_latin}.items()
        for features in FEATURES
        for method in ["fit_transform", "transform"]
    }
    return Suite(DESCRIPTION, rows)


def measure(load, features: str, method: str) -> Row:
    options, peer = FEATURES[features]
    ours = _time(partial(logitkit.TextVectorizer, tokens="sklearn", **options), load(), method)
    theirs = _time(peer, load(), method)
    agree = np.allclose(ours.result, theirs.result, rtol=1e-6, atol=0)
    return duel(ours, theirs, "scikit-learn", None if agree else "the matrices differ")


def _time(make, documents: list[str], method: str) -> Run:
    vectorizer, copies = make(), []

    def warm_up():
        vectorizer.fit_transform(documents if method == "transform" else documents[:200])
        vectorizer.transform(documents[:200])
        # A string keeps its UTF-8 form once asked for it, so each run gets strings of its own.
        copies.extend([text.encode().decode() for text in documents] for _ in range(REPEATS))
        pyarrow.default_memory_pool().release_unused()

    unused = iter(copies)
    with Worker(lambda: getattr(vectorizer, method)(next(unused)), warm_up, _fingerprint) as worker:
        return worker.best_of(REPEATS)


def _fingerprint(matrix):
    """The width, and a number per row that depends on every value and its column."""
    return np.append(matrix @ np.random.default_rng(0).random(matrix.shape[1]), matrix.shape[1])


@cache
def imdb() -> list[str]:
    return pd.read_csv(data_file("text/imdb.csv.gz"))["text"].tolist()


@cache
def non_latin(documents: int = 12_000, vocabulary: int = 60_000) -> list[str]:
    random = np.random.default_rng(0)
    words = []
    for index in range(vocabulary):
        letters = list(ALPHABETS[index % len(ALPHABETS)])
        word = "".join(random.choice(letters, random.integers(2, 10)))
        words.append(word.capitalize() + "," if index % 10 == 0 else word)
    lengths, numbers = zipf_documents(documents, vocabulary, random)
    tokens = np.array(words, dtype=object)[numbers]
    return [" ".join(part) for part in np.split(tokens, np.cumsum(lengths)[:-1])]
