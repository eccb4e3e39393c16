import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import logitkit
from logitkit.cli.main import main
from logitkit.cli.terminal import progress_bar

FIT = ["fit", "data.csv", "--target", "y"]
COMMAND = [sys.executable, "-m", "logitkit"]
HEAVY = {"dask", "pandas", "scipy.optimize", "scipy.stats", "sklearn"}


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    x, colour = random.normal(size=200), random.choice(["red", "blue"], 200)
    y = np.where(x + (colour == "red") + random.logistic(size=200) > 0, "yes", "no")
    ids = [f"{row:04}" for row in range(200)]
    frame = pl.DataFrame({"id": ids, "x": x, "colour": colour, "y": y})
    frame.write_csv("data.csv")
    return frame


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return out, [line for line in err.splitlines() if not line.startswith("Compiling")]

    return run


def test_the_summary_says_what_was_decided(run):
    out, err = run(*FIT, "--model", "m.logit")
    for expected in ("modelling yes", "colour (2 levels)", "5 stratified folds", "colour=red"):
        assert expected in out
    assert "id (an identifier)" in out
    assert f"{logitkit.load('m.logit').summary['scores']['log_loss']:.4f}" in out
    assert err == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--target", "colour", "--C", "1", "--validation", "0"], "training log loss"),
        (["--target", "y", "--validation", "0.25"], "75/25 split"),
        (["--target", "y", "--validation", "data.csv"], "200 rows of data.csv"),
        (["--target", "y", "--class-weight", "balanced"], "reweighted"),
        (["--target", "y", "--folds", "3", "--group", "id"], "3 stratified folds, keeping each"),
        (["--target", "y", "--positive", "no"], "modelling no"),
    ],
)
def test_options_reach_the_fit(run, options, expected):
    assert expected in run("fit", "data.csv", *options)[0]


def test_many_classes_get_a_line_each(run, frame):
    sizes = np.array(["low", "mid", "top"])[np.digitize(frame["x"], [-1, 1])]
    frame.with_columns(y=sizes).write_csv("data.csv")
    lines = run(*FIT, "--C", "1")[0].splitlines()
    assert any(line.split()[:2] in (["top", "x,"], ["top", "x"]) for line in lines)


def test_the_path_fits_a_terminal_of_80_columns(run, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    out, _ = run(*FIT, "--l2", "0,1,1e5", "--json")
    objectives = [f"{point['objective']:.4f}" for point in json.loads(out)["path"]]
    lines = re.sub(r"\x1b\[[0-9;]*m", "", run(*FIT, "--l2", "0,1,1e5")[0]).splitlines()
    assert ["training", "validation"] in [line.split() for line in lines]
    assert all(any(objective in line for line in lines) for objective in objectives)
    assert max(map(len, lines)) <= 80


def test_json_is_strict_and_alone_on_standard_output(run):
    out, err = run(*FIT, "--json", "--l2", "0, 1e3", "--model", "m.logit")
    result = json.loads(out, parse_constant=pytest.fail)
    assert result["columns"] == {"id": "ignored", "x": "numeric", "colour": "categorical"}
    assert (result["rows"], result["classes"], result["C"]) == (200, ["no", "yes"], None)
    assert [(point["C"], point["l2"]) for point in result["path"]] == [(0.0005, 1000), (None, 0)]
    assert set(result["scores"]) == {"log_loss", "accuracy", "auc"}
    evaluated = json.loads(run("evaluate", "m.logit", "data.csv", "--json")[0])
    assert evaluated["rows"] == 200
    assert evaluated["scores"]["log_loss"] == pytest.approx(result["train_scores"]["log_loss"])
    assert "200 rows: log loss 0." in run("evaluate", "m.logit", "data.csv")[0]
    assert err == []


def test_warnings_go_to_standard_error(run):
    _, [warning] = run(*FIT, "--C", "1e-5,1e-4")
    assert warning.startswith("Warning: The best penalty")


def test_predictions_are_the_models_in_order(run, frame):
    run(*FIT, "--model", "m.logit")
    out, _ = run("predict", "m.logit", "data.csv", "--keep", "id")
    table = pl.read_csv(out.encode(), schema_overrides={"id": pl.String})
    assert table.columns == ["id", "prediction", "p_no", "p_yes"]
    assert table["id"].equals(frame["id"])
    assert np.array_equal(table[:, 2:].to_numpy(), logitkit.load("m.logit").predict_proba(frame))
    assert run("predict", "m.logit", "data.csv", "--keep", "id", "--output", "p.csv")[0] == ""
    assert Path("p.csv").read_text() == out


def test_a_threshold_is_saved_and_can_be_overruled(run):
    out, _ = run(*FIT, "--model", "m.logit", "--threshold", "recall=0.95")
    threshold = logitkit.load("m.logit").threshold
    assert f"yes is predicted from a probability of {threshold:g} up" in out
    for options, expected in (((), threshold), (("--threshold", "0.8"), 0.8)):
        table = pl.read_csv(run("predict", "m.logit", "data.csv", *options)[0].encode())
        assert (table["prediction"] == "yes").equals(table["p_yes"] >= expected)
        assert f"threshold {expected:g}" in run("evaluate", "m.logit", "data.csv", *options)[0]


def test_explanations_come_as_text_csv_and_json(run, frame):
    frame.rename({"x": "=x\x07"}).write_csv("data.csv")
    run(*FIT, "--model", "m.logit")
    lines = run("explain", "m.logit")[0].splitlines()
    assert [line.split()[-1] for line in lines] == [
        *("yes", "term", r"=x\x07", "colour=red", "colour=blue")
    ]
    chances = logitkit.load("m.logit").predict_proba("data.csv")[:, 1]
    out, _ = run("explain", "m.logit", "data.csv")
    assert f"Row 200: yes has probability {chances[-1]:.4f}" in out
    assert out.replace("\n", "").isprintable()
    parts = pl.read_csv(run("explain", "m.logit", "data.csv", "--output", "-")[0].encode())
    assert "'=x\x07" in parts["term"]
    sums = np.bincount(parts["row"] - 1, parts["contribution"])
    np.testing.assert_allclose(sums, np.log(chances / (1 - chances)))
    listed = json.loads(run("explain", "m.logit", "data.csv", "--json", "--top", "all")[0])
    assert [part["contribution"] for part in listed] == parts["contribution"].to_list()


def test_a_long_path_is_thinned_but_keeps_its_choice(run):
    out, _ = run(*FIT, "--C", ",".join(map(str, np.geomspace(1e-3, 1e3, 40))))
    assert re.search(r"1[12] of 40 penalties", out)
    assert sum(line.endswith("*") for line in out.splitlines()) == 1


def test_parts_folders_and_reading_options_give_the_same_fit(run, frame):
    Path("parts").mkdir()
    for number, part in enumerate(frame.iter_slices(100)):
        part.write_csv(f"parts/{number}.csv", separator="|")
    whole = run(*FIT, "--json")[0]
    for data in (["parts"], ["parts/0.csv", "parts/1.csv", "--separator", "|"]):
        assert run("fit", *data, "--target", "y", "--json")[0] == whole


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit absent.csv --target y --model old", "absent.csv"),
        ("fit data.csv --target colur --model old", "Did you mean 'colour'"),
        ("fit data.csv --target y --l2 1,x --model old", "--l2 takes"),
        ("fit data.csv --target y --model ./data.csv", "overwrite an input"),
        ("fit . --target y --model data.csv", "overwrite an input"),
        ("fit data.csv --target y --validation old --model old", "overwrite an input"),
        ("fit data.csv --target y --model absent/m", "no folder absent"),
        ("fit data.csv --target y --model -", "standard output"),
        ("fit data.csv --target y --model .", "is a folder"),
        ("predict data.csv m.logit --output old", "not a logitkit model"),
        ("predict m.logit data.csv --output m.logit", "overwrite an input"),
        ("predict m.logit data.csv --output link.csv", "overwrite an input"),
        ("predict m.logit data.csv --keep x,x --output old", "two columns named 'x'"),
        ("predict m.logit old --output data.csv", "old"),
        ("evaluate absent.logit data.csv", "absent.logit"),
        ("fit data.csv --target y --report data.csv", "overwrite an input"),
        ("fit data.csv --target y --model old --report ./old", "Two outputs"),
        ("fit data.csv --target y --mistakes --model old", "Add --report"),
        ("fit data.csv --target y --C 1 --validation 0 --mistakes --report old", "held-out"),
        ("fit data.csv --target y --threshold 1.5 --report old", "between 0 and 1"),
        ("predict m.logit data.csv --threshold best --output old", "f1, accuracy"),
        ("explain m.logit --top 0 --output old", "--top"),
        ("explain m.logit --top some", "--top"),
        ("explain m.logit --label maybe --output old", "'no', 'yes'"),
        ("explain m.logit --separator ;", "Give DATA"),
        ("explain m.logit --json --output old", "not both"),
        ("explain m.logit data.csv --output data.csv", "overwrite an input"),
    ],
)
def test_bad_input_gives_one_message_and_changes_no_file(run, arguments, message):
    run(*FIT, "--model", "m.logit", "--C", "1")
    Path("old").write_text("a,b\n1,2\n")
    Path("link.csv").symlink_to("data.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    out, [error] = run(*arguments.split(), status=1)
    assert out == ""
    assert error.startswith("Error: ")
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_users_text_stays_text_in_the_terminal(run, frame):
    names = {"x": "[red]x[/b]:smile:", "colour": "c\x1b[2J\u202e", "y": "[/y]"}
    frame.with_columns(pl.col("y").replace("yes", "[/yes]\x07")).rename(names).write_csv("data.csv")
    out, _ = run("fit", "data.csv", "--target", "[/y]")
    assert out.count("[red]x[/b]:smile:") == 2
    assert r"c\x1b[2J\u202e=red" in out
    assert r"Towards [/yes]\x07" in out
    assert out.replace("\n", "").isprintable()


def test_users_text_is_no_formula_in_csv_and_numbers_stay_numbers(run, frame):
    notes = ["=1+1", "@SUM(A1)", "-2+3", " =x", "-1", "+1.5e3", "a=b", "O'Brien\"; --"]
    frame.with_columns(
        pl.col("y").replace({"yes": "=cmd", "no": "-1"}), pl.Series("=note", notes * 25)
    ).write_csv("data.csv")
    run(*FIT, "--model", "m.logit", "--features", "x")
    out, _ = run("predict", "m.logit", "data.csv", "--keep", "=note")
    header, *rows = csv.reader(io.StringIO(out))
    assert header == ["'=note", "prediction", "p_-1", "p_=cmd"]
    assert [row[0] for row in rows[:8]] == [*("'" + note for note in notes[:4]), *notes[4:]]
    assert {row[1] for row in rows} == {"'=cmd", "-1"}


def test_the_demo_shows_its_command_and_leaves_only_its_report(run):
    out, _ = run("demo")
    assert "$ logitkit fit breast_cancer.csv --target diagnosis" in out
    assert "modelling malignant (212) against benign (357)" in out
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "logitkit-demo.html"]
    assert Path("logitkit-demo.html").absolute().as_uri() in out
    assert "far better than always guessing" in Path("logitkit-demo.html").read_text("utf-8")


def test_an_interrupted_demo_points_to_no_report(run, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr("logitkit.workflow.fitting.fit", interrupt)
    out, _ = run("demo", status=130)
    assert "in a browser" not in out


@pytest.mark.parametrize("option", ["--report", "--validation", "--scratch"])
def test_a_path_that_the_system_refuses_gives_one_message(run, option):
    Path("m.logit").touch()
    _, [message] = run(*FIT, "--model", "m.logit", option, "x" * 300, status=1)
    assert message.startswith("Error: ")


def test_compiling_is_announced_once(capsys):
    import numba

    with progress_bar("Working"):
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("Compiling") == 1


def test_a_terminal_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar("Reading") as progress:
        progress("Halfway", 0.5)
    out, err = capsys.readouterr()
    assert ("Halfway" in err, out) == (True, "")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "polars", "numba", "rich"}),
        (["fit", "-", "--target", "y"], {*HEAVY, "matplotlib"}),
        (["fit", "-", "--target", "y", "--report", "report.html"], HEAVY),
        (["predict", "m.logit", "-"], {*HEAVY, "matplotlib", "logitkit.solvers"}),
    ],
)
def test_the_process_imports_only_what_it_needs(arguments, unwanted):
    logitkit.fit("data.csv", "y", C=1).save("m.logit")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    process = subprocess.run(
        [*COMMAND, *arguments],
        input=Path("data.csv").read_text(),
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_a_reader_that_stops_early_causes_no_traceback(run, frame):
    run(*FIT, "--model", "m.logit", "--C", "1")
    pl.concat([frame] * 600).write_csv("data.csv")
    command, pipe = [*COMMAND, "predict", "m.logit", "data.csv"], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe) as process:
        assert process.stdout.readline() == b"prediction,p_no,p_yes\n"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_a_report_that_fails_keeps_the_new_model_and_says_so(run, monkeypatch):
    def fill_the_disk(source, draft):
        raise OSError(28, "No space left on device")

    Path("r.html").write_text("old")
    monkeypatch.setattr("shutil.copymode", fill_the_disk)  # Only an existing file has a mode.
    _, err = run(*FIT, "--model", "m.logit", "--report", "r.html", status=1)
    assert err == [
        "Error: Cannot write r.html: No space left on device. The model was saved as m.logit."
    ]
    assert Path("r.html").read_text() == "old"
    assert logitkit.load("m.logit").summary["rows"] == 200


@pytest.mark.parametrize(("option", "value"), [("--l2", "1e308"), ("--C", "1e-305")])
def test_a_penalty_that_would_overflow_is_refused_by_name(run, option, value):
    _, (message,) = run(*FIT, option, value, status=1)
    assert message.startswith(f"Error: {option} ")
