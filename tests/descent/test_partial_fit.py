import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import log_loss

from logitkit import InputError, LogisticRegression


def learner(**options):
    return LogisticRegression(solver="sgd", random_state=0, **options)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_stream_of_unscaled_parts_nears_the_batch_fit(problem, classes):
    X, y = problem(rows=20_000, classes=classes)
    raw = X * [1e4, 1, 1, 1, 1, 100] + [0, 1e6, 0, 0, 0, 0]
    model = learner()
    for rows in np.split(np.arange(20_000), 40):
        model.partial_fit(raw[rows], y[rows], classes=range(classes))
    judge = linear_model.LogisticRegression().fit(X, y)
    assert log_loss(y, model.predict_proba(raw)) < 1.02 * log_loss(y, judge.predict_proba(X))
    assert len(model.history_) == model.n_iter_[0] == 40


@pytest.mark.filterwarnings("ignore:The fit did not converge")
def test_one_call_is_one_epoch(problem):
    X, y = problem()
    epoch = learner(step_size=0.1, max_iter=1).fit(X, y)
    part = learner(step_size=0.1).partial_fit(X, y, classes=[0, 1])
    assert part.coef_ == pytest.approx(epoch.coef_, abs=1e-12)


@pytest.mark.parametrize("step_size", [None, 0.5])
def test_unused_columns_change_nothing(step_size):
    random = np.random.default_rng(0)
    X = sparse.random_array((90, 400), density=0.02, format="csr", rng=random)
    spread = sparse.csr_array((X.data, 1000 * X.indices, X.indptr), (90, 400_000))
    narrow, wide, y = learner(step_size=step_size), learner(step_size=step_size), np.arange(90) % 2
    for rows in np.split(np.arange(90), 3):
        narrow.partial_fit(X[rows], y[rows], classes=[0, 1])
        wide.partial_fit(spread[rows], y[rows], classes=[0, 1])
    assert wide.coef_[:, ::1000] == pytest.approx(narrow.coef_, abs=1e-12)
    assert np.count_nonzero(wide.coef_) == np.count_nonzero(narrow.coef_) > 0


def test_a_part_may_lack_a_class(problem):
    X, _ = problem()
    model = learner().partial_fit(X[:1], ["b"], classes=["a", "b", "c"])
    assert model.predict(X[:1]) == ["b"]


def test_a_pickled_model_goes_on_alike(problem):
    X, y = problem()
    model = learner().fit(X[:200], y[:200]).partial_fit(X[200:250], y[200:250])
    copy = pickle.loads(pickle.dumps(model))
    first, second = (each.partial_fit(X[250:], y[250:]).coef_ for each in (model, copy))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("step_size", [None, 0.1])
def test_a_refused_part_leaves_the_model_as_it_was(problem, step_size):
    X, y = problem()
    with pytest.raises(InputError, match="classes must be passed"):
        learner().partial_fit(X, y)
    model = learner(step_size=step_size).partial_fit(X, y, classes=[0, 1])
    before = model.coef_.copy()
    with pytest.raises(InputError, match=r"labels \[2\]"):
        model.partial_fit(X, 2 * y)
    with pytest.raises(InputError, match="NaN at row"):
        model.partial_fit(np.where(X > 2, np.nan, X), y)
    assert np.array_equal(model.coef_, before)


def test_a_diverging_step_is_an_error(problem):
    with pytest.raises(InputError, match="diverged"):
        learner(C=1e-6, step_size=5).partial_fit(*problem(), classes=[0, 1])


def test_only_sgd_has_partial_fit():
    assert not hasattr(LogisticRegression(), "partial_fit")


@pytest.mark.parametrize("verbose", [0, 1])
def test_verbose_prints_each_part(problem, capsys, verbose):
    X, y = problem()
    model = learner(verbose=verbose).partial_fit(X, y, classes=[0, 1]).partial_fit(X, y)
    lines = [f"part {at}: mean loss {loss:.10g}" for at, loss in enumerate(model.history_, 1)]
    assert capsys.readouterr().err.splitlines() == (lines if verbose else [])
