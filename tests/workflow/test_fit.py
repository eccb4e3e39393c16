import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import logitkit
from logitkit import InputError, LogitkitWarning

ONE_FIT = {"C": 0.05, "validation": 0}


def judge(C, **options):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12, **options)


def coefficients(model):
    return model.coefficients()["coefficient"].to_numpy()


@pytest.mark.parametrize("standardize", [True, False])
def test_the_model_is_scikit_learns_on_all_rows_at_the_chosen_penalty(numbers, standardize):
    model = logitkit.fit(numbers, "y", standardize=standardize)
    X, y = numbers.drop("y").to_numpy(), numbers["y"].to_numpy()
    pipeline = make_pipeline(StandardScaler(with_std=standardize), judge(model.summary["C"]))
    expected = pipeline.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(numbers), expected, atol=1e-4)
    in_own_units = coefficients(model)[0] + X @ coefficients(model)[1:]
    np.testing.assert_allclose(in_own_units, pipeline.decision_function(X), atol=1e-3)
    assert model.summary["validation"]["method"] == "folds"


def test_the_automatic_grid_is_as_good_as_a_fine_one_whatever_the_units(numbers):
    frame = numbers.with_columns(noise=np.random.default_rng(0).normal(size=300) * 1e8)
    automatic = logitkit.fit(frame, "y", standardize=False, ignore="c").summary
    fine = logitkit.fit(frame, "y", standardize=False, ignore="c", C=np.logspace(-4, 4, 33)).summary
    assert automatic["scores"]["log_loss"] < fine["scores"]["log_loss"] * 1.003


def test_with_validation_data_only_the_training_data_is_fitted(numbers):
    train, held_out = numbers[:200], numbers[200:]
    model = logitkit.fit(train, "y", C=0.05, validation=held_out)
    alone = logitkit.fit(train, "y", **ONE_FIT)
    np.testing.assert_allclose(coefficients(model), coefficients(alone))
    expected = log_loss(held_out["y"], alone.predict_proba(held_out))
    assert model.summary["scores"]["log_loss"] == pytest.approx(expected)
    evaluated = model.evaluate(held_out)
    assert (evaluated["rows"], evaluated["scores"]["log_loss"]) == (100, pytest.approx(expected))


@pytest.mark.parametrize(("rate", "method", "rows"), [(0.5, "split", 2400), (0.01, "folds", 12000)])
def test_large_data_is_split_unless_its_positives_are_few(rate, method, rows):
    random = np.random.default_rng(0)
    frame = {"x": random.normal(size=12000), "y": random.random(12000) < rate}
    validation = logitkit.fit(frame, "y", C=1).summary["validation"]
    assert (validation["method"], validation["rows"]) == (method, rows)


def test_weights_equal_repeated_rows(numbers):
    weights = np.where(numbers["a"] > 0, 4, np.arange(300) % 2)
    with pytest.warns(LogitkitWarning, match="rows with a weight of 0"):
        weighted = logitkit.fit(numbers.with_columns(w=weights), "y", weight="w", **ONE_FIT)
    repeated = logitkit.fit(numbers[np.repeat(np.arange(300), weights)], "y", **ONE_FIT)
    np.testing.assert_allclose(coefficients(weighted), coefficients(repeated), rtol=1e-3)
    assert weighted.summary["scores"] == pytest.approx(repeated.summary["scores"], rel=1e-4)


def test_an_offset_moves_only_the_intercept_and_is_applied_in_prediction(numbers):
    shifted = numbers.with_columns(o=2.0)
    plain, offset = logitkit.fit(numbers, "y"), logitkit.fit(shifted, "y", offset="o")
    np.testing.assert_allclose(coefficients(offset), coefficients(plain) - [2, 0, 0, 0], rtol=1e-4)
    np.testing.assert_allclose(
        offset.predict_proba(shifted), plain.predict_proba(numbers), atol=1e-4
    )
    with pytest.raises(InputError, match="no column 'o'"):
        offset.predict(numbers)


def test_naming_the_other_class_flips_the_signs(numbers):
    plain, flipped = (logitkit.fit(numbers, "y", positive=p, **ONE_FIT) for p in (None, 0))
    np.testing.assert_allclose(coefficients(flipped), -coefficients(plain), rtol=1e-4)
    assert (plain.classes, flipped.classes) == ([0, 1], [1, 0])
    assert np.array_equal(flipped.predict(numbers), plain.predict(numbers))


def test_balanced_weights_say_which_population_the_probabilities_describe():
    random = np.random.default_rng(0)
    y = np.arange(2000) < 20
    x = random.normal(y)
    model = logitkit.fit({"x": x, "y": y}, "y", class_weight="balanced", C=1, standardize=False)
    expected = judge(1, class_weight="balanced").fit(x[:, None], y)
    np.testing.assert_allclose(
        coefficients(model), [*expected.intercept_, *expected.coef_[0]], 1e-4
    )
    assert "reweighted population" in repr(model)


def test_groups_keep_copies_of_a_row_from_flattering_the_scores():
    random = np.random.default_rng(0)
    people = pl.DataFrame(random.normal(size=(60, 100))).with_columns(
        y=np.arange(60) % 2, person=np.arange(60)
    )
    visits = pl.concat([people] * 5)
    assert logitkit.fit(visits, "y", ignore="person", C=1).summary["scores"]["accuracy"] > 0.95
    grouped = logitkit.fit(visits, "y", group="person", C=1).summary
    assert grouped["scores"]["accuracy"] < 0.7
    assert "person" not in grouped["columns"]


def test_a_class_of_one_row_gives_finite_scores_and_one_warning():
    labels = ["a"] * 50 + ["b"] * 50 + ["lonely"]
    x = np.random.default_rng(0).normal(size=101) + (np.arange(101) >= 50)
    with pytest.warns(LogitkitWarning, match="'lonely'") as caught:
        model = logitkit.fit({"x": x, "y": labels}, "y", folds=5)
    assert len(caught) == 1
    assert all(np.isfinite(at["validation"]["log_loss"]) for at in model.summary["path"])
    assert model.predict_proba({"x": x}).shape == (101, 3)


def test_pure_noise_scores_at_chance():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(200, 5000))).with_columns(y=np.arange(200) % 2)
    scores = logitkit.fit(frame, "y").summary["scores"]
    assert scores["log_loss"] == pytest.approx(np.log(2), abs=0.02)
    assert scores["accuracy"] == pytest.approx(0.5, abs=0.1)
    assert scores["auc"] == pytest.approx(0.5, abs=0.1)


def test_a_given_grid_whose_best_is_at_its_end_draws_a_warning(numbers):
    with pytest.warns(LogitkitWarning, match=r"l2 = 1000\), is the weakest"):
        logitkit.fit(numbers, "y", l2=[1e3, 1e4])


def test_a_fit_that_is_cut_short_says_so(numbers):
    with pytest.warns(LogitkitWarning, match="max.iter"):
        model = logitkit.fit(numbers, "y", max_iter=1, C=100, validation=0)
    assert model.summary["converged"] is False


def test_rows_without_a_label_are_counted(numbers):
    gappy = numbers.with_columns(numbers["y"].clone().scatter([4, 7], None))
    with pytest.warns(LogitkitWarning, match="Left out 2 rows with no label"):
        model = logitkit.fit(gappy, "y", **ONE_FIT)
    with pytest.warns(LogitkitWarning, match="Left out 2 rows with no label"):
        assert model.evaluate(gappy)["rows"] == model.summary["rows"] == 298
    assert len(model.predict(gappy)) == 300


def test_progress_only_rises(numbers):
    steps = []
    logitkit.fit(numbers, "y", progress=lambda step, share: steps.append(share))
    shares = [share for share in steps if share is not None]
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[-1] < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 1, "l2": 1}, "not both"),
        ({"C": [1, 0]}, "above 0"),
        ({"C": float("nan")}, "above 0"),
        ({"C": []}, "one or more numbers"),
        ({"l2": ["x"]}, "one or more numbers"),
        ({"l2": -1}, "0 or more"),
        ({"folds": 1}, "2 or more"),
        ({"folds": 10**30}, "too few rows"),
        ({"folds": 3, "validation": 0.2}, "not both"),
        ({"validation": 5}, "use --folds"),
        ({"validation": 0}, "Give one with --C"),
        ({"validation": 1e-9}, "too few rows"),
        ({"validation": 0, "C": 1, "group": "a"}, "--ignore 'a'"),
        ({"seed": -1}, "--seed"),
        ({"class_weight": "even"}, "balanced"),
        ({"weight": "Y"}, "only one of"),
        ({"solver": "magic"}, "magic"),
    ],
    ids=str,
)
def test_unusable_options_are_refused_with_the_cure(numbers, options, message):
    with pytest.raises(InputError, match=message):
        logitkit.fit(numbers, "y", **options)


def test_an_offset_is_refused_for_three_classes(numbers):
    with pytest.raises(InputError, match="needs two classes"):
        logitkit.fit(numbers.with_columns(y=np.arange(300) % 3), "y", offset="a")
