"""Problems on which a solver can take a plateau for the minimum."""

import numpy as np
import pytest
from scipy import sparse

from benchmarks.generated import one_hot
from logitkit import LogisticRegression
from tests.engine.problems import Problem, labelled


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_without_a_penalty_a_nearly_repeated_column_counts_like_its_difference(seed, classes):
    random = np.random.default_rng(seed)
    apart = random.normal(size=(400, 4))
    y = (
        apart[:, -classes:] * [0.5, 0.5, 0.3][-classes:] + random.gumbel(size=(400, classes))
    ).argmax(1)
    close = apart.copy()
    close[:, -1] = apart[:, 0] + 1e-5 * apart[:, -1]
    easy, hard = (LogisticRegression(C=np.inf).fit(X, y).history_[-1] for X in (apart, close))
    assert hard == pytest.approx(easy, rel=1e-6)


def test_a_free_column_that_separates_some_rows_of_a_wide_lasso():
    X, y = labelled(100, 150)
    X[:, 0] = (y == 1) & (np.arange(100) < 30)
    options = {"C": 0.02, "l1_ratio": 1.0, "penalty_factor": np.arange(150) > 0}
    fit = LogisticRegression(**options).fit(X, y)
    # In the limit, the separated rows cost nothing.
    rest = X[:, 0] == 0
    limit = LogisticRegression(C=0.02, l1_ratio=1.0, tol=1e-10).fit(X[rest, 1:], y[rest])
    assert fit.history_[-1] == pytest.approx(limit.history_[-1], rel=1e-6)


@pytest.mark.parametrize("rows", [200, 20_000], ids=["all rows", "sampled"])
def test_small_and_large_ridge_fits_with_weights_and_offsets_are_optimal(rows):
    X, y = labelled(rows, 14)
    random = np.random.default_rng(0)
    problem = Problem(X, y, {"C": 0.3}, random.integers(0, 3, rows) * 1.0, random.normal(size=rows))
    fit = LogisticRegression(C=0.3, tol=1e-12).fit(X, y, problem.weights, problem.offsets)
    assert problem.violation(fit.coef_, fit.intercept_) < 1e-4


@pytest.mark.parametrize("classes", [2, 3])
def test_the_row_space_gives_the_fit_of_the_columns(classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 400)) * 10 ** random.uniform(-1, 1, 400)
    X[1], y = X[0], np.arange(40) % classes
    options = {"C": 0.1, "penalty_factor": random.uniform(0.5, 2, 400), "tol": 1e-10}
    dense, stored = (
        LogisticRegression(**options).fit(each, y) for each in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(dense.predict_proba(X), stored.predict_proba(X), atol=1e-4)


def test_one_hot_columns_whose_sums_only_the_ridge_tells_apart():
    X, y = one_hot(200_000, 25)
    default, tight = (LogisticRegression(tol=tol).fit(X, y).history_[-1] for tol in (1e-6, 1e-8))
    assert default <= tight * (1 + 1e-6)


@pytest.mark.parametrize("seed", [0, 1, 291])
def test_huge_counts_under_a_weak_ridge(seed):
    """Rows with huge values make walls, beside which a Newton step promises next to nothing."""
    random = np.random.default_rng(seed)
    counts = random.poisson(3 / np.arange(1, 201) * random.lognormal(0, 0.7, (180, 1)))
    X, y = sparse.csr_array(counts * 10 ** random.uniform(-2, 3, 200)), random.integers(2, size=180)
    default, tight = (LogisticRegression(C=300, tol=tol).fit(X, y) for tol in (1e-6, 1e-10))
    assert default.history_[-1] <= tight.history_[-1] * (1 + 1e-6)
