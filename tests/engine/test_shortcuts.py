"""The methods for data in memory reach the optimum by themselves, or hand over to the solver."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model

from benchmarks import generated
from logitkit import InputError, LogisticRegression, regularization_path
from logitkit.kernels.threads import available_cores
from logitkit.solvers import fitter, newton
from tests.engine.problems import Problem, labelled


@pytest.fixture
def unaided(monkeypatch):
    """The general solver would hide a shortcut that had stopped working."""
    monkeypatch.setattr(fitter.Fitter, "_iterate", lambda *_: pytest.fail("The solver was needed."))


def judged(X, y, C, weights=None, fit_intercept=True):
    """The objective of any fit, relative to that of a tight one by scikit-learn."""
    solver = "newton-cg" if X.shape[1] > 500 else "newton-cholesky"
    judge = linear_model.LogisticRegression(
        C=C, solver=solver, tol=1e-10, fit_intercept=fit_intercept, max_iter=1000
    ).fit(X, y, weights)
    problem = Problem(X.toarray() if sparse.issparse(X) else X, y, {"C": C}, weights)
    best = problem.objective(judge.coef_, judge.intercept_)
    return lambda coefficients, intercepts: problem.objective(coefficients, intercepts) / best - 1


def rare_columns():
    X, y = labelled(40_000, 12)
    X[:, 6:] = np.random.default_rng(1).random((40_000, 6)) < 1e-4
    return X, y


def sorted_and_periodic():
    X, y = labelled(20_000, 4)
    order = np.argsort(y)
    return np.hstack([X[order], np.eye(8)[np.arange(20_000) % 8]]), y[order]


TABLES = {
    "heavy tails": lambda: generated.heavy_tailed(9_000, 10),
    "nearly separable": lambda: generated.nearly_separable(20_000, 9),
    "rare class": lambda: generated.rare(60_000, 17, 0.002),
    "rare columns": rare_columns,
    "sorted and periodic": sorted_and_periodic,
    "uneven sparse rows": lambda: generated.word_counts(9_000, 40),
}


@pytest.mark.parametrize("table", TABLES)
def test_sampled_newton_steps_reach_the_ridge_optimum(table, unaided):
    X, y = TABLES[table]()
    fit = LogisticRegression(C=30).fit(X, y := y.astype(int))
    assert judged(X, y, 30)(fit.coef_, fit.intercept_) < 1e-6
    assert (np.diff(fit.history_) <= 0).all()


@pytest.mark.parametrize("table", TABLES)
def test_sampled_newton_steps_follow_a_lasso_path(table, unaided):
    X, y = TABLES[table]()
    path = regularization_path(X, y, np.geomspace(1e-3, 3, 9), l1_ratio=1.0, tol=1e-11)
    dense = X.toarray() if sparse.issparse(X) else X
    for C, coefficients, intercepts in zip(path.Cs, path.coefs, path.intercepts, strict=True):
        problem = Problem(dense, y.astype(int), {"C": C, "l1_ratio": 1.0})
        assert problem.violation(coefficients, intercepts) < 1e-3


@pytest.mark.skipif(available_cores() < 2, reason="One core has no helpers")
def test_a_helper_that_never_comes_changes_nothing(monkeypatch):
    X, y = labelled(30_000, 30)
    together = LogisticRegression().fit(X, y).coef_
    monkeypatch.setattr(newton, "in_parallel", lambda work, members: list(map(work, members)))
    np.testing.assert_array_equal(LogisticRegression().fit(X, y).coef_, together)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 3, 9])
def test_the_dual_reaches_the_optimum_and_bounds_its_gap(classes, fit_intercept, unaided):
    X, y = generated.tfidf(300, 4_000, classes)
    weights = np.random.default_rng(0).integers(0, 4, 300) * 1.0
    fit = LogisticRegression(C=10, fit_intercept=fit_intercept).fit(X, y, weights)
    gap = judged(X, y, 10, weights, fit_intercept)(fit.coef_, fit.intercept_)
    assert gap <= fit.optimality_ <= 1e-6


@pytest.mark.parametrize("classes", [2, 3])
def test_the_dual_goes_on_from_one_penalty_to_the_next(classes, unaided):
    X, y = generated.tfidf(200, 4_000, classes)
    path = regularization_path(X, y, [0.1, 3, 100], l1_ratio=0.0)
    for C, coefficients, intercepts in zip(path.Cs, path.coefs, path.intercepts, strict=True):
        assert judged(X, y, C)(coefficients, intercepts) < 1e-6


def test_a_warm_start_on_wide_text_is_used_when_close_and_harmless_when_not():
    X, y = generated.tfidf(200, 4_000)
    model = LogisticRegression(C=10, warm_start=True, tol=1e-12).fit(X, y)
    before = model.coef_.copy()
    np.testing.assert_allclose(model.set_params(tol=1e-6).fit(X, y).coef_, before, atol=1e-5)
    model.set_params(C=0.1).fit(X, y)
    assert judged(X, y, 0.1)(model.coef_, model.intercept_) < 1e-6


def test_repeated_documents_with_other_labels_converge_under_a_weak_ridge():
    X, y = generated.word_counts(110, 5_000, 3)
    X = X[np.random.default_rng(0).integers(27, size=110)]
    fit = LogisticRegression(C=1e4, fit_intercept=False).fit(X, y)
    assert fit.n_iter_[0] < 2_000
    assert (
        Problem(X.toarray(), y, {"C": 1e4, "fit_intercept": False}).violation(fit.coef_, 0) < 0.01
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_the_levels_of_categories_do_not_slow_a_fit(classes):
    X, _ = generated.one_hot(30_000, 12)
    y = generated.noisy_labels(X, classes, np.random.default_rng(0))
    default, tight = (LogisticRegression(tol=tol).fit(X, y) for tol in (1e-6, 1e-10))
    assert default.n_iter_[0] < 40
    assert default.history_[-1] <= tight.history_[-1] * (1 + 1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
@pytest.mark.parametrize("shape", [(20_000, 40, 0.0), (20_000, 40, 1.0), (200, 4_000, 0.0)])
def test_a_bad_cell_is_named(shape, bad):
    X, y = generated.tfidf(*shape[:2])
    for row in range(150, 160):
        spoilt = X.copy()
        spoilt.data[X.indptr[row]] = bad
        with pytest.raises(InputError, match=f"row {row},"):
            LogisticRegression(l1_ratio=shape[2]).fit(spoilt, y)


NARROW_FITS = """
from benchmarks.generated import correlated, tfidf
from logitkit import LogisticRegression
from logitkit.kernels.vectors import LANES
problems = correlated(9_000, 13), correlated(900, 5, 6), tfidf(99, 4_000, 5)
values = [LogisticRegression().fit(*problem).history_[-1] for problem in problems]
print(LANES, *values)
"""


def test_a_processor_with_narrow_vectors_gives_the_same_fits(monkeypatch, capsys, pytestconfig):
    exec(NARROW_FITS, {})
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    narrow = subprocess.check_output(
        [sys.executable, "-c", NARROW_FITS], text=True, cwd=pytestconfig.rootpath
    )
    own, (lanes, *values) = capsys.readouterr().out.split()[1:], narrow.split()
    assert lanes == "4"
    np.testing.assert_allclose(np.array(values, float), np.array(own, float), rtol=1e-6)
