import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit

from logitkit import InputError, LogitkitWarning, TextVectorizer, textbook


def rows(seed=0, density=0.1, first=1.0):
    random = np.random.default_rng(seed)
    features = random.poisson(density, (120, 15)).astype(float)
    features[:, 0] = first
    return features, random.choice([-1, 1], 120), random.normal(size=15)


def likelihood(features, labels, w, l2):
    return np.log(expit(labels * (features @ w))).sum() - l2 * w[1:] @ w[1:]


@given(
    seed=st.integers(0, 1000),
    density=st.sampled_from([0.05, 2]),
    first=st.sampled_from([1, 0.5]),
    storage=st.sampled_from([np.array, sparse.csr_matrix]),
    steps=st.sampled_from([0, 3, 31]),
)
def test_each_step_follows_the_formula(seed, density, first, storage, steps):
    features, labels, start = rows(seed, density, first)
    w, expected, reports = start.copy(), {}, {}
    for iteration in range(steps):
        errors = (labels == 1) - expit(features @ w)
        w = w + 1e-4 * (errors @ features - 2 * 3 * np.append(0, w[1:]))
        expected[iteration] = likelihood(features, labels, w, 3)
    found = textbook.logistic_regression_with_L2(
        storage(features), labels, start, 1e-4, 3, steps, reports.__setitem__
    )
    assert found == pytest.approx(w, abs=1e-12)
    assert reports == pytest.approx({at: expected[at] for at in expected if at < 16 or not at % 10})
    assert np.array_equal(start, rows(seed, density, first)[2])


@pytest.mark.parametrize("column", [0, 4])
def test_the_derivative_is_that_of_the_likelihood(column):
    features, labels, w = rows()
    nudge = 1e-6 * np.eye(15)[column]
    above, below = (
        textbook.compute_log_likelihood_with_L2(features, labels == 1, at, 7)
        for at in (w + nudge, w - nudge)
    )
    assert above == pytest.approx(likelihood(features, labels, w + nudge, 7), abs=1e-9)
    errors = (labels == 1) - textbook.predict_probability(features, w)
    slope = textbook.feature_derivative_with_L2(
        errors, features[:, column], w[column], 7, column == 0
    )
    assert slope == pytest.approx((above - below) / 2e-6, abs=1e-5)


def test_extreme_scores_stay_finite():
    features = [[1, 1000], [1, -1000]]
    assert textbook.predict_probability(features, [0, 1]).tolist() == [1, 0]
    assert textbook.compute_log_likelihood_with_L2(features, [-1, -1], [0, 1], 0) == -1000


def test_progress_is_printed_ever_more_rarely(capsys):
    textbook.logistic_regression_with_L2(*rows(), 1e-4, 1, 20_001)
    printed = [int(line.split(":")[0].split()[1]) for line in capsys.readouterr().out.splitlines()]
    rare = [digit * power for power in (10, 100, 1000) for digit in range(2, 11)]
    assert printed == [*range(16), *rare, 20_000]


def test_steps_that_are_too_large_are_reported():
    with pytest.warns(LogitkitWarning, match="step size 1 is too large"):
        textbook.logistic_regression_with_L2(*rows(), 1, 0, 50, None)
    with pytest.raises(InputError, match="diverged"):
        textbook.compare_penalties(*rows(), 1e-3, [0, 1e5], 50)


@pytest.mark.parametrize(
    ("position", "value", "message"),
    [
        (0, np.full((120, 15), np.nan), "NaN at row 0"),
        (0, np.ones(120), "rows and columns"),
        (1, np.arange(120), r"\+1 and -1, or 1 and 0"),
        (1, ["good"] * 120, "only numbers"),
        (2, np.zeros(14), "needs 15 numbers"),
        (3, 0, "above zero"),
        (4, -1, "zero or more"),
        (5, 2.5, "whole number"),
    ],
)
def test_bad_arguments_are_named(position, value, message):
    arguments = [*rows(), 1e-3, 1, 5]
    arguments[position] = value
    with pytest.raises(InputError, match=message):
        textbook.logistic_regression_with_L2(*arguments)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, dict])
def test_get_numpy_data_puts_the_constant_first(table):
    frame = table({"a": [2, 3], "b": [4, 5], "y": [1, -1]})
    features, labels = textbook.get_numpy_data(frame, ["b", "a"], "y")
    assert (features.tolist(), labels.tolist()) == ([[1, 4, 2], [1, 5, 3]], [1, -1])
    with pytest.raises(InputError, match="no column 'c'"):
        textbook.get_numpy_data(frame, ["c"], "y")


def test_reviews_become_the_published_counts(shared_data):
    folder = shared_data / "amazon_baby"
    words = textbook.read_vocabulary(folder / "important_words.json")
    reviews = pd.read_csv(folder / "first_reviews.csv.gz", skip_blank_lines=False)["review"]
    expected = pd.read_csv(folder / "first_reviews_counts.csv.gz")[words].to_numpy()
    counter = TextVectorizer(
        vocabulary=words, tokens="whitespace", lowercase=False, weighting="count"
    )
    assert np.array_equal(counter.fit_transform(reviews).toarray(), expected)
    tokens = [textbook.remove_punctuation(review).split() for review in reviews]
    assert [[own.count(word) for word in words] for own in tokens] == expected.tolist()


def test_the_published_runs_are_reproduced(shared_data):
    folder = shared_data / "amazon_baby"
    expected = json.loads((folder / "expected.json").read_text())
    words = textbook.read_vocabulary(folder / "important_words.json")
    train = textbook.get_numpy_data(pl.read_csv(folder / "train_counts.csv.gz"), words, "sentiment")
    runs = textbook.compare_penalties(*train, np.zeros(194), 5e-6, expected["l2_penalties"], 501)
    assert sum(len(run.log_likelihoods) for run in runs) == 174
    for run, published in zip(runs, expected["log_likelihood"].values(), strict=True):
        wanted = {int(iteration): value for iteration, value in published.items()}
        assert run.log_likelihoods == pytest.approx(wanted, abs=1e-6, rel=0)
    terms = ["(intercept)", *words]
    for term, published in expected["coefficients"].items():
        found = [run.coefficients[terms.index(term)] for run in runs]
        assert found == pytest.approx(published, abs=1e-6, rel=0)


@pytest.mark.parametrize("density", [0.05, 2])
@pytest.mark.parametrize("count", [1, 2, 11])
def test_penalties_side_by_side_equal_separate_runs(density, count):
    arguments = *rows(density=density), 1e-4
    runs = textbook.compare_penalties(*arguments, range(count), 25)
    assert [run.l2_penalty for run in runs] == list(range(count))
    for run in runs:
        reports = {}
        alone = textbook.logistic_regression_with_L2(
            *arguments, run.l2_penalty, 25, reports.__setitem__
        )
        assert run.coefficients == pytest.approx(alone, abs=1e-12)
        assert run.log_likelihoods == pytest.approx(reports, rel=1e-12)
