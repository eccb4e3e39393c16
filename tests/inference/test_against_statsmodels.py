import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import sparse, stats

import logitkit

TIGHT = {"disp": False, "tol": 1e-12, "maxiter": 100}


def assert_close(ours, theirs, rtol=1e-6):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=rtol, atol=1e-10)


def assert_same_table(result, judge):
    frame = result.to_frame()
    pairs = {"estimate": "params", "std_error": "bse", "z": "tvalues", "p_value": "pvalues"}
    for ours, theirs in pairs.items():
        assert_close(frame[ours], np.asarray(getattr(judge, theirs)).T.ravel())
    assert_close(frame["ci_low", "ci_high"], np.reshape(judge.conf_int(), (-1, 2)))


def kinds_of_error(kind, rows):
    groups = np.random.default_rng(0).integers(40, size=rows)
    return {
        "model": ({}, {}),
        "robust": ({"robust": True}, {"cov_type": "HC0"}),
        "clustered": ({"cluster": groups}, {"cov_type": "cluster", "cov_kwds": {"groups": groups}}),
    }[kind]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", ["model", "robust", "clustered"])
def test_every_kind_of_error(problem, seed, classes, kind):
    X, y = problem(seed, columns=2 + seed, classes=classes)
    ours, theirs = kinds_of_error(kind, len(y))
    result = logitkit.infer(X, y, **ours)
    judge = (sm.Logit if classes == 2 else sm.MNLogit)(y, sm.add_constant(X)).fit(**TIGHT, **theirs)
    assert_same_table(result, judge)
    assert_close(result.covariance, judge.cov_params())
    summary, null = result.summary, stats.entropy(np.bincount(y)) * len(y)
    assert_close([summary["deviance"], summary["null_deviance"]], [-2 * judge.llf, 2 * null])
    assert_close([summary["aic"], summary["bic"]], [judge.aic, judge.bic])
    assert_close(summary["pseudo_r_squared"], 1 + judge.llf / null)
    ratio = 2 * (judge.llf + null)
    expected = [ratio, judge.df_model, stats.chi2.sf(ratio, judge.df_model)]
    assert_close(list(summary["likelihood_ratio"].values()), expected)
    effects, margins = result.marginal_effects(), judge.get_margeff()
    assert_close(effects["estimate"], margins.margeff.T.ravel())
    assert_close(effects["std_error"], margins.margeff_se.T.ravel())


@pytest.mark.parametrize("kind", ["model", "robust", "clustered"])
def test_many_rows_on_several_threads(problem, kind):
    X, y = problem(0, rows=60_000, columns=20)
    ours, theirs = kinds_of_error(kind, len(y))
    judge = sm.Logit(y, sm.add_constant(X)).fit(**TIGHT, **theirs)
    assert_same_table(logitkit.infer(X, y, **ours), judge)


@pytest.mark.parametrize("kind", ["model", "robust", "clustered"])
def test_weights_are_repeated_rows(problem, kind):
    X, y = problem(1)
    counts = np.random.default_rng(0).integers(4, size=len(y))
    options, _ = kinds_of_error(kind, len(y))
    weighted = logitkit.infer(X, y, weight=counts, **options)
    if kind == "clustered":
        options["cluster"] = options["cluster"].repeat(counts)
    repeated = logitkit.infer(X.repeat(counts, axis=0), y.repeat(counts), **options)
    for table in ("to_frame", "marginal_effects"):
        ours, theirs = (
            getattr(each, table)()["estimate", "std_error"] for each in (weighted, repeated)
        )
        assert_close(ours, theirs)
    for figure in ("deviance", "null_deviance", "aic", "bic", "residual_df"):
        assert_close(weighted.summary[figure], repeated.summary[figure])


@pytest.mark.parametrize("kind", ["model", "robust", "clustered"])
def test_trials_and_offsets(problem, kind):
    X, y = problem(2)
    random = np.random.default_rng(0)
    trials, offset = random.integers(1, 9, len(y)), random.normal(0.5, 0.5, len(y))
    successes = random.binomial(trials, 0.25 + 0.5 * y)
    ours, theirs = kinds_of_error(kind, len(y))
    result = logitkit.infer(X, successes, trials=trials, offset=offset, **ours)
    counts = np.column_stack([successes, trials - successes])
    model = sm.GLM(counts, sm.add_constant(X), sm.families.Binomial(), offset=offset)
    judge = model.fit(tol=1e-13, **theirs)
    assert_same_table(result, judge)
    for figure in ("deviance", "null_deviance", "aic"):
        assert_close(result.summary[figure], getattr(judge, figure))
    predicted = judge.get_prediction(sm.add_constant(X), offset=offset).summary_frame()
    expected = predicted[["mean", "mean_ci_lower", "mean_ci_upper"]]
    assert_close(result.predict(X, offset=offset), expected)


def test_without_an_intercept(problem):
    X, y = problem(3)
    result, judge = logitkit.infer(X, y, intercept=False), sm.Logit(y, X).fit(**TIGHT)
    assert_same_table(result, judge)
    assert_close(result.summary["null_deviance"], 2 * len(y) * np.log(2))


@pytest.mark.parametrize(
    "convert", [sparse.csr_array, sparse.csc_matrix, np.asfortranarray, pd.DataFrame]
)
def test_storage_changes_nothing(problem, convert):
    X, y = problem(4)
    judge = sm.Logit(y, sm.add_constant(X)).fit(**TIGHT, cov_type="HC0")
    assert_same_table(logitkit.infer(convert(X), y, robust=True), judge)


def test_timestamps_and_tiny_units_change_no_test(problem):
    X, y = problem(5)
    plain = logitkit.infer(X, y, intervals="profile")
    moved = logitkit.infer(X * [1e5, 1e-9, 60] + [0, 0, 1.7e9], y, intervals="profile")
    assert_close(moved.to_frame()["z"][1:], plain.to_frame()["z"][1:])
    assert_close(
        moved.to_frame()["ci_low"][1:].to_numpy() * [1e5, 1e-9, 60], plain.to_frame()["ci_low"][1:]
    )
    assert_close(moved.marginal_effects()["z"], plain.marginal_effects()["z"])


def test_joint_tests_and_reference_levels(patients):
    full = smf.logit("ill ~ age + C(arm, Treatment('c')) + dose", patients)
    judge, smaller = full.fit(**TIGHT), smf.logit("ill ~ age + dose", patients).fit(**TIGHT)
    result = logitkit.infer(patients, "ill", reference={"ARM": "C"})
    frame = result.to_frame()
    assert frame["term"].to_list() == ["(intercept)", "age", "arm=a", "arm=b", "dose"]
    assert_close(frame["estimate"][[0, 2, 3, 1, 4]], judge.params)
    assert result.joint_tests().row(0)[:3] == (
        "arm",
        pytest.approx(2 * (judge.llf - smaller.llf)),
        2,
    )
    wald = full.fit(**TIGHT, cov_type="HC0").wald_test(np.eye(5)[1:3], scalar=True)
    robust = logitkit.infer(patients, "ill", robust=True).joint_tests()
    assert_close(robust["statistic", "p_value"].row(0), [wald.statistic, wald.pvalue])


def test_reference_class_and_predictions_of_many_classes(problem):
    X, y = problem(6, classes=3)
    result = logitkit.infer(X, np.array(["low", "mid", "top"])[y], reference={"y": "top"})
    judge = sm.MNLogit((y + 1) % 3, sm.add_constant(X)).fit(**TIGHT)
    assert_same_table(result, judge)
    assert result.to_frame()["class"].to_list() == ["low"] * 4 + ["mid"] * 4
    row = sm.add_constant(X)[:1]

    def log_odds(flat):
        chance = judge.model.predict(flat.reshape(2, 4).T, row)[0, 2]
        return np.log(chance / (1 - chance))

    flat = judge.params.T.ravel()
    slope = sm.tools.numdiff.approx_fprime(flat, log_odds, centered=True)
    reach = 1.6448536 * np.sqrt(slope @ judge.cov_params() @ slope)
    expected = stats.logistic.cdf(log_odds(flat) + np.array([0, -reach, reach]))
    predicted = result.predict(X[:1], confidence=0.9)
    assert_close(predicted["p_mid", "ci_low_mid", "ci_high_mid"].row(0), expected)


@pytest.mark.parametrize("formula", [None, "ill ~ age * arm + np.log(dose)"])
def test_effects_are_changes_in_the_mean_prediction(patients, formula):
    result = logitkit.infer(patients, "ill", formula=formula)
    judge = smf.logit(formula or "ill ~ age + arm + dose", patients).fit(**TIGHT)

    def mean(**changes):
        design = np.asarray(
            smf.logit(judge.model.formula, pd.concat([patients, patients.assign(**changes)])).exog
        )[400:]
        chances = stats.logistic.cdf(design @ judge.params.to_numpy())
        return np.append(chances.mean(), (chances * (1 - chances)) @ design / len(design))

    changes = {
        "arm=b": mean(arm="b") - mean(arm="a"),
        "arm=c": mean(arm="c") - mean(arm="a"),
        "age": (mean(age=patients.age + 1e-4) - mean(age=patients.age - 1e-4)) / 2e-4,
        "dose": (mean(dose=patients.dose + 1e-5) - mean(dose=patients.dose - 1e-5)) / 2e-5,
    }
    effects = result.marginal_effects().rows_by_key("term", unique=True)
    assert effects.keys() == changes.keys()
    for name, (value, *slope) in changes.items():
        error = np.sqrt(slope @ judge.cov_params().to_numpy() @ slope)
        assert_close(effects[name][:2], [value, error])


def test_level_effects_of_many_classes_agree_with_and_without_a_formula(patients):
    patients["ill"] += patients.index % 2
    plain = logitkit.infer(patients, "ill").marginal_effects().sort("class", "term")
    by_formula = (
        logitkit.infer(patients, formula="ill ~ .").marginal_effects().sort("class", "term")
    )
    assert_close(plain["estimate", "std_error"], by_formula["estimate", "std_error"], rtol=1e-5)
    assert plain.group_by("term").agg("estimate")["estimate"].list.sum().abs().max() < 1e-12


@pytest.mark.parametrize(
    "right",
    ["age * arm + I(dose ** 2)", "0 + arm + center(age)", "bs(age, df=4) + C(arm, Sum)", "1"],
)
def test_formulas(patients, right):
    result = logitkit.infer(patients, formula=f"ill ~ {right}")
    judge = smf.logit(f"ill ~ {right}", patients).fit(**TIGHT)
    assert_close(np.sort(result.to_frame()["z"]), np.sort(judge.tvalues))
    assert_close(result.predict(patients[:7])["probability"], judge.predict(patients[:7]))
