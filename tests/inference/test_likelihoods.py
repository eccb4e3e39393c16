"""Firth's fit and profile intervals against a plain statement of each, and coverage."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import logitkit


def loss(flat, X, y, weights, offset, firth):
    X = np.column_stack([np.ones(len(X)), X])
    scores = np.column_stack([np.zeros(len(X)), X @ flat.reshape(-1, X.shape[1]).T + offset])
    logs = special.log_softmax(scores, axis=1)
    chances = np.exp(logs[:, 1:])
    spread = chances[:, :, None] * (np.eye(chances.shape[1]) - chances[:, None])
    information = np.einsum("i,ikl,ia,ib->kalb", weights, spread, X, X).reshape(len(flat), -1)
    return -weights @ logs[np.arange(len(y)), y] - firth * np.linalg.slogdet(information)[1] / 2


def lowest(start, held, *arguments):
    """The minimum with the given parameters held at the given values."""
    start, free = start.copy(), np.setdiff1d(np.arange(len(start)), list(held))
    start[list(held)] = list(held.values())

    def of_free(values):
        start[free] = values
        return loss(start, *arguments)

    return optimize.minimize(of_free, start[free], jac="3-point", tol=1e-8).fun


@pytest.mark.parametrize("firth", [False, True])
@pytest.mark.parametrize(("classes", "weighted"), [(2, False), (2, True), (3, True)])
def test_fit_intervals_and_tests(problem, firth, classes, weighted):
    X, y = problem(7, rows=50, columns=2, classes=classes)
    random = np.random.default_rng(0)
    weights = random.integers(1, 1 + 3**weighted, len(y))
    offset = random.normal(size=len(y)) if weighted and classes == 2 else None
    options = {"weight": weights, "offset": offset, "firth": firth, "confidence": 0.9}
    result = logitkit.infer(X, y, intervals="profile", **options)
    arguments = (X, y, weights, 0 if offset is None else offset[:, None], firth)
    estimates = result.to_frame()["estimate"].to_numpy()
    best = loss(estimates, *arguments)
    assert best == pytest.approx(lowest(0 * estimates, {}, *arguments), abs=1e-9)

    def deviance(held):
        return 2 * (lowest(estimates, held, *arguments) - best)

    for at, term in enumerate(result.summary["terms"][-3:], len(estimates) - 3):
        assert term["ci_low"] < term["estimate"] < term["ci_high"]
        for end in ("ci_low", "ci_high"):
            assert deviance({at: term[end]}) == pytest.approx(stats.chi2.ppf(0.9, 1), abs=1e-5)
        if firth:
            assert term["p_value"] == pytest.approx(stats.chi2.sf(deviance({at: 0}), 1), rel=1e-4)
    slopes = {at: 0 for at in range(len(estimates)) if at % 3}
    assert result.summary["likelihood_ratio"]["statistic"] == pytest.approx(deviance(slopes))


def test_firth_joint_test(patients):
    patients = patients[:80]
    result = logitkit.infer(patients, "ill", firth=True, ignore="age")
    X = np.column_stack([patients.arm == "b", patients.arm == "c", patients.dose])
    arguments = (X, patients.ill.to_numpy(), np.ones(len(X)), 0, True)
    estimates = result.to_frame()["estimate"].to_numpy()
    rise = lowest(estimates, {1: 0, 2: 0}, *arguments) - loss(estimates, *arguments)
    assert result.joint_tests()["statistic"][0] == pytest.approx(2 * rise, abs=1e-6)


@pytest.mark.parametrize(("rows", "columns"), [(129, 3), (700, 12), (30_000, 40)])
def test_firth_solves_the_modified_score_equations(problem, rows, columns):
    X, y = problem(8, rows, columns)
    result = logitkit.infer(X, y, firth=True, intervals="wald")
    X = np.column_stack([np.ones(rows), X])
    chances = special.expit(X @ result.to_frame()["estimate"].to_numpy())
    scaled = X * np.sqrt(chances * (1 - chances))[:, None]
    covariance = np.linalg.inv(scaled.T @ scaled)
    leverages = ((scaled @ covariance) * scaled).sum(axis=1)
    score = X.T @ (y - chances + leverages * (0.5 - chances))
    assert score @ covariance @ score < 1e-12
    np.testing.assert_allclose(result.covariance, covariance, rtol=1e-6, atol=1e-12)


def test_firth_is_finite_on_complete_separation():
    X = np.random.default_rng(0).normal(size=(60, 3))
    frame = logitkit.infer(X, X[:, 0] > 0, firth=True).to_frame()
    assert frame["ci_low", "ci_high", "p_value"].null_count().row(0) == (0, 0, 0)
    assert frame["ci_low"][1] > 0


@pytest.mark.parametrize("kind", ["wald", "profile", "firth", "robust", "clustered"])
def test_intervals_cover_95_percent(kind):
    random, truth, covered = np.random.default_rng(0), np.array([-0.5, 0.8, 0.0, -0.4]), []
    rows = {"firth": 60, "clustered": 600}.get(kind, 300)
    options = {
        "firth": {"firth": True},
        "robust": {"robust": True},
        "clustered": {"cluster": np.arange(rows) // 3},
    }.get(kind, {"intervals": kind})
    for _ in range(250):
        X = random.normal(size=(rows, 3))
        y = truth[0] + X @ truth[1:] + random.logistic(size=rows) > 0
        if kind == "clustered":  # Each row is seen three times, so plain intervals cover 74%.
            X, y = X[::3].repeat(3, axis=0), y[::3].repeat(3)
        terms = logitkit.infer(X, y.astype(int), effects=False, **options).summary["terms"]
        covered += [t["ci_low"] < true < t["ci_high"] for t, true in zip(terms, truth, strict=True)]
    # The standard error of this share is 0.007.
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)
