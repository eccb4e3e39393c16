import json

import numpy as np
import pandas as pd
import pytest

import logitkit
from logitkit import InputError, LogitkitWarning


def test_incomplete_rows_are_left_out_and_counted(patients):
    patients["n"] = 2.0
    holed = patients.astype({"ill": float})
    holed.loc[:4, "age"], holed.loc[3:9, "arm"], holed.loc[10, "ill"] = np.nan, None, np.nan
    holed.loc[11, "arm"], holed.loc[12, "n"], holed.loc[0, "arm"] = "?", np.nan, "only here"
    with pytest.warns(LogitkitWarning, match=r"Left out 13 of 400 rows.*'arm' \(8\), 'age' \(5\)"):
        result = logitkit.infer(holed, "ill", weight="n")
    assert (result.summary["rows"], result.summary["rows_left_out"]) == (387, 13)
    assert (
        result.summary["terms"] == logitkit.infer(patients[13:], "ill", weight="n").summary["terms"]
    )
    with pytest.warns(LogitkitWarning, match="No prediction for 11 rows"):
        assert result.predict(holed)["probability"].null_count() == 11


def test_rows_of_a_matrix_with_nan_are_left_out(problem):
    X, y = problem(0)
    X[:3, 1] = np.nan
    with pytest.warns(LogitkitWarning, match="Left out 3 of 300 rows"):
        result = logitkit.infer(X, y)
    assert result.summary["terms"] == logitkit.infer(X[3:], y[3:]).summary["terms"]


def test_gaps_in_a_column_that_is_not_used_cost_no_rows(patients):
    patients.loc[:50, "age"] = np.nan
    assert logitkit.infer(patients, formula="ill ~ dose").summary["rows"] == 400


def test_rare_levels_are_not_pooled_and_na_can_be_a_country(patients):
    codes = ["NA", *(first + second for first in "ABCDE" for second in "VWXYZ")]
    patients["arm"] = [codes[at % 26] if at < 78 else "US" for at in range(400)]
    result = logitkit.infer(patients, "ill", features="arm", firth=True, intervals="wald")
    assert len(result.summary["terms"]) == 27
    assert "arm=NA" in result.to_frame()["term"]


def test_free_text_is_left_out_and_said_so(patients):
    patients["remark"] = [
        f"seen on day {at} and said that all was as well as ever" for at in range(400)
    ]
    with pytest.warns(LogitkitWarning, match="Left out the free text in 'remark'"):
        result = logitkit.infer(patients, "ill")
    assert result.summary["columns"]["remark"] == "ignored"
    assert result.predict(patients.drop(columns="remark")).height == 400
    with pytest.raises(InputError, match="only free text"):
        logitkit.infer(patients, "ill", features="remark")


def test_dates_are_a_trend_in_years(patients):
    days = np.random.default_rng(0).integers(2000, size=400)
    dated = logitkit.infer(patients.assign(seen=np.datetime64("2020-01-01") + days), "ill")
    counted = logitkit.infer(patients.assign(seen=days / 365.25), "ill").summary["terms"][-1]
    assert dated.summary["terms"][-1] == pytest.approx(counted | {"term": "seen (years)"})


def test_libsvm_file(tmp_path, problem):
    X, y = problem(0, columns=2)
    lines = (f"{2 * label - 1} 1:{a} 2:{b}\n" for label, (a, b) in zip(y, X, strict=True))
    (path := tmp_path / "rows.svm").write_text("".join(lines))
    result, expected = logitkit.infer(path, "label"), logitkit.infer(X, y)
    np.testing.assert_allclose(result.to_frame()["z"], expected.to_frame()["z"])
    np.testing.assert_allclose(result.predict(path), expected.predict(X))


def test_a_frame_and_a_series_keep_their_names(patients):
    apart = logitkit.infer(patients.drop(columns="ill"), patients.ill)
    assert apart.summary == logitkit.infer(patients, "ill").summary
    assert json.loads(json.dumps(apart.summary, allow_nan=False)) == apart.summary


def test_the_modelled_class_can_be_chosen(patients):
    slopes = [
        logitkit.infer(patients, "ill", **options).to_frame()["estimate"].to_numpy()
        for options in ({}, {"positive": 0}, {"reference": {"ill": 1}})
    ]
    np.testing.assert_allclose(slopes[1:], [-slopes[0]] * 2)


def test_formula_terms_are_named_and_tested_as_a_whole(patients):
    patients = patients.rename(columns={"arm": "trial arm"})
    formula = "ill ~ age * `trial arm` + poly(dose, 2) + I(age > 50)"
    result = logitkit.infer(patients, formula=formula, reference={"trial arm": "b"})
    assert {"trial arm=a", "age:trial arm=c"} < set(result.to_frame()["term"])
    tests = result.joint_tests()["term", "df"].rows()
    assert tests == [("poly(dose, 2)", 2), ("age:trial arm", 2)]


@pytest.mark.parametrize("step", ["I(age > 5)", "C(age * 2)"])
def test_a_step_in_a_formula_has_no_slope(patients, step):
    patients["age"] = patients.index % 3 + 4
    result = logitkit.infer(patients, formula=f"ill ~ {step} + dose")
    assert result.marginal_effects()["estimate"].is_null().to_list() == [True, False]


def test_formulas_can_be_spelled_as_in_r(patients):
    patients["a^b"] = patients.index % 3
    spellings = ("I(age^2) + as.factor(`a^b`) + sqrt(dose)", "I(age ** 2) + C(`a^b`) + sqrt(dose)")
    ours, theirs = (logitkit.infer(patients, "ill", formula=each).summary for each in spellings)
    assert ours["terms"] == theirs["terms"]
    assert ours["terms"][2]["term"] == "a^b=1"


def test_doubtful_weights_and_few_clusters_draw_a_warning(patients):
    with pytest.warns(LogitkitWarning, match="not whole numbers"):
        logitkit.infer(patients, "ill", weight="dose")
    with pytest.warns(LogitkitWarning, match="only 3 clusters"):
        logitkit.infer(patients, "ill", cluster="arm")


def test_a_penalised_model_never_gets_p_values(patients):
    model = logitkit.fit(patients, "ill", C=1.0, validation=0)
    assert not {"p_value", "std_error"} & set(model.coefficients().columns)
    for data, options in [(model, {}), (patients, {"C": 1.0}), (patients, {"l1_ratio": 1})]:
        with pytest.raises(InputError, match="no penalty and no fitted model"):
            logitkit.infer(data, "ill", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "Give --target"),
        ({"target": "ill ~ age"}, "looks like a formula"),
        ({"target": "il"}, "Did you mean 'ill'"),
        ({"target": "dose"}, "looks continuous"),
        ({"intervals": "exact"}, "'wald' or 'profile'"),
        ({"confidence": 95}, "such as 0.95"),
        ({"firth": True, "robust": True}, "--firth relies"),
        ({"intervals": "profile", "cluster": "arm"}, "--intervals profile relies"),
        ({"reference": {"arm": "z"}}, "Choose from 'a', 'b', 'c'"),
        ({"reference": {"age": 50}}, "not a categorical column"),
        ({"reference": "a"}, "maps columns to levels"),
        ({"reference": {"ill": 1}, "positive": 1}, "name the same class"),
        ({"trials": "dose"}, "whole numbers"),
        ({"trials": np.zeros(400)}, "more successes than"),
        ({"trials": np.ones(400), "positive": 1}, "does not apply"),
        ({"weight": -np.ones(400)}, "0 or more"),
        ({"weight": np.zeros(400)}, "weight of 0"),
        ({"weight": np.ones(3)}, "400 rows"),
        ({"weight": "age", "offset": "age"}, "only one of"),
        ({"cluster": np.ones(400)}, "one cluster"),
        ({"target": "arm", "offset": "age"}, "needs two classes"),
        ({"target": np.arange(400) % 40}, "limit is 30"),
        ({"intercept": False}, "ends in - 1"),
        ({"formula": "ill ~ age +"}, "formula cannot be used"),
        ({"formula": "ill ~ ag"}, "Did you mean 'age'"),
        ({"formula": "ill ~ unheard_of(age)"}, "unheard_of"),
        ({"formula": "ill ~ age | dose"}, "one ~ and no"),
        ({"formula": "ill ~ log(age - 50)"}, r"'log\(age - 50\)' is (nan|-inf) in row"),
        ({"formula": "ill ~ ill"}, "right of the formula"),
        ({"formula": "arm ~ age"}, "Give one"),
        ({"formula": "ill ~ age + offset(dose)"}, "as --offset"),
        ({"formula": "ill ~ dose:age + C(age)"}, "inside and outside"),
        ({"formula": "ill ~ 0"}, "nothing to estimate"),
        ({"formula": "ill ~ C(age):C(dose)"}, "limit is 2,000"),
        ({"formula": "ill ~ age", "ignore": "dose"}, "formula chooses the columns"),
    ],
)
def test_refusals(patients, options, message):
    with pytest.raises(InputError, match=message):
        logitkit.infer(patients, **({"target": "ill"} | options))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1.0], [np.inf], [2.0]], [0, 1, 0], "infinity at row 1, column 0"),
        ([[1.0], [1e200], [2.0]], [0, 1, 0], "too large"),
        ([["a"], ["b"]], [0, 1], "real numbers"),
        (np.empty((0, 2)), [], "rows and columns"),
        ([[np.nan], [np.nan]], [0, 1], "no complete row"),
        ([[1.0], [2.0]], [1, 1], "only one class"),
        ([[1.0], [2.0], [np.nan]], [1, 1, 0], "only one class"),
        (pd.DataFrame({"x": [], "y": []}), "y", "no rows"),
    ],
)
def test_unusable_arrays(X, y, message):
    with pytest.raises(InputError, match=message):
        logitkit.infer(X, y)


def test_predict_refuses_what_it_would_have_to_guess(problem):
    X, y = problem(0)
    with pytest.raises(InputError, match="X has 2 columns"):
        logitkit.infer(X, y).predict(X[:, :2])
    with pytest.raises(InputError, match="without an offset"):
        logitkit.infer(X, y).predict(X, offset=y)
    with pytest.raises(InputError, match="needs an offset"):
        logitkit.infer(X, y, offset=X[:, 0]).predict(X)


def test_a_class_that_is_lost_with_the_incomplete_rows_is_explained(patients):
    patients.loc[patients.ill == 1, "age"] = np.nan
    with pytest.raises(InputError, match=r"missing in 'age'.*only one class"):
        logitkit.infer(patients, "ill")


def test_empty_and_false_options_apply_to_a_matrix_as_to_a_table(patients):
    X, y = patients[["age"]].to_numpy(), patients["ill"].to_numpy()
    assert logitkit.infer(X, y, features=[]).to_frame()["term"].to_list() == ["(intercept)"]
    with pytest.raises(InputError, match="--header does not apply"):
        logitkit.infer(X, y, header=False)


@pytest.mark.parametrize("kind", ["categorical", "numeric"])
def test_a_kind_for_a_column_outside_the_formula_is_explained(patients, kind):
    with pytest.raises(InputError, match=r"'age' is given a kind.*Add it to the formula"):
        logitkit.infer(patients, formula="ill ~ arm", **{kind: "age"})


def test_beside_a_matrix_only_the_target_has_a_reference():
    X, y, weights = np.arange(8.0), [0, 1, 0, 0, 1, 1, 0, 1], np.ones(8)
    with pytest.raises(InputError, match="'weight', but beside a matrix only the target"):
        logitkit.infer(X, y, weight=weights, reference={"weight": 1})
    assert logitkit.infer(X, y, weight=weights, reference={"y": 1}).summary["classes"] == ["1", "0"]
