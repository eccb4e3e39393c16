"""Fits meet the conditions of a minimum, as worked out with NumPy alone."""

import numpy as np
import polars as pl
import pytest

import logitkit
from logitkit import LogisticRegression, regularization_path
from tests.engine.problems import Problem, hard_problem, labelled, stored

SHAPES = pytest.mark.parametrize("is_wide", [False, True], ids=["tall", "wide"])


def check(problem, X):
    """A tight fit must be optimal, and a default one within 1e-6 of it."""
    data = X, problem.y, problem.weights, problem.offsets
    default = LogisticRegression(**problem.options).fit(*data)
    tight = LogisticRegression(**problem.options, tol=1e-11).fit(*data)
    assert problem.violation(tight.coef_, tight.intercept_) < 2e-4
    value, best = (problem.objective(fit.coef_, fit.intercept_) for fit in (default, tight))
    assert value <= best * (1 + 1e-6)
    assert default.history_[-1] == pytest.approx(value, rel=1e-8)


@SHAPES
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(12))
def test_random_problems(seed, classes, storage, is_wide):
    problem = hard_problem(seed, classes, is_wide, has_zeros=storage == "sparse")
    check(problem, stored(problem.X, storage))


@SHAPES
@pytest.mark.parametrize("seed", range(4))
def test_float32(seed, is_wide):
    problem = hard_problem(seed, 2, is_wide, has_zeros=False)
    problem.X = problem.X.astype(np.float32)
    check(problem, problem.X)


@pytest.mark.parametrize("rows", [100, 2000], ids=["wide", "tall"])
@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
def test_dense_and_sparse_side_by_side(l1_ratio, rows):
    numbers, y = labelled(rows, 3)
    towns = np.char.add("t", (np.arange(rows) % 16 + 4 * y).astype(str))
    table = pl.DataFrame(numbers, list("abc")).with_columns(y=y, town=towns)
    options = {"C": 3, "l1_ratio": l1_ratio}
    model = logitkit.fit(table, "y", categorical="town", standardize=False, validation=0, **options)
    terms, values = (column.to_numpy() for column in model.coefficients())
    levels = np.char.add("town=", towns)[:, None] == terms[4:]
    problem = Problem(np.hstack([numbers, levels]), y, options)
    assert problem.violation(values[None, 1:], values[:1]) < 1e-3


@SHAPES
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", [1, 2, 4, 15])
def test_every_point_of_a_path(seed, classes, storage, is_wide):
    problem = hard_problem(seed, classes, is_wide, has_zeros=storage == "sparse")
    del problem.options["C"]
    rows = {"sample_weight": problem.weights, "offset": problem.offsets}
    X = stored(problem.X, storage)
    path = regularization_path(X, problem.y, 12, **rows, **problem.options, tol=1e-10)
    for C, coefficients, intercepts in zip(path.Cs, path.coefs, path.intercepts, strict=True):
        problem.options["C"] = C
        assert problem.violation(coefficients, intercepts) < 1e-3


@pytest.mark.parametrize("nudge", ["a zero", "a slope", "the intercept"])
def test_the_check_itself_refuses_a_point_near_the_minimum(nudge):
    problem = Problem(*labelled(), {"C": 0.05, "l1_ratio": 1.0})
    fit = LogisticRegression(**problem.options, tol=1e-11).fit(problem.X, problem.y)
    assert fit.coef_[0, -1] == 0 != fit.coef_[0, 0]
    {"a zero": fit.coef_[0, -1:], "a slope": fit.coef_[0, :1]}.get(nudge, fit.intercept_)[0] += 1e-3
    assert problem.violation(fit.coef_, fit.intercept_) > 2e-4
