"""Both estimators behave as scikit-learn's do."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from logitkit import InputError, LogisticRegression, LogisticRegressionCV, LogitkitWarning
from tests.engine.problems import labelled

BOTH = pytest.mark.parametrize("estimator", [LogisticRegression, LogisticRegressionCV])


@parametrize_with_checks([LogisticRegression(), LogisticRegressionCV()])
@pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@BOTH
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(estimator.__name__, estimator())


@BOTH
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_with_named_columns_survives_clone_and_pickle(frame, estimator):
    X, y = labelled(columns=3)
    X, y = frame(dict(zip("abc", X.T, strict=True))), np.array(["no", "yes"])[y]
    scaler = StandardScaler().set_output(transform=frame.__module__.split(".")[0])
    pipeline = clone(make_pipeline(scaler, estimator(bounds={"a": "positive"}))).fit(X, y)
    again = pickle.loads(pickle.dumps(pipeline))
    assert again[-1].feature_names_in_.tolist() == ["a", "b", "c"]
    assert again[-1].coef_[0, 0] == 0 < again[-1].coef_[0, 1]
    assert set(again.predict(X)) == {"no", "yes"}
    np.testing.assert_array_equal(again.predict_proba(X), pipeline.predict_proba(X))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"penalty": "l1", "solver": "liblinear"}, {"l1_ratio": 1}),
        ({"penalty": "l2", "solver": "lbfgs"}, {}),
        ({"penalty": "elasticnet", "l1_ratio": 0.3, "solver": "saga"}, {"l1_ratio": 0.3}),
        ({"penalty": None}, {"C": np.inf}),
    ],
)
def test_older_spellings(older, newer):
    fits = [LogisticRegression(**options).fit(*labelled()) for options in (older, newer)]
    np.testing.assert_array_equal(fits[0].coef_, fits[1].coef_)


@pytest.mark.parametrize(
    "options", [{"dual": True}, {"intercept_scaling": 9}, {"penalty": None, "C": 3}], ids=str
)
def test_an_option_without_effect_draws_a_warning(options):
    with pytest.warns(LogitkitWarning, match=next(iter(options))):
        LogisticRegression(**options).fit(*labelled())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"C": 0}, "C must be above zero"),
        ({"C": np.nan}, "C must be above zero"),
        ({"C": "1"}, "C must be a number"),
        ({"l1_ratio": 2}, "from 0 to 1"),
        ({"penalty": "l3"}, "penalty must be"),
        ({"solver": "magic"}, "Unknown solver"),
        ({"solver": "sgd", "l1_ratio": 1}, "cannot fit a lasso"),
        ({"step_size": 0.1}, "takes no step_size"),
        ({"n_jobs": "all"}, "n_jobs"),
        ({"class_weight": {"cat": 2}}, "class_weight names"),
        ({"penalty_factor": [1, 2]}, "2 values, but X has 6"),
        ({"penalty_factor": {"age": 0}}, "'age', which X does not have"),
        ({"penalty_factor": -1}, "zero or more"),
        ({"penalty_factor": "none"}, "must be a number"),
        ({"bounds": (1, 0)}, "No number lies between"),
        ({"bounds": "up"}, "bounds must be"),
        ({"bounds": {0: 1}}, "bounds must be"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(InputError, match=words):
        LogisticRegression(**options).fit(*labelled())


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_warm_start_resumes_and_follows_changed_options(l1_ratio):
    X, y = labelled()
    model = LogisticRegression(l1_ratio=l1_ratio, warm_start=True, tol=1e-10).fit(X, y)
    assert model.n_iter_[0] > 1 >= model.fit(X, y).n_iter_[0]
    for change in ({"fit_intercept": False}, {"bounds": "positive"}, {"C": 0.02}):
        cold = clone(model.set_params(**change)).fit(X, y)
        np.testing.assert_allclose(model.fit(X, y).coef_, cold.coef_, atol=1e-4)
        assert model.intercept_[0] == 0
    assert model.fit(*labelled(columns=4, classes=3)).coef_.shape == (3, 4)


def test_the_elastic_net_needs_its_ratio():
    with pytest.raises(InputError, match="needs an l1_ratio"):
        LogisticRegression(penalty="elasticnet", l1_ratio=None).fit([[0], [1]], [0, 1])


@BOTH
@pytest.mark.parametrize("limit", [np.inf, np.nan, 2.5])
def test_max_iter_is_a_whole_number(estimator, limit):
    with pytest.raises(InputError, match="max_iter must be a whole number"):
        estimator(max_iter=limit).fit([[0], [1]], [0, 1])


def test_max_iter_may_be_written_as_a_float():
    assert LogisticRegression(max_iter=1e4).fit([[0], [1]], [0, 1]).converged_
