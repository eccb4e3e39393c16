import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from logitkit import InputError, LogisticRegression, regularization_path
from tests.engine.problems import Problem, labelled


def test_a_long_path_with_rare_positives_converges_everywhere_and_agrees_with_cold_fits():
    X, _ = labelled(50_000, 25)
    risks = X[:, :5].sum(axis=1) + np.random.default_rng(1).logistic(size=50_000)
    y = (risks > np.quantile(risks, 0.998)).astype(int)
    path = regularization_path(X, y, l1_ratio=1)
    assert path.converged.tolist() == [True] * 100
    for at in range(0, 100, 11):
        problem = Problem(X, y, {"C": path.Cs[at], "l1_ratio": 1})
        cold = LogisticRegression(**problem.options).fit(X, y)
        assert problem.objective(path.coefs[at], path.intercepts[at]) == pytest.approx(
            problem.objective(cold.coef_, cold.intercept_), rel=1e-6
        )


@pytest.mark.parametrize("shape", [(300, 6), (50, 80)], ids=["tall", "wide"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"l1_ratio": 0.3},
        {"fit_intercept": False},
        {"standardize": True, "class_weight": "balanced"},
        {"penalty_factor": {0: 0, 1: 3}},
        {"bounds": "positive"},
        {"offset": True},
    ],
    ids=str,
)
def test_the_grid_starts_just_where_the_first_column_would_enter(options, classes, shape):
    X, y = labelled(*shape, classes)
    X, options = X * np.linspace(1, 2, shape[1]) + 1, {"l1_ratio": 1, "tol": 1e-12} | options
    if "offset" in options:
        options["offset"] = X[:, 1] if classes == 2 else X[:, :3]
    first = regularization_path(X, y, 2, **options).Cs[0]
    forced = int("penalty_factor" in options)
    at, after = regularization_path(X, y, [first, first * 1.01], **options).nonzero
    assert at == forced < after


def test_a_ridge_grid_runs_from_next_to_zero_to_next_to_unpenalised():
    X, y = labelled()
    path, free = regularization_path(X, y, 20), LogisticRegression(C=np.inf).fit(X, y).coef_
    assert np.abs(path.coefs[0]).max() < 0.01 * np.abs(free).max()
    np.testing.assert_allclose(path.coefs[-1], free, atol=0.01)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_given_values_come_back_in_their_own_order(l1_ratio):
    X, y = labelled(classes=3)
    Cs = [1, np.inf, 0.02, 1]
    path = pickle.loads(pickle.dumps(regularization_path(X, y, Cs, l1_ratio, tol=1e-10)))
    assert path.Cs.tolist() == Cs
    assert (path.coefs.shape, path.intercepts.shape) == ((4, 3, 6), (4, 3))
    for at, C in enumerate(Cs):
        cold = LogisticRegression(C=C, l1_ratio=l1_ratio, tol=1e-10).fit(X, y)
        assert path.estimator(at).get_params() == cold.get_params()
        np.testing.assert_allclose(path.estimator(at).predict_proba(X), cold.predict_proba(X), 1e-3)


def test_points_that_do_not_converge_are_returned_and_marked():
    X, _ = labelled()
    with pytest.warns(ConvergenceWarning, match="1 of 2 fits.*C=inf.*separated"):
        path = regularization_path(X, X[:, 0] > 0, [1, np.inf], l1_ratio=1)
    assert path.converged.tolist() == [True, False]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_frame_lists_the_intercepts_and_what_is_not_zero(classes):
    X, y = labelled(classes=classes)
    names, labels = list("abcdef"), np.array(["ant", "bee", "cat"])
    path = regularization_path(pd.DataFrame(X, columns=names), labels[y], 6, l1_ratio=1)
    frame = path.to_frame()
    assert len(frame) == np.count_nonzero(path.coefs) + path.intercepts.size
    whole = np.concatenate([path.intercepts[..., None], path.coefs], axis=2)
    for row in frame.iter_rows(named=True):
        label = labels.tolist().index(row.get("class", "ant"))
        place = path.Cs.tolist().index(row["C"]), label, ["(intercept)", *names].index(row["term"])
        assert whole[place] == row["coefficient"]


def test_the_plot_draws_the_chosen_class_in_the_units_of_the_penalty(ax):
    X, y = labelled(classes=3)
    X[:, 2] *= 1000
    path = regularization_path(pl.DataFrame(X, list("abcdef")), y, 8, 1, standardize=True)
    assert path.plot(ax, top=1, label=2) is ax
    [line] = [line for line in ax.lines if line.get_label() == "c"]
    np.testing.assert_allclose(line.get_xydata().T, [path.Cs, path.coefs[:, 2, 2] * X[:, 2].std()])
    with pytest.raises(InputError, match="label must be one of"):
        path.plot(ax, label=7)


def test_a_long_path_over_a_million_columns_is_small_in_memory(peak_bytes, ax):
    random = np.random.default_rng(0)
    columns = np.sort(1e6 ** random.random((300, 20)), axis=1).astype(np.int32).ravel()
    starts = np.arange(0, 6001, 20, dtype=np.int32)
    X = sparse.csr_array((np.ones(6000), columns, starts), (300, 1_000_000))
    y = X[:, :3].sum(axis=1) + random.logistic(size=300) > 1.5
    path, peak = peak_bytes(lambda: regularization_path(X, y, l1_ratio=1))
    assert path.converged.tolist() == [True] * 100
    assert len(path.to_frame()) > 1000
    # The coefficients with their zeros would take 800 MB.
    assert peak < 250e6
    assert len(pickle.dumps(path)) < 1e6


@pytest.mark.parametrize(
    "options", [{"Cs": 0}, {"Cs": 1.5}, {"Cs": []}, {"Cs": [1, -1]}, {"C": 1}, {"penalty": None}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        regularization_path(*labelled(), **options)
