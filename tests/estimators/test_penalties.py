"""Zeros, offsets, penalty factors, bounds and standardising."""

import numpy as np
import pandas as pd
import pytest

from logitkit import LogisticRegression
from tests.engine.problems import labelled

PENALTIES = pytest.mark.parametrize("l1_ratio", [0.0, 1.0], ids=["ridge", "lasso"])
SHAPES = pytest.mark.parametrize("shape", [(300, 6), (80, 120)], ids=["tall", "wide"])


def fit(X, y, weights=None, offset=None, **options):
    return LogisticRegression(tol=1e-12, **options).fit(X, y, weights, offset)


def named(X):
    return pd.DataFrame(X).rename(columns=lambda at: "age" if at == 1 else f"x{at}")


@SHAPES
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
def test_zeros_are_exact_at_the_default_tolerance(l1_ratio, classes, shape):
    X, y = labelled(*shape, classes)
    options = {"C": 1.2 * l1_ratio / shape[0] ** 0.5, "l1_ratio": l1_ratio}
    is_zero = LogisticRegression(**options).fit(X, y).coef_ == 0
    np.testing.assert_array_equal(is_zero, np.abs(fit(X, y, **options).coef_) < 1e-9)
    assert 0.3 < is_zero.mean() < 1


@PENALTIES
@SHAPES
def test_a_constant_offset_moves_only_the_intercept(shape, l1_ratio):
    X, y = labelled(*shape)
    plain, moved = (fit(X, y, offset=own, l1_ratio=l1_ratio) for own in (None, np.full(len(y), 2)))
    np.testing.assert_allclose(moved.intercept_, plain.intercept_ - 2, atol=1e-5)
    np.testing.assert_allclose(moved.coef_, plain.coef_, atol=1e-5)


@SHAPES
@pytest.mark.parametrize("classes", [2, 3])
def test_a_factor_of_zero_forces_a_column_in(classes, shape):
    X, y = labelled(*shape, classes)
    forced = fit(named(X), y, C=1e-6, l1_ratio=1, penalty_factor={"age": 0})
    alone = fit(X[:, [1]], y, C=np.inf)
    assert np.flatnonzero(forced.coef_.any(axis=0)).tolist() == [1]
    np.testing.assert_allclose(forced.predict_proba(named(X)), alone.predict_proba(X[:, [1]]), 1e-4)


@PENALTIES
@SHAPES
def test_a_lower_bound_of_zero_removes_a_negative_effect(shape, l1_ratio):
    X, y = labelled(*shape)
    assert fit(X, y, l1_ratio=l1_ratio).coef_[0, 0] < 0
    bounded = fit(X, y, l1_ratio=l1_ratio, bounds={0: (0, None)})
    without = fit(X[:, 1:], y, l1_ratio=l1_ratio)
    assert bounded.coef_[0, 0] == 0
    np.testing.assert_allclose(bounded.coef_[:, 1:], without.coef_, atol=1e-4)


@pytest.mark.parametrize(
    "bounds",
    [
        {"x0": (-0.1, None), "age": (None, 0.2)},
        {0: (-0.1, np.inf), -1: (None, 0.2)},
        ([-0.1, None], [None, 0.2]),
        (np.array([-0.1, -9]), 0.2),
        [(-0.1, None), (None, 0.2)],
        (pd.Series({"age": -9, "x0": -0.1}), 0.2),
    ],
)
def test_every_spelling_of_bounds(bounds):
    X, y = labelled(columns=2)
    assert fit(named(X), y, bounds=bounds).coef_.tolist() == [[-0.1, 0.2]]


@PENALTIES
def test_standardising_equals_fitting_standardised_columns(l1_ratio):
    X, y = labelled()
    X, weights = X * [1, 100, 0.01, 1, 5, 1] + 50, np.arange(300) % 3
    deviations = X.repeat(weights, axis=0).std(axis=0)
    ours = fit(X, y, weights, C=0.05, l1_ratio=l1_ratio, standardize=True)
    scaled = fit(X / deviations, y, weights, C=0.05, l1_ratio=l1_ratio)
    np.testing.assert_allclose(ours.coef_ * deviations, scaled.coef_, atol=1e-5)
