"""gd and sgd through the estimator, judged by scikit-learn and by steps written out in NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from logitkit import InputError, LogisticRegression

both = pytest.mark.parametrize("solver", ["gd", "sgd"])
stops_early = pytest.mark.filterwarnings("ignore:The fit did not converge")


def objective(model, X, y, C=1.0, weights=None):
    loss = log_loss(y, model.predict_proba(X), normalize=False, sample_weight=weights)
    return loss + np.sum(model.coef_**2) / (2 * C)


def minimum(X, y, C=1.0, weights=None, **options):
    judge = linear_model.LogisticRegression(C=C, solver="newton-cg", tol=1e-10, **options)
    return objective(judge.fit(X, y, weights), X, y, C, weights)


def wide_sparse(columns, rows=600):
    random = np.random.default_rng(0)
    X = sparse.random_array((rows, columns), density=8 / columns, format="csr", rng=random)
    return X, (X @ random.normal(size=columns) + random.logistic(size=rows) > 0).astype(int)


@both
@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("classes", [2, 3])
def test_tol_bounds_the_relative_height_above_the_minimum(problem, solver, tol, classes):
    X, y = problem(classes=classes)
    model = LogisticRegression(solver=solver, tol=tol, random_state=0).fit(X, y)
    assert model.converged_
    assert objective(model, X, y) <= (1 + tol) * minimum(X, y)
    assert model.history_[-1] == pytest.approx(objective(model, X, y))


@both
@given(seed=st.integers(0, 1000), C=st.sampled_from([0.01, 1, 100]), intercept=st.booleans())
def test_weighted_problems_reach_the_minimum(solver, seed, C, intercept):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(80, 3)), np.arange(80) % 2
    weights = random.integers(0, 6, 80)
    model = LogisticRegression(C, fit_intercept=intercept, solver=solver, random_state=seed)
    reached = objective(model.fit(X, y, weights), X, y, C, weights)
    assert reached <= (1 + 1e-6) * minimum(X, y, C, weights, fit_intercept=intercept)


@both
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_the_chosen_step_suits_columns_in_any_units(problem, solver, storage):
    X, y = problem()
    raw = X * [1e5, 1, 1e6, 1e-4, 1, 1] + [0, 1e6, 1.7e9, 0, 0, 0]
    model = LogisticRegression(C=np.inf, solver=solver, random_state=0).fit(storage(raw), y)
    assert objective(model, raw, y, np.inf) <= (1 + 1e-6) * minimum(X, y, np.inf)


@both
def test_a_huge_penalty_leaves_the_base_rate(problem, solver):
    X, _ = problem(rows=1000)
    model = LogisticRegression(C=1e-8, solver=solver, random_state=0).fit(X, np.arange(1000) < 50)
    assert model.intercept_[0] == pytest.approx(np.log(50 / 950), abs=1e-4)


@both
def test_an_offset_lowers_the_intercept(problem, solver):
    X, y = problem()
    model = LogisticRegression(solver=solver, tol=1e-10, random_state=0)
    plain = model.fit(X, y).intercept_
    assert model.fit(X, y, offset=2.0).intercept_ == pytest.approx(plain - 2, abs=1e-3)


@pytest.mark.parametrize("columns", [2_000, 200_000])
def test_sgd_reaches_the_minimum_on_wide_sparse_rows(columns):
    X, y = wide_sparse(columns)
    model = LogisticRegression(solver="sgd", random_state=0).fit(X, y)
    assert objective(model, X, y) <= (1 + 1e-6) * minimum(X, y)


@stops_early
@pytest.mark.parametrize(("solver", "size"), [("gd", None), ("sgd", 50), ("sgd", 7), ("sgd", 1)])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_a_given_step_acts_on_the_mean_objective(problem, solver, size, storage):
    X, y = problem(rows=50)
    options = {"step_size": 0.3, "batch_size": size, "max_iter": 3, "random_state": 5}
    model = LogisticRegression(C=2, solver=solver, **options).fit(storage(X), y)
    random, w, b = np.random.default_rng(5), np.zeros(6), 0.0
    for _ in range(3):
        for rows in np.split(random.permutation(50), range(size or 50, 50, size or 50)):
            errors = expit(X[rows] @ w + b) - y[rows]
            w, b = w - 0.3 * (errors @ X[rows] / len(rows) + w / 100), b - 0.3 * errors.mean()
    assert np.append(model.coef_, model.intercept_) == pytest.approx(np.append(w, b), abs=1e-12)


@stops_early
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("size", [8, 100])
def test_sparse_shortcuts_take_the_dense_steps(classes, size):
    X, _ = wide_sparse(2_000)
    y = np.arange(600) % classes
    model = LogisticRegression(np.inf, solver="sgd", step_size=1, batch_size=size, max_iter=2)
    model.set_params(random_state=0)
    expected = model.fit(X.toarray(), y).decision_function(X)
    assert model.fit(X, y).decision_function(X) == pytest.approx(expected, abs=1e-12)


@stops_early
def test_a_seed_fixes_the_shuffles(problem):
    first, again, other = (
        LogisticRegression(solver="sgd", max_iter=2, random_state=seed).fit(*problem()).coef_
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@both
def test_a_diverging_step_is_an_error(problem, solver):
    with pytest.raises(InputError, match=r"diverged.*Lower the step size"):
        LogisticRegression(C=1e-4, solver=solver, step_size=5).fit(*problem())


@both
def test_an_oscillating_step_is_reported(problem, solver):
    model = LogisticRegression(solver=solver, step_size=30, max_iter=100, random_state=0)
    with pytest.warns(ConvergenceWarning, match="step size 30 is too large"):
        model.fit(*problem())
    assert not model.converged_
    assert np.isfinite(model.coef_).all()


@both
def test_a_tiny_step_does_not_pass_for_convergence(problem, solver):
    X, y = problem()
    model = LogisticRegression(solver=solver, step_size=1e-9, max_iter=20, random_state=0)
    with pytest.warns(ConvergenceWarning, match="about .* above the minimum"):
        model.fit(X, y)
    assert model.optimality_ == pytest.approx(1 - minimum(X, y) / model.history_[-1], rel=0.01)


@both
@pytest.mark.parametrize("step_size", [None, 0.1])
def test_a_missing_value_is_named(problem, solver, step_size):
    X, y = problem()
    X[7, 2] = np.nan
    with pytest.raises(InputError, match="NaN at row 7, column 2"):
        LogisticRegression(solver=solver, step_size=step_size).fit(X, y)


def test_a_missing_value_is_named_among_unused_columns():
    X, y = wide_sparse(200_000)
    X.data[0] = np.nan
    with pytest.raises(InputError, match=f"column {X.indices[0]} "):
        LogisticRegression(solver="sgd").fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step_size": 0.1}, "takes no step_size"),
        ({"solver": "gd", "batch_size": 5}, "takes no batch_size"),
        ({"solver": "gd", "step_size": -1}, "above zero"),
        ({"solver": "sgd", "batch_size": 0}, "1 or more"),
        ({"solver": "sgd", "l1_ratio": 1}, "cannot fit a lasso"),
        ({"solver": "gd", "bounds": "positive"}, "cannot fit bounds"),
    ],
)
def test_no_option_is_ignored(problem, options, message):
    with pytest.raises(InputError, match=message):
        LogisticRegression(**options).fit(*problem())
