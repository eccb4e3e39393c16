"""`logitkit.fit` and the command choose as the estimator does."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss
from typer.testing import CliRunner

import logitkit
from logitkit import InputError, LogisticRegression, LogitkitWarning
from logitkit.cli.main import app
from tests.engine.problems import labelled


def table(X, y, **more):
    return pl.DataFrame({f"x{at}": column for at, column in enumerate(X.T)} | {"y": y} | more)


def test_the_command_with_folds_groups_offsets_and_weights(tmp_path):
    X, y = labelled(columns=20)
    X, random = X * np.geomspace(0.1, 100, 20), np.random.default_rng(1)
    weights, offsets = random.integers(1, 4, 300), random.normal(0, 0.3, 300)
    data, saved = tmp_path / "visits.csv", tmp_path / "visits.logit"
    table(X, y, w=weights, prior=offsets, patient=np.arange(300) // 3).write_csv(data)
    options = "--target y --l1-ratio 1 --folds 4 --group patient --offset prior --weight w --json"
    result = CliRunner().invoke(app, ["fit", str(data), "--model", str(saved), *options.split()])
    summary = json.loads(result.stdout)
    best = min(summary["path"], key=lambda point: point["validation"]["log_loss"])
    assert (summary["C"], summary["l1_ratio"], len(best["fold_scores"])) == (best["C"], 1, 4)
    expected = LogisticRegression(best["C"], 1, standardize=True, tol=1e-11)
    expected.fit(X, y, weights, offsets)
    model = logitkit.load(saved)
    np.testing.assert_allclose(model.predict_proba(data), expected.predict_proba(X, offsets), 1e-3)
    zeros = (model.coefficients()["coefficient"] == 0).sum()
    assert zeros == np.count_nonzero(expected.coef_ == 0) > 0


def test_a_validation_file_is_scored_and_never_trained_on():
    (X, y), (others, answers) = labelled(columns=30), labelled(columns=30, seed=1)
    model = logitkit.fit(table(X, y), "y", l1_ratio=[0, 1], validation=table(others, answers))
    summary = model.summary
    assert {point["l1_ratio"] for point in summary["path"]} == {0, 1}
    assert summary["l1_ratio"] == 1
    expected = LogisticRegression(summary["C"], 1, standardize=True, tol=1e-11).fit(X, y)
    loss = log_loss(answers, expected.predict_proba(others))
    assert summary["scores"]["log_loss"] == pytest.approx(loss, abs=1e-4)


def test_one_standard_error_gives_a_smaller_model():
    data = table(*labelled(columns=30))
    best, simple = (
        logitkit.fit(data, "y", l1_ratio=1, one_standard_error=rule) for rule in (False, True)
    )
    assert simple.summary["C"] < best.summary["C"]
    sizes = [(model.coefficients()["coefficient"] != 0).sum() for model in (simple, best)]
    assert sizes[0] < sizes[1]


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_labels_of_pure_noise_score_at_chance(l1_ratio):
    X, y = labelled(200, 5_000)[0], np.random.default_rng(1).permutation(200) % 2
    scores = logitkit.fit(table(X, y), "y", l1_ratio=l1_ratio).summary["scores"]
    assert scores["log_loss"] == pytest.approx(np.log(2), abs=0.03)
    assert scores["auc"] == pytest.approx(0.5, abs=0.12)


def test_a_given_grid_whose_end_is_best_draws_a_warning():
    with pytest.warns(LogitkitWarning, match="weakest of those given"):
        logitkit.fit(table(*labelled()), "y", l1_ratio=1, C=[0.001, 0.03])


def test_balanced_weights_on_rare_positives_are_said_to_change_the_population():
    X, _ = labelled(1000)
    data = table(X, X[:, 0] + X[:, 1] > np.quantile(X[:, 0] + X[:, 1], 0.99))
    summary = logitkit.fit(data, "y", l1_ratio=1, class_weight="balanced").summary
    assert any("reweighted population" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"l1_ratio": 1.5}, "--l1-ratio must be"),
        ({"l1_ratio": "lasso"}, "--l1-ratio takes"),
        ({"l1_ratio": 1, "l2": 3}, "use --C"),
        ({"l1_ratio": [0, 1], "C": 1, "validation": 0}, "nothing to choose"),
        ({"l1_ratio": 1, "solver": "sgd"}, "cannot fit a lasso"),
        ({"one_standard_error": True, "validation": 0.3}, "over folds"),
    ],
    ids=str,
)
def test_options_that_do_not_go_together(options, words):
    with pytest.raises(InputError, match=words):
        logitkit.fit(table(*labelled()), "y", **options)
