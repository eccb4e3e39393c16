"""Figures of chunks add up to those of the whole, or stay within their room and say so."""

from collections import Counter
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from logitkit.selection.summed import ScoreSums
from logitkit.tables.numbers import summarise
from logitkit.tables.reading import read_table
from logitkit.tables.tallies import LevelTally, Sketch
from logitkit.text.encoder import fit_text
from logitkit.text.settings import TextSettings
from logitkit.text.tally import GivenTally, TermTally

SETTINGS = TextSettings((1, 2), min_df=2, sublinear_tf=True)
cells = st.one_of(st.just(np.nan), st.floats(-100, 100))


@given(st.lists(st.lists(cells, min_size=1, max_size=5), min_size=1, max_size=4))
def test_summaries_of_numbers_add_up(chunks):
    chunks = [
        np.array([1.7e9, *(1.7e9 + np.array(chunk))][at > 0 :]) for at, chunk in enumerate(chunks)
    ]
    total, values = (
        reduce(add, (summarise(chunk[None]) for chunk in chunks)),
        np.concatenate(chunks),
    )
    filled = np.where(np.isnan(values), np.nanmean(values), values)
    assert total.mean[0] == pytest.approx(filled.mean(), abs=1e-5)
    assert total.deviation[0] == pytest.approx(filled.std(), abs=1e-5)
    assert (total.lowest[0], total.highest[0]) == (np.nanmin(values), np.nanmax(values))


texts = st.lists(st.sampled_from(["a", "B", "b", "é", "zebra crossing", "."]), max_size=6).map(
    " ".join
)


@given(st.lists(st.lists(texts, min_size=1, max_size=4), min_size=1, max_size=4))
def test_tallies_of_terms_give_the_vocabulary_of_the_whole(chunks):
    whole = [text for chunk in chunks for text in chunk]
    expected, matrix = fit_text(SETTINGS, whole)
    encoder, raised = reduce(add, (TermTally.of(c, SETTINGS, 1e9) for c in chunks)).encoder(10**6)
    assert (encoder.terms, raised) == (expected.terms, None)
    np.testing.assert_array_equal(encoder.transform(whole).toarray(), matrix.toarray())


def test_tallies_of_a_given_vocabulary():
    settings, chunks = TextSettings(vocabulary=["b", "a", "c"]), [["a b", "a"], [""], ["a a"]]
    encoder, _ = reduce(add, (GivenTally.of(chunk, settings) for chunk in chunks)).encoder(1)
    np.testing.assert_allclose(encoder.idf, np.log(5 / np.array([2, 4, 1])) + 1)


def test_a_full_tally_of_terms_keeps_the_commonest():
    ranks = (5000 ** np.random.default_rng(0).random((40, 50, 10))).astype(int)
    chunks = [[" ".join(f"w{rank}" for rank in text) for text in chunk] for chunk in ranks]
    truth = Counter()
    for words in (text.split() for chunk in chunks for text in chunk):
        truth.update({*words, *map(" ".join, pairwise(words))})
    tally = reduce(add, (TermTally.of(chunk, SETTINGS, 100_000) for chunk in chunks))
    assert len(tally.keys) < 3000 < len(truth)
    encoder, fewest = tally.encoder(most_terms=100)
    assert 50 < encoder.term_count <= 100
    assert min(truth[term] for term in encoder.terms) >= fewest
    sure = {term for term, count in truth.items() if count >= fewest + tally.most_missed}
    assert len(sure) > 20
    assert sure <= set(encoder.terms)


def test_a_full_tally_of_levels_keeps_the_commonest_and_counts_the_rest():
    chunks = [["common"] * 5 + [f"{chunk}-{at}" for at in range(30)] + [""] for chunk in range(20)]
    tally = reduce(add, (LevelTally.of(read_table({"x": chunk}), "x", 100) for chunk in chunks))
    assert len(tally.values) <= 100
    assert tally.count_filled() == (601, 700)
    assert tally.tally().filter(key="common")["count"].item() == 100


def test_a_sketch_counts_more_values_than_it_holds():
    chunks = (
        pl.int_range(start, start + 200_000, eager=True) for start in range(0, 400_000, 100_000)
    )
    sketch = reduce(add, (Sketch.of(chunk.hash().to_numpy()) for chunk in chunks))
    assert not sketch.is_exact
    assert sketch.could_reach(500_000)
    assert not sketch.could_reach(515_000)


@pytest.mark.parametrize(("middle", "spread"), [(0, 1), (-6, 0.3), (0, 30)])
def test_the_binned_auc_is_near_the_exact_one(middle, spread):
    random = np.random.default_rng(0)
    labels, weights = np.sort(random.integers(0, 2, 20_000)), random.random(20_000)
    linear = middle + spread * random.normal(labels)[:, None]
    runs = np.array_split(np.arange(20_000), 5)
    sums = reduce(add, (ScoreSums.of(linear[run], labels[run], weights[run]) for run in runs))
    exact = roc_auc_score(labels, linear, sample_weight=weights)
    assert sums.scores()["auc"] == pytest.approx(exact, abs=2e-5)
