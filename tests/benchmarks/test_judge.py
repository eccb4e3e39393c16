import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks import generated
from benchmarks.judge import objective, relative_gap


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix])
def test_objective_is_scikit_learns_log_loss_plus_the_penalty(classes, storage):
    X, y = generated.correlated(200, 5, classes)
    model = LogisticRegression(C=0.3).fit(X, y)
    expected = log_loss(y, model.predict_proba(X), normalize=False) + np.sum(model.coef_**2) / 0.6
    assert objective(storage(X), y, 0.3, model.coef_, model.intercept_) == pytest.approx(expected)


def test_extreme_scores_do_not_overflow():
    assert objective(np.array([[1e4], [-1e4]]), np.array([0, 0]), 1.0, [1.0], 0.0) == 1e4 + 0.5


def test_a_fit_that_broke_down_is_infinitely_far_from_the_optimum():
    assert relative_gap(np.nan, 1.0) == np.inf
