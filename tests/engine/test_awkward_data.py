"""Data on which other tools quietly miss the optimum."""

import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from logitkit import InputError, LogisticRegression, LogisticRegressionCV, regularization_path
from tests.engine.problems import Problem, labelled, stored

PENALTIES = pytest.mark.parametrize("l1_ratio", [0.0, 1.0], ids=["ridge", "lasso"])


def in_awkward_units(X):
    X = X.copy()
    X[:, 0] *= 1e5
    X[:, 1] += 1e6
    X[:, 2] = 1.7e9 + 3e7 * X[:, 2]
    return X


@PENALTIES
def test_defaults_reach_the_optimum_in_any_units(l1_ratio):
    X, y = labelled(500, 10)
    problem = Problem(in_awkward_units(X), y, {"l1_ratio": l1_ratio})
    fit = LogisticRegression(l1_ratio=l1_ratio).fit(problem.X, y)
    assert problem.violation(fit.coef_, fit.intercept_) < 1e-2


def test_unpenalised_predictions_do_not_depend_on_units():
    X, y = labelled(500, 10)
    plain, awkward = (
        LogisticRegression(C=np.inf).fit(own, y).predict_proba(own)
        for own in (X, in_awkward_units(X))
    )
    np.testing.assert_allclose(awkward, plain, atol=1e-6)


@PENALTIES
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("C", [100, np.inf])
def test_columns_far_from_zero_and_constant_columns(C, storage, l1_ratio):
    noise, y = labelled(500, 3)
    X = np.column_stack([1000 + 0.01 * noise, np.full(500, 7), np.zeros(500)])
    model = LogisticRegression(C=C, l1_ratio=l1_ratio, tol=1e-10)
    centred = model.fit(0.01 * noise, y).coef_[0]
    slopes = model.fit(stored(X, storage), y).coef_[0]
    np.testing.assert_allclose(slopes[:3], centred, rtol=1e-4, atol=1e-4)
    assert slopes[3:].tolist() == [0, 0]


@pytest.mark.parametrize(
    "options",
    [{}, {"l1_ratio": 1}, {"solver": "gd"}, {"solver": "sgd"}, {"solver": "liblinear"}],
    ids=str,
)
def test_a_huge_penalty_leaves_the_base_rate(options):
    X, _ = labelled(1000)
    fit = LogisticRegression(C=1e-8, random_state=0, **options).fit(X, np.arange(1000) < 50)
    assert fit.intercept_[0] == pytest.approx(np.log(50 / 950), abs=1e-4)


@PENALTIES
@pytest.mark.parametrize("shape", [(300, 6), (60, 200)], ids=["tall", "wide"])
def test_a_fit_that_is_cut_short_says_how_far_off_it_is(shape, l1_ratio):
    X, _ = labelled(*shape)
    with pytest.warns(ConvergenceWarning, match=r"(about \d.*|far) above the minimum.*max_iter"):
        fit = LogisticRegression(C=100, l1_ratio=l1_ratio, max_iter=1).fit(X, X[:, 0] > 0)
    assert not fit.converged_
    assert fit.optimality_ > 1e-6


def test_separated_classes_without_a_penalty_are_not_called_converged():
    X, _ = labelled()
    with pytest.warns(ConvergenceWarning, match="separated"):
        assert not LogisticRegression(C=np.inf).fit(X, X[:, 0] > 0).converged_


@PENALTIES
@pytest.mark.parametrize("classes", [2, 3])
def test_weights_are_repeated_rows(classes, l1_ratio):
    X, y = labelled(classes=classes)
    weights = np.append(1000, np.random.default_rng(0).integers(0, 6, 299))
    X[weights == 0] *= 1e6
    model = LogisticRegression(C=0.1, l1_ratio=l1_ratio, tol=1e-11)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).coef_
    np.testing.assert_allclose(model.fit(X, y, weights).coef_, repeated, atol=1e-4)


def with_wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_unsorted_indices(X):
    X = sparse.csr_array(X[:, ::-1])
    return sparse.csr_array((X.data, X.shape[1] - 1 - X.indices, X.indptr), X.shape)


def with_repeated_entries(X):
    X = sparse.csr_array(X)
    return sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)


def as_read_only_file(X, folder):
    np.save(folder / "X.npy", X.astype(np.float32))
    return np.load(folder / "X.npy", mmap_mode="r")


FORMS = {
    "int64 indices": with_wide_indices,
    "unsorted indices": with_unsorted_indices,
    "repeated entries": with_repeated_entries,
    "CSC": sparse.csc_matrix,
    "COO": sparse.coo_array,
    "Fortran order": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "integers": lambda X: X.astype(int),
    "booleans": lambda X: X.astype(bool),
    "lists": np.ndarray.tolist,
    "file": None,
}


def contents(X):
    names = [
        name for name in ("data", "indices", "indptr") if sparse.issparse(X) and hasattr(X, name)
    ]
    return [np.array(getattr(X, name)).tobytes() for name in names] or np.array(X).tobytes()


@PENALTIES
@pytest.mark.parametrize("rows", [50, 400], ids=["wide", "tall"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_X_gives_the_same_fit_and_is_left_alone(form, rows, l1_ratio, tmp_path):
    X, y = labelled(rows, 60)
    X = (X > 0.3).astype(float)
    given = FORMS[form](X) if FORMS[form] else as_read_only_file(X, tmp_path)
    before, model = contents(given), LogisticRegression(l1_ratio=l1_ratio, tol=1e-11)
    expected = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.fit(given, y).predict_proba(given), expected, atol=1e-4)
    assert contents(given) == before


@PENALTIES
def test_sorted_rows_with_a_rare_class_and_a_rare_column(l1_ratio):
    X, _ = labelled(200_000, 8)
    y = (np.arange(200_000) >= 200_000 - 12).astype(int)
    X[y == 1, 0] += 2
    X[:, -1] = np.isin(np.arange(200_000), [5, 77_777, 150_001, 199_990, 199_999])
    problem, order = (
        Problem(X, y, {"l1_ratio": l1_ratio}),
        np.random.default_rng(0).permutation(len(y)),
    )
    fit = LogisticRegression(l1_ratio=l1_ratio).fit(X, y)
    shuffled = LogisticRegression(l1_ratio=l1_ratio, tol=1e-12).fit(X[order], y[order])
    assert problem.violation(shuffled.coef_, shuffled.intercept_) < 1e-4
    value, best = (problem.objective(own.coef_, own.intercept_) for own in (fit, shuffled))
    assert value <= best * (1 + 1e-6)
    assert fit.coef_[0, -1] > 0.5


@PENALTIES
@pytest.mark.parametrize("classes", [2, 3])
def test_scores_of_a_thousand_do_not_overflow(classes, l1_ratio):
    X, y = labelled(classes=classes)
    offsets = np.zeros((300, 1 if classes == 2 else classes))
    offsets[:6, 0] = [1000, -1000] * 3
    with warnings.catch_warnings(action="error"), np.errstate(over="raise"):
        fit = LogisticRegression(l1_ratio=l1_ratio).fit(X, y, offset=offsets)
        chances, logarithms = fit.predict_proba(1000 * X), fit.predict_log_proba(1000 * X)
    problem = Problem(X, y, {"l1_ratio": l1_ratio}, offsets=offsets)
    assert fit.history_[-1] == pytest.approx(problem.objective(fit.coef_, fit.intercept_))
    assert ((chances >= 0) & (chances <= 1)).all()
    assert np.isfinite(logarithms).all()
    assert logarithms.min() < -1000


def with_cell(X, value):
    X = X.copy()
    X[7, 2] = value
    return X


FAULTS = {
    "NaN at row 7, column 2": lambda X, y: (with_cell(X, np.nan), y, None),
    "NaN at row 7": lambda X, y: (sparse.csr_array(with_cell(X, np.nan)), y, None),
    "infinity": lambda X, y: (with_cell(X, -np.inf), y, None),
    "only one class": lambda X, y: (X, 0 * y, None),
    "0 sample": lambda X, y: (X[:0], y[:0], None),
    "negative weight": lambda X, y: (X, y, X[:, 0]),
    "continuous": lambda X, y: (X, X[:, 0], None),
    "y contains NaN": lambda X, y: (X, np.where(y, np.nan, 0), None),
    "inconsistent numbers": lambda X, y: (X, y[1:], None),
}


@PENALTIES
@pytest.mark.parametrize("shape", [(100, 4), (30, 60)], ids=["tall", "wide"])
@pytest.mark.parametrize("cause", FAULTS)
def test_bad_data_is_refused_with_its_cause(cause, shape, l1_ratio):
    X, y, weights = FAULTS[cause](*labelled(*shape))
    for fit in (
        LogisticRegression(l1_ratio=l1_ratio).fit,
        LogisticRegressionCV(l1_ratios=[l1_ratio]).fit,
        LogisticRegressionCV(l1_ratios=[l1_ratio], cv="loo", standardize=True).fit,
        lambda X, y, sample_weight: regularization_path(X, y, 5, l1_ratio, sample_weight=weights),
    ):
        with pytest.raises(ValueError, match=cause):
            fit(X, y, sample_weight=weights)


def test_a_malformed_sparse_matrix_is_refused():
    X, y = labelled()
    X = sparse.csr_array(X)
    X.indices[5] = 99
    with pytest.raises(InputError, match="malformed"):
        LogisticRegression().fit(X, y)


@PENALTIES
@pytest.mark.parametrize("entry", ["fit", "path", "cv"])
def test_a_model_too_large_for_memory_is_refused_before_it_is_allocated(entry, l1_ratio):
    X, y = sparse.eye_array(25_000, 1_000_000, format="csr"), np.arange(25_000) % 5_000
    fit = {
        "fit": LogisticRegression(l1_ratio=l1_ratio).fit,
        "path": lambda X, y: regularization_path(X, y, l1_ratio=l1_ratio),
        "cv": LogisticRegressionCV(l1_ratios=[l1_ratio], cv=[(y >= 0, y < 9)]).fit,
    }[entry]
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"\d GB"):
            fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
