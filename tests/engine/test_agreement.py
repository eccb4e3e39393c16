"""The same answers as scikit-learn, statsmodels and glmnet."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import log_softmax
from sklearn import linear_model

from logitkit import LogisticRegression, regularization_path
from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix
from tests.engine.problems import Problem, labelled


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"solver": "newton-cholesky"},
        {"solver": "newton-cholesky", "C": np.inf},
        {"solver": "newton-cholesky", "class_weight": "balanced"},
        {"solver": "newton-cholesky", "class_weight": {0: 3}, "fit_intercept": False},
        {"solver": "saga", "l1_ratio": 1, "C": 0.03},
        {"solver": "saga", "l1_ratio": 0.4, "C": 0.03},
    ],
    ids=str,
)
def test_scikit_learn(options, classes):
    X, y = labelled(classes=classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours, theirs = (
        estimator(**options, tol=1e-10, max_iter=5_000, random_state=0).fit(X, y, weights)
        for estimator in (LogisticRegression, linear_model.LogisticRegression)
    )
    for method in ("predict_proba", "predict_log_proba"):
        np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-4)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    np.testing.assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert ours.score(X, y) == theirs.score(X, y)


def test_statsmodels_with_weights_and_an_offset():
    X, y = labelled()
    random = np.random.default_rng(1)
    weights, offsets = random.integers(1, 4, 300), random.normal(size=300)
    theirs = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), offsets, freq_weights=weights)
    ours = LogisticRegression(C=np.inf, tol=1e-12).fit(X, y, weights, offsets)
    theirs = theirs.fit()
    np.testing.assert_allclose(np.append(ours.intercept_, ours.coef_), theirs.params, atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(X, offsets)[:, 1], theirs.mu, atol=1e-6)


def test_the_first_lambda_of_glmnets_example(shared_data):
    table = pl.read_csv(shared_data / "reference" / "glmnet_BinomialExample.csv")
    path = regularization_path(table.drop("y"), table["y"], l1_ratio=1, standardize=True)
    assert 1 / (path.Cs[0] * len(table)) == pytest.approx(0.24047623, abs=1e-8)
    assert path.nonzero[0] == 0 < path.nonzero[1]


def test_the_amazon_objectives(shared_data):
    table = pl.read_csv(shared_data / "amazon_baby" / "train_counts.csv.gz")
    X, y = table.drop("sentiment").to_numpy(), (table["sentiment"] > 0).to_numpy().astype(int)
    Cs = [np.inf, *(0.5 / np.array([4, 10, 100, 1e3, 1e5]))]
    expected = [18877.0083, 19070.1390, 19320.3288, 21326.5232, 25532.3384, 29271.1767]
    path = regularization_path(X, y, Cs)
    np.testing.assert_allclose(path.objectives, expected, rtol=1e-6)
    problem = Problem(X, y, {"C": Cs[1]})
    assert problem.objective(path.coefs[1], path.intercepts[1]) == pytest.approx(expected[1], 1e-6)


@pytest.mark.parametrize("classes", [3, 8, 9, 40])
@pytest.mark.parametrize("spread", [1e-9, 1.0, 300.0])
def test_the_softmax_loss_is_that_of_scipy_to_rounding(classes, spread):
    random = np.random.default_rng(classes)
    X, y = random.normal(size=(100, 3)), np.arange(100) % classes
    parameters = spread * random.normal(size=(4, classes))
    loss, _ = MemoryDataset(Matrix(X), y, classes).block.loss_sums(parameters, 1)
    logs = log_softmax(X @ parameters[:-1] + parameters[-1], axis=1)
    assert loss == pytest.approx(-logs[np.arange(100), y].sum(), rel=1e-14)
