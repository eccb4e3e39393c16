"""What holds wherever the rows are: on disk or on Dask's worker processes."""

from contextlib import nullcontext

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression as Judge

import logitkit
from logitkit import InputError, LogisticRegression

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")

# The rows are sorted by label, so the first partitions have one class each.
SEVEN = (100, 0, 150, 1, 200, 49, 100)


@pytest.fixture(params=["disk", "dask"])
def where(request):
    """The keywords that send a fit there. Dask collections with no client go to disk."""
    client = request.getfixturevalue("client") if request.param == "dask" else None
    with client.as_current() if client else nullcontext():
        yield {"memory": "1MB"} | ({"cluster": client} if client else {})


def sorted_rows(classes, rows=600):
    random = np.random.default_rng(classes)
    X = random.normal(size=(rows, 8)) * (random.random((rows, 8)) < 0.6)
    y = (X @ random.normal(size=(8, classes)) + random.gumbel(size=(rows, classes))).argmax(axis=1)
    order = np.argsort(y, kind="stable")
    return X[order], y[order]


def objective(model, X, y, weights=1.0, offset=0.0):
    scores = X @ model.coef_.T + model.intercept_ + offset
    scores = np.column_stack([np.zeros(len(y)), scores]) if scores.shape[1] == 1 else scores
    loss = -(weights * log_softmax(scores, axis=1)[np.arange(len(y)), y]).sum()
    ratio, slopes = model.l1_ratio, model.coef_
    return loss + ((1 - ratio) / 2 * (slopes**2).sum() + ratio * np.abs(slopes).sum()) / model.C


def cut(X, sizes=SEVEN):
    return da.from_array(X, (sizes, *X.shape[1:]))


@pytest.mark.parametrize(
    ("classes", "sizes"), [(3, (600,)), (3, (250, 350)), (3, SEVEN), (2, SEVEN)]
)
def test_ridge_reaches_an_independent_optimum(where, classes, sizes):
    X, y = sorted_rows(classes)
    best = Judge(solver="newton-cholesky", tol=1e-12).fit(X, y)
    model = LogisticRegression().fit(cut(X, sizes), cut(y, sizes))
    assert model.converged_
    assert objective(model, X, y) == pytest.approx(objective(best, X, y), rel=1e-6)


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {"l1_ratio": 1.0, "C": 0.03}),
        (3, {"l1_ratio": 0.5, "C": 0.1}),
        (2, {"bounds": "positive"}),
        (2, {"fit_intercept": False}),
        (3, {"class_weight": "balanced"}),
        (3, {"class_weight": {0: 2.0, 1: 0.5, 2: 1.0}}),
    ],
)
def test_options_give_the_fit_in_memory(where, classes, options):
    X, y = sorted_rows(classes)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    weights[251:451] = 0  # A whole partition.
    expected = LogisticRegression(**options, tol=1e-10).fit(X, y, weights)
    model = LogisticRegression(**options).fit(cut(X), y, cut(weights, (300, 300)))
    assert model.history_[-1] == pytest.approx(expected.history_[-1], rel=1e-6)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=0.01)
    np.testing.assert_array_equal(model.coef_ == 0, expected.coef_ == 0)


def test_sparse_blocks_with_a_timestamp_and_offsets(where):
    X, y = sorted_rows(2)
    X[:, 0] += 1.7e9
    offset = np.linspace(-1, 1, len(y))
    expected = LogisticRegression(tol=1e-10).fit(X, y, offset=offset)
    model = LogisticRegression().fit(cut(X).map_blocks(sparse.csr_array), cut(y), offset=offset)
    best = objective(expected, X, y, offset=offset[:, None])
    assert objective(model, X, y, offset=offset[:, None]) == pytest.approx(best, rel=1e-6)


def test_a_huge_penalty_leaves_the_base_rate(where):
    X, y = np.random.default_rng(0).normal(size=(1000, 3)), np.arange(1000) >= 950
    model = LogisticRegression(C=1e-8).fit(cut(X, (500, 0, 450, 50)), y)
    assert model.intercept_[0] == pytest.approx(np.log(50 / 950), abs=1e-4)


def test_paths_and_cross_validation(where):
    X, y = sorted_rows(2)
    expected = logitkit.regularization_path(X, y, Cs=4, l1_ratio=1.0)
    path = logitkit.regularization_path(cut(X), cut(y), Cs=4, l1_ratio=1.0)
    np.testing.assert_allclose(path.Cs, expected.Cs, rtol=1e-6)
    np.testing.assert_allclose(path.coefs, expected.coefs, atol=0.01)
    chosen = logitkit.LogisticRegressionCV(Cs=[1e-4, 1.0, 1e-2], cv=2)
    with pytest.warns(UserWarning, match="weakest"):
        chosen.fit(cut(X), cut(y))
    np.testing.assert_allclose(chosen.coef_, LogisticRegression().fit(X, y).coef_, atol=0.01)


def test_a_data_frame_is_fitted_and_predicted_lazily(where):
    X, y = sorted_rows(3)
    frame = pl.DataFrame(X).with_columns(y=np.array(["a", "b", "c"])[y]).to_pandas()
    parts = dd.from_pandas(frame, npartitions=3)
    model = LogisticRegression().fit(parts.drop(columns="y"), parts["y"])
    expected = LogisticRegression().fit(frame.drop(columns="y"), frame["y"])
    assert list(model.feature_names_in_) == list(expected.feature_names_in_)
    chances = model.predict_proba(parts.drop(columns="y"))
    assert isinstance(chances, da.Array)
    np.testing.assert_allclose(chances, expected.predict_proba(frame.drop(columns="y")), atol=2e-3)
    labels = model.predict(parts.drop(columns="y")).compute()
    np.testing.assert_array_equal(labels, model.predict(frame.drop(columns="y")))


def test_bad_arrays_are_refused_by_name(where):
    X, y = sorted_rows(2)
    with pytest.raises(InputError, match="only one class"):
        LogisticRegression().fit(cut(X), 0 * y)
    with pytest.raises(InputError, match="600 and 599"):
        LogisticRegression().fit(cut(X), y[1:])
    with pytest.raises(InputError, match="'sgd'"):
        LogisticRegression(solver="sgd").fit(cut(X), y)
    X[103, 2] = np.nan
    with pytest.raises(InputError, match="NaN at row 3, column 2 of partition 2"):
        LogisticRegression().fit(cut(X), y)


def assert_same_model(model, expected):
    assert model.schema.encoder.columns == expected.schema.encoder.columns
    assert model.schema.encoder.terms == expected.schema.encoder.terms
    np.testing.assert_allclose(model.schema.encoder.scales, expected.schema.encoder.scales, 1e-7)
    for key in ("rows", "classes", "class_rows", "C", "converged"):
        assert model.summary[key] == expected.summary[key]
    assert model.summary["objective"] == pytest.approx(expected.summary["objective"], rel=1e-6)
    assert model.summary["train_scores"] == pytest.approx(
        expected.summary["train_scores"], abs=2e-3
    )


def test_files_of_every_kind_of_column(where, shop, tmp_path):
    for number, rows in enumerate([slice(1400), slice(0), slice(1400, 1401), slice(1401, None)]):
        shop[rows].write_csv(tmp_path / f"part-{number}.csv")
    (tmp_path / "part-4.csv").touch()
    options = {"C": 0.1, "validation": 0, "weight": "weight", "class_weight": "balanced"}
    expected = logitkit.fit(tmp_path, "mood", **options)
    assert set(expected.summary["columns"].values()) == {
        "numeric",
        "categorical",
        "text",
        "ignored",
    }
    model = logitkit.fit(tmp_path, "mood", **options, **where)
    assert_same_model(model, expected)
    assert set(expected.summary["notes"]) < set(model.summary["notes"])
    np.testing.assert_allclose(model.predict_proba(shop), expected.predict_proba(shop), atol=5e-3)


def test_a_validation_file_gives_the_same_path(where, shop, tmp_path):
    shop = shop.filter(pl.col("mood") != "fair").select("price", "town", "review", "mood")
    shop[::2].write_parquet(tmp_path / "train")
    shop[1::2].write_csv(tmp_path / "test")
    options = {"C": [0.01, 1, 1000], "validation": tmp_path / "test", "threshold": "f1"}
    expected = logitkit.fit(tmp_path / "train", "mood", **options)
    model = logitkit.fit(tmp_path / "train", "mood", **options, **where)
    assert_same_model(model, expected)
    assert model.threshold == pytest.approx(expected.threshold, abs=0.02)
    for point, other in zip(model.summary["path"], expected.summary["path"], strict=True):
        assert point["objective"] == pytest.approx(other["objective"], rel=1e-6)
        assert point["validation"] == pytest.approx(other["validation"], abs=2e-3)


def test_a_dask_frame_with_folds_and_the_lasso(where, shop):
    frame = shop.select("row", "price", "colour", "late", "mood").to_pandas()
    parts = dd.from_pandas(frame, npartitions=4)
    parts = parts[(parts["row"] < 750) | (parts["row"] >= 1500)].drop(columns="row")
    options = {"C": 0.02, "l1_ratio": 1, "folds": 2}
    expected = logitkit.fit(parts.compute(), "mood", **options)
    model = logitkit.fit(parts, "mood", **options)
    assert_same_model(model, expected)
    assert model.summary["validation"] == expected.summary["validation"]
    assert model.summary["scores"] == pytest.approx(expected.summary["scores"], abs=0.02)
    assert model.evaluate(parts)["rows"] == expected.summary["rows"]


def test_groups_stay_together(where, tmp_path):
    """Each group has one label and a level of its own, so splitting one would give it away."""
    groups = np.arange(6000) % 40
    columns = {"group": groups, "level": [f"g{group}" for group in groups], "y": groups % 2}
    pl.DataFrame(columns).write_csv(tmp_path / "data.csv")
    model = logitkit.fit(tmp_path / "data.csv", "y", C=1, group="group", folds=2, **where)
    assert model.summary["train_scores"]["accuracy"] == 1
    assert model.summary["scores"]["auc"] == 0.5
    assert model.summary["validation"]["rows"] == 6000


def test_a_bad_cell_is_named_by_its_row(where, tmp_path):
    rows = [f'{row % 97}.5,"a\nb",{row % 2}' for row in range(20_000)]
    rows[17_000] = "1O.5,a,0"
    (tmp_path / "data.csv").write_text("x,note,y\n" + "\n".join(rows))
    with pytest.raises(InputError, match=r"'1O.5' in row 17002 of .*data.csv"):
        logitkit.fit(tmp_path / "data.csv", "y", **where)


@pytest.mark.parametrize("option", [{"solver": "sgd"}, {"mistakes": True}])
def test_what_needs_memory_is_refused_by_name(where, shop, tmp_path, option):
    shop[:10].write_csv(tmp_path / "data.csv")
    with pytest.raises(InputError, match=f"--{next(iter(option))}"):
        logitkit.fit(tmp_path / "data.csv", "mood", **option, **where)
