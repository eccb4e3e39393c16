import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse

import logitkit


def infer(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", logitkit.LogitkitWarning)
        return logitkit.infer(*arguments, **options)


def separated_rows(X, y):
    """One linear program on every margin at once, which is exact and far too slow for real use."""
    classes, X = np.eye(y.max() + 1), np.column_stack([np.ones(len(X)), X])
    rows, rivals = np.nonzero(1 - classes[y])
    margins = ((classes[y[rows]] - classes[rivals])[:, :, None] * X[rows, None]).reshape(
        len(rows), -1
    )
    count, size = margins.shape
    best = optimize.linprog(
        np.repeat([0, -1], [size, count]),
        sparse.hstack([-margins, sparse.eye_array(count)]),
        np.zeros(count),
        bounds=[(None, None)] * size + [(0, 1)] * count,
    )
    return len(set(rows[best.x[size:] > 0.5]))


@settings(max_examples=80)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 3), whole=st.booleans())
def test_agrees_with_one_large_linear_program(seed, classes, whole):
    random = np.random.default_rng(seed)
    shape = random.integers(6, 60), random.integers(1, 6)
    X = random.poisson(0.5, shape) if whole else random.normal(size=shape).round(1)
    scores = X @ random.normal(size=(shape[1], classes)) * random.choice([1, 5])
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assume(len(set(y)) == classes)
    units = 10.0 ** random.integers(-4, 5, shape[1])
    summary = infer((X + random.choice([0, 1000], shape[1])) * units, y).summary
    found = summary["separation"] or {"rows": 0}
    assert found["rows"] == separated_rows(X, y)
    assert summary["converged"]
    if found["rows"]:
        named = [int(name.removeprefix("column")) - 1 for name in found["terms"]]
        assert separated_rows(X[:, named], y) == found["rows"]


def test_one_column_is_named_and_gets_no_estimate():
    data = {"x": [1] * 5 + [0] * 10, "y": [1] * 10 + [0] * 5}
    with pytest.warns(logitkit.LogitkitWarning, match="separation by 'x': 5 of 15 rows.*--firth"):
        result = logitkit.infer(data, "y")
    intercept, slope = result.summary["terms"]
    assert set(slope.values()) == {"x", None, "no finite estimate"}
    assert (intercept["estimate"], intercept["std_error"]) == pytest.approx((0, np.sqrt(0.4)))
    with pytest.warns(logitkit.LogitkitWarning, match="1 row with a probability that separation"):
        assert result.predict({"x": [0, 1]})["probability"].to_list() == [pytest.approx(0.5), None]
    with pytest.raises(logitkit.InputError, match="no marginal effects"):
        result.marginal_effects()


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"intervals": "profile"}])
def test_two_columns_are_named_and_the_rest_is_the_fit_to_the_overlap(options):
    random = np.random.default_rng(0)
    a, b, other = (
        random.integers(5, size=500),
        random.integers(5, size=500),
        random.normal(size=500),
    )
    y = np.where(a + b == 4, other + random.logistic(size=500) > 0, a + b > 4)
    frame = pd.DataFrame({"a": a, "b": b, "other": other, "y": y})
    result = infer(frame, "y", **options)
    expected = {"kind": "quasi-complete", "terms": ["a", "b"], "rows": (a + b != 4).sum()}
    assert result.summary["separation"] == expected
    assert result.to_frame()["estimate"].is_null().to_list() == [True, True, True, False]
    overlap = infer(frame[a + b == 4], "y", ignore="b", **options)
    assert result.summary["terms"][-1] == pytest.approx(overlap.summary["terms"][-1])
    assert result.summary["deviance"] == pytest.approx(overlap.summary["deviance"])


def test_complete_separation_names_only_the_columns_that_it_takes():
    X = np.random.default_rng(0).normal(size=(3000, 12))
    result = infer(X, X[:, 2] > X[:, 7])
    expected = {"kind": "complete", "terms": ["column3", "column8"], "rows": 3000}
    assert result.summary["separation"] == expected
    assert result.to_frame()["p_value"].is_null().all()


def test_two_separated_rows_among_many_are_found(problem):
    X, y = problem(0, rows=100_000, columns=11)
    X[:, 4] = 0
    X[np.flatnonzero(y)[:2], 4] = 1e-3
    found = infer(X, y).summary["separation"]
    assert (found["terms"], found["rows"]) == (["column5"], 2)


@pytest.mark.parametrize("outlier", [1, 1e6])
def test_steep_but_overlapping_classes_are_not_separated(outlier):
    x = np.linspace(-1, 1, 2000)
    y = (x > 0).astype(int)
    y[[999, 1000]], x[-1] = [1, 0], outlier
    slope = logitkit.infer(x, y).summary["terms"][1]
    judge = sm.Logit(y[970:1030], sm.add_constant(x[970:1030])).fit(disp=False)
    assert (slope["estimate"], slope["std_error"]) == pytest.approx((judge.params[1], judge.bse[1]))


def test_mushrooms(shared_data):
    summary = infer(shared_data / "tabular/mushrooms.csv", "type", ignore="stalk_root").summary
    assert summary["separation"]["kind"] == "complete"
    assert len(summary["separation"]["terms"]) < 20


@pytest.mark.parametrize("options", [{}, {"firth": True}, {"robust": True}])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_collinear_term_is_named_and_left_out(options, classes):
    random = np.random.default_rng(0)
    days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
    frame = pd.DataFrame(np.eye(7)[random.integers(7, size=300)], columns=days).drop(columns="mon")
    frame = frame.assign(weekend=frame.sat + frame.sun, y=random.integers(classes, size=300))
    with pytest.warns(logitkit.LogitkitWarning, match="'weekend' is a .* of 'sat', 'sun'. The"):
        result = logitkit.infer(frame, "y", **options)
    reduced = logitkit.infer(frame, "y", ignore="weekend", **options)
    assert result.summary["collinear"] == [{"term": "weekend", "depends_on": ["sat", "sun"]}]
    table = result.to_frame()
    assert table.filter(status="not estimable")["term"].to_list() == ["weekend"] * (classes - 1)
    np.testing.assert_allclose(
        table.drop_nulls()["estimate", "std_error", "ci_low"],
        reduced.to_frame()["estimate", "std_error", "ci_low"],
        atol=1e-6,
    )
    np.testing.assert_allclose(result.predict(frame), reduced.predict(frame), atol=1e-7)
    assert result.summary["aic"] == pytest.approx(reduced.summary["aic"])


def test_constants_and_dependence_through_the_intercept(problem):
    X, y = problem(0)
    X = np.column_stack([np.ones(len(y)), X, 32 + 1.8 * X[:, 1], np.zeros(len(y))])
    assert infer(X, y).summary["collinear"] == [
        {"term": "column1", "depends_on": ["(intercept)"]},
        {"term": "column5", "depends_on": ["column3", "(intercept)"]},
        {"term": "column6", "depends_on": []},
    ]


def test_close_columns_are_not_collinear(problem):
    X, y = problem(0)
    apart = logitkit.infer(X, y).to_frame()["z"][-1]
    X[:, 2] = X[:, 1] + 1e-4 * X[:, 2] * X[:, 1].std() / X[:, 2].std()
    assert logitkit.infer(X, y).to_frame()["z"][-1] == pytest.approx(apart, rel=1e-5)


def test_joint_tests_on_separated_data_compare_the_limits(patients):
    patients["site"] = np.where(patients.index % 3, "north", "south")
    patients.loc[patients.index[patients.ill == 1][:4], "site"] = "east"
    result = infer(patients, "ill")
    assert result.summary["separation"]["rows"] == 4
    for column, statistic in result.joint_tests()["term", "statistic"].rows():
        without = infer(patients, "ill", ignore=column).summary["deviance"]
        assert statistic == pytest.approx(without - result.summary["deviance"])
