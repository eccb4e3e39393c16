import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn import metrics

from logitkit.selection.scoring import average, measure


@given(st.integers(0, 999), st.booleans(), st.sampled_from([2, 4]))
def test_scores_equal_scikit_learns(seed, weighted, class_count):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(60) % class_count)
    # Rounding makes ties, which the area under the curve must count as halves.
    linear = random.normal(size=(60, 1 if class_count == 2 else class_count)).round(1) + 0.01
    weights = random.integers(0, 5, 60).astype(float) if weighted else None
    chances = expit(np.hstack([-linear, linear])) if class_count == 2 else softmax(linear, axis=1)
    expected = {
        "log_loss": metrics.log_loss(labels, chances, sample_weight=weights),
        "accuracy": metrics.accuracy_score(labels, chances.argmax(axis=1), sample_weight=weights),
    }
    if class_count == 2:
        expected["auc"] = metrics.roc_auc_score(labels, linear[:, 0], sample_weight=weights)
    assert measure(linear, labels, weights) == pytest.approx(expected, rel=1e-9)


def test_a_confident_mistake_costs_its_full_finite_loss():
    scores = measure(np.array([[1000.0], [-1000.0]]), np.array([0, 0]))
    assert scores["log_loss"] == pytest.approx(500)
    assert np.isnan(scores["auc"])


def test_the_mean_over_folds_is_weighted_and_skips_undefined_scores():
    folds = [{"accuracy": 1.0, "auc": np.nan}, {"accuracy": 0.0, "auc": 0.75}]
    assert average(folds, [3, 1]) == {"accuracy": 0.75, "auc": 0.75}
    assert np.isnan(average(folds[:1], [3])["auc"])
