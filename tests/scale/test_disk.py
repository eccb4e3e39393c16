"""When a fit goes to disk, and what it leaves there."""

import gzip
import io
import json
import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import dump_svmlight_file

import logitkit
from logitkit import InputError, LogisticRegression
from logitkit.cli.main import main
from logitkit.estimators.inputs import as_matrix
from logitkit.workflow import budget, placing
from logitkit.workflow.budget import Budget

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")
QUICK = {"C": 1, "validation": 0}


@pytest.fixture
def file(shop, tmp_path):
    shop.select("price", "town", "day", "mood").write_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


def went_to_disk(model):
    return any("scratch files" in note for note in model.summary["notes"])


def open_files(folder):
    links = list(Path("/proc/self/fd").iterdir())
    return [link for link in links if link.exists() and link.readlink().parent == folder]


@pytest.mark.parametrize(
    ("size", "total"), [("500MB", 5e8), ("1.5 gb", 1.5e9), ("2G", 2e9), ("1GiB", 2**30), (7e8, 7e8)]
)
def test_sizes(size, total):
    assert Budget.parse(size).total == total


@pytest.mark.parametrize("size", ["500", "lots", "0MB", "-1GB", float("nan")])
def test_a_size_needs_a_number_and_a_unit(file, size):
    with pytest.raises(InputError, match="--memory takes a size"):
        logitkit.fit(file, "mood", memory=size)


def test_data_goes_to_disk_only_if_it_would_not_fit(file, tmp_path, monkeypatch):
    assert not went_to_disk(logitkit.fit(file, "mood", **QUICK, memory="1GB"))
    (tmp_path / "memory.max").write_text("600100000\n")
    monkeypatch.setattr(budget, "_CONTAINERS", tmp_path)
    monkeypatch.setattr(placing, "_HARMLESS_BYTES", 0)
    assert Budget.of_machine().total == 300_050_000
    assert went_to_disk(logitkit.fit(file, "mood", **QUICK))


@pytest.mark.skipif(sys.platform != "linux", reason="open files are found through /proc")
@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, InputError])
def test_scratch_files_are_private_and_do_not_outlive_the_fit(file, tmp_path, ending):
    (scratch := tmp_path / "scratch").mkdir()
    modes = []

    def look(step, share):
        modes.extend(stat.S_IMODE(link.stat().st_mode) for link in open_files(scratch))
        assert not list(scratch.iterdir())
        if ending and step == "Fitting":
            raise ending

    options = QUICK | {"memory": "1MB", "scratch": scratch, "progress": look}
    if ending:
        with pytest.raises(ending) as held:  # noqa: F841 (its traceback refers to the blocks)
            logitkit.fit(file, "mood", **options)
    else:
        logitkit.fit(file, "mood", **options)
    assert set(modes) == {0o600}
    assert not open_files(scratch)


def test_a_full_disk_leaves_the_earlier_model_whole(file, tmp_path):
    (model := tmp_path / "m.logit").write_bytes(b"earlier")
    command = [
        "fit",
        file,
        "--target=mood",
        "--memory=1MB",
        "--scratch",
        tmp_path,
        "--model",
        model,
    ]
    finished = subprocess.run(
        [sys.executable, "-m", "logitkit", *command],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert finished.returncode == 1
    assert finished.stderr.startswith(f"Error: Cannot write scratch data in {tmp_path}: ")
    assert finished.stderr.count("\n") == 1
    assert model.read_bytes() == b"earlier"
    assert sorted(os.listdir(tmp_path)) == ["data.csv", "m.logit"]  # noqa: PTH208


def test_standard_input_that_is_packed(file, monkeypatch, capsys):
    packed = io.BytesIO(gzip.compress(file.read_bytes()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(packed))
    with pytest.raises(SystemExit, match="0"):
        main(["fit", "-", "--target=mood", "--C=1", "--validation=0", "--memory=1MB", "--json"])
    summary, expected = json.loads(capsys.readouterr().out), logitkit.fit(file, "mood", **QUICK)
    assert summary["objective"] == pytest.approx(expected.summary["objective"], rel=1e-6)
    assert "row 7 of standard input" in summary["warnings"][0]


def test_libsvm_and_a_table_in_memory(shop, tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 12)) * (random.random((3000, 12)) < 0.3)
    X[:2500, 3] = 0
    dump_svmlight_file(X, X.sum(axis=1) > random.logistic(size=3000), str(tmp_path / "pairs"))
    for data, target in (
        (tmp_path / "pairs", "label"),
        (shop.select("fee", "size", "mood"), "mood"),
    ):
        expected = logitkit.fit(data, target, **QUICK)
        model = logitkit.fit(data, target, **QUICK, memory="1MB")
        assert went_to_disk(model)
        assert model.summary["objective"] == pytest.approx(expected.summary["objective"], rel=1e-6)


def test_tall_data_starts_from_a_sample_that_has_the_rare_class(tmp_path):
    import dask.array as da

    random = np.random.default_rng(0)
    X, y = random.normal(size=(300_000, 10)), np.arange(300_000) >= 299_988
    X[y] += 1
    expected = LogisticRegression(tol=1e-10).fit(X, y)
    model = LogisticRegression().fit(da.from_array(X, (150_000, 10), name=False), y)
    assert model.history_[-1] == pytest.approx(expected.history_[-1], rel=1e-6)
    base_rate_loss = 12 * (1 + np.log(300_000 / 12))
    assert model.history_[0] < 0.9 * base_rate_loss


def test_a_class_of_one_row_is_always_trained_on(tmp_path):
    labels = ["a", "b"] * 50 + ["c"]
    model = logitkit.fit({"x": np.sin(np.arange(101)), "y": labels}, "y", C=1, memory="1MB")
    assert model.summary["validation"]["rows"] == 100
    assert "class 'c'" in model.summary["warnings"][0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "has no rows"),
        ("1,a,0\n2,b,0\n", "only rows with a weight of 0"),
        ("1,a,1\n2,a,1\n3,b,0\n", "only one class"),
        ("1,0,1\n2,1,1\n3,1,1\nTotal,2,3\n", "row of totals"),
        ("1,a,1\n2,b,-1\n", "row 3 .* must be 0 or more"),
    ],
)
def test_unusable_tables(tmp_path, rows, message):
    (tmp_path / "data.csv").write_text("x,y,w\n" + rows)
    with pytest.raises(InputError, match=message):
        logitkit.fit(tmp_path / "data.csv", "y", weight="w", **QUICK, memory="1MB")


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_memory_mapped_array_is_not_copied(tmp_path, kind):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).astype(kind))
    np.save(tmp_path / "X.npy", frame.to_numpy(order="c"))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert np.shares_memory(as_matrix(LogisticRegression(), X, reset=True).dense, X)
    assert LogisticRegression().fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.95
