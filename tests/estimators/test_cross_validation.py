import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model, metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)

from logitkit import InputError, LogisticRegression, LogisticRegressionCV, LogitkitWarning
from tests.engine.problems import labelled

CS = [0.003, 0.03, 0.3, 30]
pytestmark = pytest.mark.filterwarnings("ignore:The best penalty")


def one_by_one(X, y, l1_ratio=0.0, scoring="neg_log_loss", **folds):
    """(folds, Cs), from separate fits on copies of the rows."""
    fits = [LogisticRegression(C=C, l1_ratio=l1_ratio, tol=1e-11) for C in CS]
    return np.transpose([cross_val_score(fit, X, y, scoring=scoring, **folds) for fit in fits])


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize("classes", [2, 3])
def test_it_agrees_with_scikit_learn(classes, refit):
    X, y = labelled(columns=20, classes=classes)
    options = {"Cs": CS, "l1_ratios": (0,), "scoring": "neg_log_loss", "refit": refit, "tol": 1e-10}
    ours, theirs = (
        estimator(**options, solver="newton-cholesky", use_legacy_attributes=False).fit(X, y)
        for estimator in (LogisticRegressionCV, linear_model.LogisticRegressionCV)
    )
    for name in ("C_", "Cs_", "scores_", "coefs_paths_", "coef_", "intercept_"):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y), abs=1e-5)


def test_the_best_of_several_ratios_is_refitted():
    X, y = labelled(columns=40)
    ratios = [0.5, 1, 0]
    model = LogisticRegressionCV(CS, ratios, tol=1e-11).fit(X, y)
    expected = np.stack([one_by_one(X, y, ratio) for ratio in ratios], axis=1)
    np.testing.assert_allclose(model.scores_, expected, atol=1e-4)
    ratio, C = np.unravel_index(expected.mean(axis=0).argmax(), (3, 4))
    assert (model.l1_ratio_, model.C_) == (ratios[ratio], CS[C])
    cold = LogisticRegression(model.C_, model.l1_ratio_, tol=1e-11).fit(X, y)
    np.testing.assert_allclose(model.coef_, cold.coef_, atol=1e-4)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("splitter", [GroupKFold(3), TimeSeriesSplit(3), KFold(3)], ids=repr)
def test_any_splitter(splitter, l1_ratio):
    X, y = labelled()
    groups = np.arange(300) % 7 if isinstance(splitter, GroupKFold) else None
    expected = one_by_one(X, y, l1_ratio, cv=splitter, groups=groups)
    model = LogisticRegressionCV(CS, [l1_ratio], splitter, tol=1e-11)
    np.testing.assert_allclose(model.fit(X, y, groups=groups).scores_[:, 0], expected, atol=1e-5)
    model.set_params(cv=splitter.split(X, y, groups))
    np.testing.assert_allclose(model.fit(X, y).scores_[:, 0], expected, atol=1e-5)


def test_groups_stay_whole_in_the_default_folds():
    X, _ = labelled(40, 60)
    X, groups = X.repeat(5, axis=0), np.arange(40).repeat(5)
    leaky = LogisticRegressionCV(CS, cv=KFold(shuffle=True, random_state=0)).fit(X, groups % 2)
    honest = LogisticRegressionCV(CS).fit(X, groups % 2, groups=groups)
    assert honest.scores_.mean(axis=0).max() < -0.6 < -0.1 < leaky.scores_.mean(axis=0).max()


@pytest.mark.parametrize(
    ("scoring", "classes"),
    [
        *((name, 2) for name in ("accuracy", "roc_auc", "f1", "average_precision")),
        *((name, 3) for name in ("accuracy", "roc_auc_ovr", "f1_macro", "neg_brier_score")),
        (metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label=0), 2),
        (lambda model, X, y: np.mean(model.predict(X) == y) - np.abs(model.coef_).sum(), 2),
    ],
)
def test_scorers(scoring, classes):
    X, y = labelled(classes=classes)
    model = LogisticRegressionCV(CS, scoring=scoring, tol=1e-11).fit(X, y)
    np.testing.assert_allclose(model.scores_[:, 0], one_by_one(X, y, scoring=scoring), atol=1e-4)
    means = model.scores_.mean(axis=0)[0]
    assert means[CS.index(model.C_)] == pytest.approx(means.max())
    assert model.score(X, y) == metrics.get_scorer(scoring)(model, X, y)


@pytest.mark.parametrize("scoring", ["f1", "neg_brier_score", "average_precision"])
def test_the_last_of_two_named_classes_is_the_positive_one(scoring):
    X, y = labelled()
    model, names = LogisticRegressionCV(CS, scoring=scoring), np.array(["no", "yes"])[y]
    expected = model.fit(X, y).scores_, model.score(X, y)
    np.testing.assert_equal((model.fit(X, names).scores_, model.score(X, names)), expected)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score"])
def test_rows_that_lack_a_class_can_be_scored(scoring):
    X, y = labelled(30, classes=3)
    model = LogisticRegressionCV(CS, cv=LeaveOneOut(), scoring=scoring).fit(X, y)
    assert (model.scores_ < 0).all()
    assert model.score(X[y > 0], y[y > 0]) < 0


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc", "f1"])
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_weights_are_repeated_rows_in_the_grid_the_fits_and_the_scores(l1_ratio, scoring):
    X, y = labelled()
    weights, rows = np.random.default_rng(0).integers(0, 4, 300), np.arange(300)

    def fit(rows, weights):
        folds = [(rows % 3 != fold, rows % 3 == fold) for fold in range(3)]
        model = LogisticRegressionCV(5, [l1_ratio], folds, scoring, standardize=True, tol=1e-12)
        return model.fit(X[rows], y[rows], weights)

    weighted, repeated = fit(rows, weights), fit(rows.repeat(weights), None)
    np.testing.assert_allclose(weighted.Cs_, repeated.Cs_)
    np.testing.assert_allclose(weighted.scores_, repeated.scores_, atol=1e-5)
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-5)


def test_offsets_count_in_the_scores_and_class_weights_do_not():
    X, y = labelled()
    offsets, (train, test) = X[:, 3], next(StratifiedKFold().split(X, y))
    model = LogisticRegressionCV([1], class_weight={1: 5}, tol=1e-11).fit(X, y, offset=offsets)
    fold = LogisticRegression(class_weight={1: 5}, tol=1e-11)
    fold.fit(X[train], y[train], offset=offsets[train])
    loss = metrics.log_loss(y[test], fold.predict_proba(X[test], offsets[test]))
    assert model.scores_[0, 0, 0] == pytest.approx(-loss, abs=1e-5)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_one_standard_error_takes_the_strongest_penalty_that_is_near_enough(l1_ratio):
    X, y = labelled(columns=30)
    Cs = np.geomspace(0.003, 3, 30)
    model = LogisticRegressionCV(Cs, [l1_ratio], one_standard_error=True, tol=1e-10).fit(X, y)
    means, errors = (
        model.scores_[:, 0].mean(axis=0),
        model.scores_[:, 0].std(axis=0, ddof=1) / 5**0.5,
    )
    best = means.argmax()
    assert model.C_ == Cs[means >= means[best] - errors[best]].min() < Cs[best]
    cold = LogisticRegression(model.C_, l1_ratio, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(model.coef_, cold.coef_, atol=1e-4)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("Cs", [None, 10])
@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_automatic_grids_come_close_to_a_fine_one_in_any_units(scale, Cs, l1_ratio):
    X, y = labelled(columns=20)
    fine = np.geomspace(1e-3, 1e2, 40) / scale ** (2 - l1_ratio)
    found, best = (
        LogisticRegressionCV(grid, [l1_ratio]).fit(X * scale, y).scores_.mean(axis=0).max()
        for grid in (Cs, fine)
    )
    assert found > best * 1.02


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_an_automatic_grid_is_extended_and_a_given_one_draws_a_warning(l1_ratio):
    X, y = labelled(100, 200 if l1_ratio else 2)
    X[:, 0] += 20 * y
    spaced = LogisticRegressionCV(5, [l1_ratio]).fit(X, y)
    assert spaced.Cs_[4] < spaced.C_
    with pytest.warns(LogitkitWarning, match="weakest of those given"):
        LogisticRegressionCV(spaced.Cs_[:5], [l1_ratio]).fit(X, y)


def test_lists_keep_their_order_and_repeats():
    X, y = labelled()
    Cs = [1, np.inf, 0.01, 1]
    model = LogisticRegressionCV(Cs, [1, 0, 1], cv=2).fit(X, y)
    assert (model.Cs_.tolist(), model.l1_ratios_.tolist()) == (Cs, [1, 0, 1])
    for table in (model.scores_, model.coefs_paths_):
        assert table.shape[:3] == (2, 3, 4)
        assert np.isfinite(table).all()
        np.testing.assert_array_equal(table[:, 0, 0], table[:, 2, 3])
        np.testing.assert_allclose(table[:, 0, 1], table[:, 1, 1], atol=1e-2)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_class_of_one_row(l1_ratio):
    X, _ = labelled(101)
    y = np.repeat(["cat", "dog", "emu"], [50, 50, 1])
    with pytest.warns(LogitkitWarning, match="emu") as caught:
        model = LogisticRegressionCV(l1_ratios=[l1_ratio]).fit(X, y)
    assert len(caught) == 1
    assert np.isfinite(model.scores_).all()
    assert model.predict_proba(X).shape == (101, 3)


def test_a_class_that_arrives_late_in_time():
    X, y = labelled(classes=3)
    y[:150] %= 2
    with pytest.warns(LogitkitWarning, match=r"class \[2\]"):
        model = LogisticRegressionCV(CS, [0, 1], TimeSeriesSplit(3)).fit(X, y)
    assert np.isfinite(model.scores_).all()


@pytest.mark.parametrize("cv", [5, "loo"])
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_labels_of_pure_noise_score_at_chance(l1_ratio, cv):
    X, y = labelled(200, 5_000)[0], np.random.default_rng(1).permutation(200) % 2
    model = LogisticRegressionCV(l1_ratios=[l1_ratio], cv=cv).fit(X, y)
    assert -model.scores_.mean(axis=0).max() == pytest.approx(np.log(2), abs=0.03)


@pytest.mark.parametrize(("l1_ratio", "scoring"), [(0, "neg_log_loss"), (1, "f1")])
def test_folds_do_not_copy_X(l1_ratio, scoring, peak_bytes):
    X, y = labelled(40_000, 150)
    model = LogisticRegressionCV([0.001, 0.01], [l1_ratio], 3, scoring).fit(X[:3_000], y[:3_000])
    assert peak_bytes(lambda: model.fit(X, y))[1] < X.nbytes / 3


def test_fits_that_are_cut_short_are_reported():
    with pytest.warns(ConvergenceWarning) as caught:
        LogisticRegressionCV([1, 10], max_iter=1).fit(*labelled())
    assert any("validation fits at C = 1" in str(warning.message) for warning in caught)


def test_the_plot_draws_each_ratio_through_its_own_grid(ax):
    model = LogisticRegressionCV(l1_ratios=[0, 1]).fit(*labelled())
    assert np.isnan(model.scores_).any()
    assert model.plot(ax) is ax
    for line, means in zip(ax.lines[-2:], model.scores_.mean(axis=0), strict=True):
        tried = ~np.isnan(means)
        np.testing.assert_allclose(line.get_xydata().T, [model.Cs_[tried], means[tried]])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cv": 1}, "cv must be"),
        ({"cv": "folds"}, "cv must be"),
        ({"cv": 0.2}, "cv must be"),
        ({"cv": 500}, "too few rows"),
        ({"cv": []}, "no fold"),
        ({"cv": [([0, 999], [1])]}, "rows that X does not have"),
        ({"cv": [([0], [1])]}, "only the class"),
        ({"cv": LeaveOneOut(), "scoring": "roc_auc", "Cs": [1]}, "undefined on every fold"),
        ({"scoring": "acuracy"}, "scoring must be"),
        ({"scoring": ["f1"]}, "scoring must be"),
        ({"l1_ratios": []}, "empty"),
        ({"l1_ratios": [0, 2]}, "from 0 to 1"),
        ({"penalty": "elasticnet"}, "needs l1_ratios"),
        ({"penalty": None}, "no penalty to choose"),
        ({"one_standard_error": True, "refit": False}, "one_standard_error"),
        ({"use_legacy_attributes": True}, "not supported"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(InputError, match=words):
        LogisticRegressionCV(**options).fit(*labelled(60))


@pytest.mark.parametrize("store", [sparse.coo_matrix, sparse.bsr_array])
def test_a_scoring_function_takes_sparse_formats_that_have_no_rows_to_index(store):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] > 0
    model = LogisticRegressionCV(CS, scoring=lambda fit, X, y: np.mean(fit.predict(X) == y))
    expected = model.fit(X, y).scores_
    np.testing.assert_array_equal(model.fit(store(X), y).scores_, expected)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 4}, {0: 1, 1: 4, 2: 0}])
def test_scores_on_dask_are_not_weighted_by_class(class_weight):
    array = pytest.importorskip("dask.array")
    # The offsets alone make the predictions, so the scores depend only on how rows are weighted.
    X, y = np.zeros((3000, 1)), np.tile([0, 0, 0, 0, 1, 2], 500)
    model = LogisticRegressionCV([1.0], cv=2, class_weight=class_weight, fit_intercept=False)
    weights, offsets = 1.0 + (y == 1), np.tile([2.0, 0.0, 1.0], (3000, 1))
    in_memory = model.fit(X, y, weights, offsets).scores_.mean()
    on_dask = model.fit(array.from_array(X, 1500), y, weights, offsets).scores_.mean()
    assert on_dask == pytest.approx(in_memory, rel=1e-2)


def test_a_scoring_function_gets_the_held_out_weights():
    X = np.arange(1.0, 21)[:, None]

    def scoring(model, X, y, sample_weight):
        return float((sample_weight == X[:, 0]).all())

    model = LogisticRegressionCV([1.0], scoring=scoring, class_weight="balanced")
    assert model.fit(X, np.arange(20) % 3 == 0, sample_weight=X[:, 0]).scores_.all()
