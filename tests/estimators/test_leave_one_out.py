import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import LeaveOneOut

from logitkit import InputError, LogisticRegression, LogisticRegressionCV
from tests.engine.problems import labelled, stored

pytestmark = pytest.mark.filterwarnings("ignore:The best penalty")


def true_and_training_losses(X, y, weights, offsets, **options):
    model, rows = LogisticRegression(**options, warm_start=True), np.arange(len(y))
    training = model.fit(X, y, weights, offsets).predict_log_proba(X, offsets)[rows, y]
    true = [
        model.fit(X, y, weights * (rows != row), offsets).predict_log_proba(X, offsets)[row, y[row]]
        for row in rows
    ]
    return -np.average(true, weights=weights), -np.average(training, weights=weights)


@pytest.mark.parametrize(
    ("shape", "storage", "options"),
    [
        ((100, 10, 2), "dense", {}),
        ((100, 10, 2), "dense", {"C": np.inf}),
        ((100, 10, 2), "sparse", {"l1_ratio": 0.5, "fit_intercept": False}),
        ((100, 10, 2), "dense", {"l1_ratio": 1, "C": 2}),
        ((100, 10, 2), "dense", {"bounds": (-0.3, 0.6), "standardize": True}),
        ((100, 5, 3), "dense", {}),
        ((100, 5, 3), "dense", {"l1_ratio": 1, "C": 2}),
        ((50, 300, 2), "dense", {"C": 0.02}),
        ((50, 300, 2), "sparse", {"C": 0.02, "penalty_factor": {0: 0, 1: 0.1}}),
        ((50, 300, 3), "dense", {"C": 0.02, "fit_intercept": False}),
    ],
    ids=str,
)
@pytest.mark.parametrize("is_plain", [True, False], ids=["plain", "weights and offsets"])
def test_it_is_near_true_leave_one_out(is_plain, shape, storage, options):
    X, y = labelled(*shape)
    X, random, weights, offsets = (
        stored(X, storage),
        np.random.default_rng(0),
        np.ones(len(y)),
        None,
    )
    if not is_plain:
        weights = random.integers(0, 4, len(y)) / 2
        offsets = random.normal(0, 0.5, (len(y), 1 if shape[2] == 2 else 3))
    true, training = true_and_training_losses(X, y, weights, offsets, **options)
    others = {name: value for name, value in options.items() if name not in ("C", "l1_ratio")}
    model = LogisticRegressionCV([options.get("C", 1)], options.get("l1_ratio"), "loo", **others)
    [[[score]]] = model.fit(X, y, None if is_plain else weights, offsets).scores_
    # The error is small beside the optimism of the training loss, which is what it corrects.
    assert abs(-score - true) < 0.2 * (true - training)


def test_ridge_on_the_leukemia_genes(shared_data):
    table = pl.read_csv(shared_data / "tabular" / "leukemia_golub.csv.gz")
    X, y = table.drop("label").to_numpy().astype(float), table["label"].to_numpy()
    quick, true = (
        LogisticRegressionCV([1e-4, 1e-3, 1e-2], cv=cv, standardize=True).fit(X, y)
        for cv in ("loo", LeaveOneOut())
    )
    assert quick.C_ == true.C_
    np.testing.assert_allclose(quick.scores_[0], true.scores_.mean(axis=0), rtol=0.15)


def test_a_ranking_score_pools_the_rows():
    model = LogisticRegressionCV([1], cv="loo", scoring="roc_auc").fit(*labelled())
    assert 0.7 < model.scores_.item() < model.score(*labelled())


def test_what_it_cannot_serve_is_refused():
    X, y = labelled(40)
    loo = LogisticRegressionCV(cv="loo")
    with pytest.raises(InputError, match="not groups"):
        loo.fit(X, y, groups=np.arange(40) // 2)
    with pytest.raises(InputError, match=r"only row of the class \[2\]"):
        loo.fit(X, np.append(y[1:], 2))
    with pytest.raises(InputError, match=r"4,000 coefficients.*Use cv=5"):
        loo.fit(sparse.eye_array(5_000, 6_000, format="csr"), np.arange(5_000) % 2)
    with pytest.raises(InputError, match="one_standard_error"):
        LogisticRegressionCV(cv="loo", one_standard_error=True).fit(X, y)
    with pytest.raises(InputError, match="scoring function"):
        LogisticRegressionCV(cv="loo", scoring=lambda model, X, y: 0).fit(X, y)
    with pytest.raises(InputError, match="pass through single rows"):
        LogisticRegressionCV([np.inf], cv="loo").fit(*labelled(20, 30))


def test_a_class_of_weight_zero_is_not_scored():
    X = np.random.default_rng(0).normal(size=(90, 3))
    y = np.arange(90) % 3
    by_class = LogisticRegressionCV([1.0], cv="loo", class_weight={0: 0}).fit(X, y)
    by_row = LogisticRegressionCV([1.0], cv="loo").fit(X, y, sample_weight=y > 0)
    np.testing.assert_allclose(by_class.scores_, by_row.scores_)
