"""gd and sgd through the command, and on rows that are not in one array."""

import json

import dask.array
import polars as pl
import pytest

from logitkit import InputError, LogisticRegression
from logitkit.cli.main import main


@pytest.fixture
def fit(problem, tmp_path, capsys):
    X, y = problem()
    pl.DataFrame(X).with_columns(y=y).write_csv(tmp_path / "data.csv")

    def run(options, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["fit", str(tmp_path / "data.csv"), "--target", "y", "--json", *options.split()])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return out and json.loads(out), " ".join(err.split())

    return run


@pytest.mark.parametrize(
    "options",
    ["--solver gd", "--solver sgd", "--solver gd --step-size 1", "--solver sgd --batch-size 8"],
)
def test_the_command_finds_the_default_solvers_model(fit, options):
    (expected, _), (found, err) = fit("--C 0.1,1"), fit(f"--C 0.1,1 {options}")
    assert found["converged"]
    assert "converge" not in err
    assert found["C"] == expected["C"]
    assert found["scores"]["log_loss"] == pytest.approx(expected["scores"]["log_loss"], rel=1e-3)


def test_the_command_reports_bad_steps(fit):
    summary, err = fit("--solver gd --step-size 30 --C 1 --max-iter 50")
    assert not summary["converged"]
    assert "too large" in err
    assert "diverged" in fit("--solver sgd --step-size 5 --C 1e-4", status=1)[1]
    assert "takes no" in fit("--batch-size 5", status=1)[1]


@pytest.mark.parametrize("step_size", [None, 1.0])
def test_gd_runs_on_partitions_and_sgd_says_why_not(problem, step_size):
    X, y = problem()
    parts = dask.array.from_array(X, (100, -1)), dask.array.from_array(y, 100)
    model = LogisticRegression(solver="gd", step_size=step_size)
    expected = model.fit(X, y).history_[-1]
    assert model.fit(*parts).history_[-1] == pytest.approx(expected, rel=1e-6)
    with pytest.raises(InputError, match="needs them in memory"):
        model.set_params(solver="sgd").fit(*parts)
