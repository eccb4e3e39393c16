"""The example scripts, and the findings that the docs state."""

import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def on_texts(run):
    random = np.random.default_rng(0)
    labels = random.choice(["up", "down"], 100).tolist()
    hints = {"up": ["good", "good", "good!", "bad"], "down": ["bad", "bad,", "bad", "good"]}
    texts = [f"the the {random.choice(hints[label])} w{row}" for row, label in enumerate(labels)]
    texts[3], labels[4] = None, None
    pl.DataFrame({"review": texts, "sentiment": labels}).write_csv("reviews.csv")
    return lambda *options: run("penalty_study.py", "reviews.csv", "--l2", 0, 4, *options)


def table(output, title):
    """The rows under a title, by their first cell."""
    (block,) = (block for block in output.split("\n\n") if block.startswith(title))
    rows = [line.split() for line in block.splitlines()[2:]]
    return {name: [float(cell) for cell in cells] for name, *cells in rows}


def test_the_penalty_study(run, shared_data):
    folder = shared_data / "amazon_baby"
    expected = json.loads((folder / "expected.json").read_text())
    output = run("penalty_study.py", folder, "--all-words")
    assert f"Most positive: {', '.join(expected['most_positive'])}\n" in output
    assert f"Most negative: {', '.join(expected['most_negative'])}\n" in output
    last = [values["500"] for values in expected["log_likelihood"].values()]
    assert table(output, "Penalised log likelihood\n")["500"] == pytest.approx(last, abs=1e-6)

    slopes = np.array(list(table(output, "Coefficients").values()))[1:]
    assert (np.diff(np.linalg.norm(slopes, axis=0)) < 0).all()
    training, validation = np.transpose(list(table(output, "Accuracy").values()))
    assert (training.argmax(), validation.argmax(), validation.argmin()) == (0, 2, 5)
    rows = table(output, "Penalised log likelihood after").values()
    _, optima, short, accuracies = np.transpose(list(rows))
    known = [18877.0083, 19070.1390, 19320.3288, 21326.5232, 25532.3384, 29271.1767]
    assert -optima == pytest.approx(known, abs=1e-4)
    assert accuracies == pytest.approx([0.787135, 0.788162, 0.787788, 0.784334, 0.77145, 0.667818])
    assert short == pytest.approx(np.negative(last) - known, abs=1e-4)
    assert len(list(Path().glob("penalty_*.png"))) == 2


def test_the_most_frequent_words_of_any_file(on_texts):
    output = on_texts("--top-words", 3, "--positive", "down")
    assert list(table(output, "Coefficients")) == ["(intercept)", "bad", "good", "the"]
    assert "Most negative: good" in output


def test_the_default_step_shrinks_for_long_texts(run):
    texts = ["the " * 500 + word for word in ["good", "bad", "bad"] * 20]
    pl.DataFrame({"review": texts, "sentiment": [1, -1, -1] * 20}).write_csv("long.csv")
    output = run("penalty_study.py", "long.csv", "--l2", 1)
    progress = np.ravel(list(table(output, "Penalised log likelihood\n").values()))
    assert (np.diff(progress) > 0).all()


def test_given_words_and_rows(on_texts):
    Path("words.txt").write_text("good\nbad\n")
    Path("train.json").write_text(json.dumps(list(range(60))))
    Path("held.txt").write_text("70\n71\n99\n")
    output = on_texts(
        "--vocabulary", "words.txt", "--train-rows", "train.json", "--validation-rows", "held.txt"
    )
    assert output.startswith("59 training rows, 3 for validation, 2 words")
    assert "Most positive: good\nMost negative: bad" in output


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("[1, 100]", [], "'100', which is not a row number from 0 to 99"),
        ("[-1]", [], "'-1', which is not a row number"),
        ("[1, 2]", ["--validation-rows", "rows.json"], "Row 1 is listed both"),
        ("[1]", [], "both classes"),
        ("[1]", ["--text", "body"], "body"),
    ],
)
def test_bad_input_ends_in_one_message(on_texts, rows, options, message):
    Path("rows.json").write_text(rows)
    with pytest.raises(SystemExit, match=message):
        on_texts("--train-rows", "rows.json", *options)


def test_the_step_size_study(run):
    output = run("step_size_study.py")
    assert float(re.search(r"score ([\d.]+)", output)[1]) > 0.9
    assert output.count("alpha 0.1: converged") == 2
    assert "alpha 10: not converged" in output
    assert "Lower alpha" in output
    epochs = [int(count) for count in re.findall(r"of it after (\d+) epochs", output)]
    assert np.divide(epochs[1:], epochs[:-1]) == pytest.approx([2, 2, 2.5], rel=0.1)
    assert len(list(Path().glob("descent_*.png"))) == 3
