"""Evaluation, thresholds and what a fit keeps of its held-out rows, against scikit-learn."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics

import logitkit
from logitkit import InputError
from logitkit.selection.assessment import Predictions, assess
from logitkit.selection.trace import Tracer
from logitkit.workflow import witness

pytestmark = pytest.mark.filterwarnings("ignore:The best penalty")


@pytest.fixture
def parts(numbers):
    rows = numbers.with_columns(w=1.0 + np.arange(300) % 4)
    return rows[:150], rows[150:]


@pytest.mark.parametrize("threshold", [None, 0.2])
def test_two_class_scores_equal_scikit_learns(parts, threshold):
    train, test = parts
    model = logitkit.fit(train, "y", weight="w", C=1, threshold=threshold)
    y, chances, by = test["y"], model.predict_proba(test)[:, 1], {"sample_weight": test["w"]}
    predicted = chances >= (threshold or 0.5)
    assert np.array_equal(model.predict(test), predicted)
    assert [model.predict(row)[0] for row in test.iter_rows(named=True)] == predicted.tolist()
    result = model.evaluate(test)
    assert result["scores"] == pytest.approx(
        {
            "log_loss": metrics.log_loss(y, chances, **by),
            "accuracy": metrics.accuracy_score(y, predicted, **by),
            "auc": metrics.roc_auc_score(y, chances, **by),
            "average_precision": metrics.average_precision_score(y, chances, **by),
            "brier": metrics.brier_score_loss(y, chances, **by),
        }
    )
    expected = metrics.precision_recall_fscore_support(y, predicted, **by)[:2]
    found = [[each[name] for each in result["classes"]] for name in ("precision", "recall")]
    np.testing.assert_allclose(found, expected)


def test_many_class_scores_equal_scikit_learns(numbers):
    rows = numbers.with_columns(y=pl.col("y") + (np.arange(300) % 3 == 0))
    model = logitkit.fit(rows, "y", C=1)
    y, chances, scores = rows["y"], model.predict_proba(rows), model.evaluate(rows)["scores"]
    assert [scores[name] for name in ("macro_auc", "macro_average_precision", "brier")] == (
        pytest.approx(
            [
                metrics.roc_auc_score(y, chances, multi_class="ovr"),
                metrics.average_precision_score(y, chances),
                metrics.brier_score_loss(y, chances),
            ]
        )
    )
    with pytest.raises(InputError, match="two classes"):
        logitkit.fit(rows, "y", threshold="f1")


def test_undefined_scores_are_none(numbers):
    result = logitkit.fit(numbers, "y", C=1).evaluate(numbers.filter(y=0))
    assert result["scores"]["auc"] is result["scores"]["average_precision"] is None
    assert result["classes"][1]["recall"] is None


@given(st.integers(0, 999), st.booleans(), st.sampled_from([0.3, 3, 300]))
def test_totals_at_each_cut_are_exact(seed, weighted, size):
    random = np.random.default_rng(seed)
    linear, labels = size * random.normal(size=(80, 1)).round(1), random.integers(0, 2, 80)
    weights = random.integers(1, 5, 80).astype(float) if weighted else np.ones(80)
    found = assess([Predictions(linear, labels, weights if weighted else None)])
    # The two sigmoids may differ in the last digit, so a row at a cut may fall on either side.
    low, high = (
        [(weights * (labels == code)) @ (expit(linear) >= found.cuts * slack) for code in (0, 1)]
        for slack in (1 + 1e-14, 1 - 1e-14)
    )
    assert ((low <= found.flagged) & (found.flagged <= high)).all()
    predicted, observed, totals = found.calibration
    assert predicted @ totals == pytest.approx(weights @ expit(linear[:, 0]))
    assert observed @ totals == pytest.approx(weights @ labels)


@pytest.mark.parametrize(
    ("goal", "score"),
    [
        ("f1", metrics.f1_score),
        ("accuracy", metrics.accuracy_score),
        ("balanced", metrics.balanced_accuracy_score),
    ],
)
def test_a_chosen_threshold_is_the_best_on_the_held_out_rows(parts, tmp_path, goal, score):
    train, test = parts
    logitkit.fit(train, "y", ignore="w", validation=test, threshold=goal).save(tmp_path / "m")
    model = logitkit.load(tmp_path / "m")
    chances = model.predict_proba(test)[:, 1]
    best = max(score(test["y"], chances >= cut) for cut in chances)
    assert score(test["y"], model.predict(test)) == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_level_is_reached_in_the_real_mix_of_classes(parts, class_weight):
    train, test = parts
    model = logitkit.fit(train, "y", ignore="w", validation=test, class_weight=class_weight)
    for name, score in (("precision", metrics.precision_score), ("recall", metrics.recall_score)):
        model.choose_threshold(f"{name}=0.7")
        assert 0.7 <= score(test["y"], model.predict(test)) < 0.8


def test_a_goal_needs_held_out_rows(numbers):
    with pytest.raises(InputError, match="held-out"):
        logitkit.fit(numbers, "y", C=1, validation=0).choose_threshold("f1")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"validation": 0.3},
        {"weight": "w"},
        {"l1_ratio": [1, 0.5, 0]},
        {"one_standard_error": True},
    ],
)
def test_the_assessment_is_of_the_chosen_fits(parts, options):
    model = logitkit.fit(pl.concat(parts), "y", C=[1e-3, 0.3, 1e3], **options)
    held_out, summary = model.diagnostics.held_out, model.summary
    assert held_out.rows == summary["validation"]["rows"]
    assert {name: held_out.scores[name] for name in summary["scores"]} == pytest.approx(
        summary["scores"]
    )


def test_very_many_held_out_rows_are_sampled_and_the_report_says_so(numbers, monkeypatch, tmp_path):
    monkeypatch.setattr(witness, "MOST_ASSESSED", 100)
    model = logitkit.fit(numbers, "y", C=1)
    assert 100 <= model.diagnostics.held_out.rows <= 105
    model.report(tmp_path / "r.html")
    assert "a random sample of 10" in (tmp_path / "r.html").read_text("utf-8")


def test_the_kept_path_is_each_penaltys_fit(parts):
    train, test = (part.drop("w") for part in parts)
    trace = logitkit.fit(train, "y", C=[0.01, 1], validation=test).diagnostics.trace
    for C, effects in zip([0.01, 1], trace.effects, strict=True):
        alone = logitkit.fit(train, "y", C=C, validation=0).slopes[0]
        expected = alone * train.drop("y").to_numpy().std(axis=0)
        np.testing.assert_allclose(effects, expected[trace.positions], rtol=1e-4)


@pytest.mark.parametrize("ratios", [[0, 1], [1, 0]])
def test_the_kept_path_is_the_chosen_ratios(parts, ratios):
    train, test = (part.drop("w") for part in parts)
    options = {"C": [0.01, 0.1], "validation": test}
    model = logitkit.fit(train, "y", l1_ratio=ratios, **options)
    alone = logitkit.fit(train, "y", l1_ratio=model.summary["l1_ratio"], **options)
    effects = [each.diagnostics.trace.effects for each in (model, alone)]
    np.testing.assert_allclose(*effects, rtol=1e-4)


def test_a_coefficient_that_leaves_zero_late_has_its_whole_path():
    tracer = Tracer(np.array([1.0, 10.0, 1.0]))
    for C, coefficients in {1: [0, 0, 0], 2: [1, 0, 0], 3: [2, -1, 0]}.items():
        tracer.add(C, np.array([coefficients], float))
    trace = tracer.trace(3)
    assert trace.positions.tolist() == [1, 0]
    assert trace.effects.tolist() == [[0, 0], [0, 1], [-10, 2]]


@pytest.mark.filterwarnings("ignore:Left out 1 row")
def test_a_wrong_label_is_the_most_confident_mistake_and_is_never_saved(numbers, tmp_path):
    at = 1 + numbers["a"][1:].arg_max()
    rows = numbers.with_columns(y=(pl.col("a") > 0).cast(int))
    rows[at, "y"], rows[0, "y"] = 0, None
    model = logitkit.fit(rows, "y", mistakes=True)
    worst = model.mistakes.row(0, named=True)
    assert (worst["label"], worst["prediction"]) == ("0", "1")
    assert worst["cells"] == rows.drop("y").row(at, named=True)
    model.save(tmp_path / "quoted")
    logitkit.fit(rows, "y").save(tmp_path / "plain")
    assert (tmp_path / "quoted").read_bytes() == (tmp_path / "plain").read_bytes()
