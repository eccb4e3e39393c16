import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from logitkit import InputError
from logitkit.textbook import DescentClassifier

stops_early = pytest.mark.filterwarnings("ignore:The fit did not converge")


def blobs(first=0, columns=2, seed=0):
    return make_blobs(200, centers=[[first] * columns, [1] * columns], random_state=seed)


def lowest_loss(X, y):
    judge = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X, y)
    return log_loss(y, judge.predict_proba(X))


@pytest.mark.parametrize("seed", range(8))
def test_a_small_step_converges_and_a_large_one_oscillates(seed):
    X, y = blobs(seed=seed)
    model = DescentClassifier().fit(X, y, alpha=0.1)
    assert model.converged_
    assert len(model.loss_history) == len(model.score_history) < 1000
    assert (np.diff(model.loss_history) < 0).all()
    assert model.loss_history[-1] == pytest.approx(lowest_loss(X, y), rel=1e-3)
    assert model.score_history[-1] == model.score(X, y) == np.mean(model.predict(X) == y)
    with pytest.warns(ConvergenceWarning, match="oscillates.*Lower alpha"):
        model.fit(X, y, alpha=10, max_epochs=200)
    assert not model.converged_
    assert len(model.loss_history) == 200


@stops_early
@pytest.mark.parametrize(("size", "momentum"), [(200, 0), (10, 0), (30, 0.8), (1, 0.5), (999, 0.9)])
def test_stochastic_steps_follow_the_formula(size, momentum):
    X, y = blobs()
    model = DescentClassifier(3).fit_stochastic(X, y, 0.05, 4, size, momentum)
    padded, random = np.column_stack([X, np.ones(200)]), np.random.default_rng(3)
    w, step, losses = np.zeros(3), 0, []
    for _ in range(4):
        for rows in np.split(random.permutation(200), range(size, 200, size)):
            gradient = (expit(padded[rows] @ w) - y[rows]) @ padded[rows] / len(rows)
            step = momentum * step - 0.05 * gradient
            w = w + step
        losses.append(log_loss(y, expit(padded @ w)))
    assert model.w == pytest.approx(w, abs=1e-12)
    assert model.loss_history == pytest.approx(losses)
    assert model.fit_stochastic(X, y, 0.05, 4, size, momentum).loss_history == pytest.approx(losses)


@stops_early
@pytest.mark.parametrize("seed", range(3))
def test_smaller_batches_need_fewer_epochs(seed):
    X, y = blobs(0.5, 10, seed)
    needed = []
    for size in (5, 10, 20, 50):
        model = DescentClassifier(seed).fit_stochastic(X, y, alpha=0.05, batch_size=size)
        needed.append(np.flatnonzero(np.array(model.loss_history) < 1.05 * lowest_loss(X, y))[0])
    assert (np.diff(needed) > 0).all()


def test_the_gradient_is_that_of_the_mean_loss():
    X, y = blobs()
    w, padded = np.array([0.3, -1, 2]), np.column_stack([X, np.ones(200)])
    expected = (expit(padded @ w) - y) @ padded / 200
    assert DescentClassifier().gradient(w, X, y) == pytest.approx(expected)
    assert DescentClassifier().gradient(w, padded, 2 * y - 1) == pytest.approx(expected)


def test_predictions_use_the_labels_given():
    X, y = blobs()
    signed, plain = (DescentClassifier().fit(X, labels).predict(X) for labels in (2 * y - 1, y))
    assert np.array_equal(signed, 2 * plain - 1)


@pytest.mark.parametrize(
    ("first", "alpha", "advice"), [(0, 1e-9, "still falling"), (-9, 0.1, "separated perfectly")]
)
def test_a_loss_that_hardly_changes_is_not_convergence(first, alpha, advice):
    with pytest.warns(ConvergenceWarning, match=advice):
        assert not DescentClassifier().fit(*blobs(first), alpha).converged_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": 1e300}, "diverged"),
        ({"max_epochs": 0}, "max_epochs must be"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"momentum": 1}, "momentum must be"),
        ({"y": np.ones(200)}, "one class"),
    ],
)
def test_bad_arguments_are_named(options, message):
    X, y = blobs()
    with pytest.raises(InputError, match=message):
        DescentClassifier(0).fit_stochastic(**{"X": X, "y": y} | options)


@pytest.mark.parametrize("spellings", [("-1", "+1"), ("0", "1")])
def test_labels_that_were_read_as_text(spellings):
    X, y = blobs()
    texts = np.array(spellings)[y]
    plain, model = (DescentClassifier().fit(X, labels) for labels in (y, texts))
    np.testing.assert_array_equal(model.predict(X), np.array(spellings)[plain.predict(X)])
    assert model.score(X, texts) == plain.score(X, y)
