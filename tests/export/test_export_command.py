import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import logitkit
from logitkit.cli.main import main


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch, made_up):
    monkeypatch.chdir(tmp_path)
    model = made_up({"x": [0.5, 1.5, 4.0, 2.0], "c": ["a", "b", "b", "a"]})
    model.save("m.logit")
    return model


@pytest.fixture
def run(capsysbinary):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["export", "m.logit", *arguments])
        out, err = capsysbinary.readouterr()
        assert stop.value.code == status, err
        return err.decode() if status else out

    return run


def test_sql_goes_to_standard_output(run, model):
    query = run("--to", "sql", "--table", "people", "--keep", "id").decode()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE people AS SELECT 7 AS id, 1.0 AS x, 'B' AS c")
        [row] = database.execute(query)
    assert row == pytest.approx((7, *model.predict_table({"x": 1.0, "c": "b"}).row(0)))
    assert query == logitkit.to_sql(model, "people", ["id"])


def test_onnx_is_a_valid_file_that_names_its_classes(run, model):
    assert run("--to", "onnx", "--output", "m.onnx") == b""
    assert Path("m.onnx").read_bytes() == run("--to", "onnx") == logitkit.to_onnx(model)
    onnx.checker.check_model("m.onnx", full_check=True)
    session = onnxruntime.InferenceSession("m.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["no", "yes"]
    [shares] = session.run(["probabilities"], {"x": np.array([1.0]), "c": np.array(["b"])})
    assert shares == pytest.approx(model.predict_proba({"x": 1.0, "c": "b"}))


@pytest.mark.parametrize("target", ["sql", "onnx"])
def test_text_and_dates_are_refused_by_name_and_the_output_is_kept(run, made_up, target):
    columns = {"note": ["good day", "bad day"] * 2, "joined": ["2024-01-05", "2024-03-09"] * 2}
    made_up(columns, text="note").save("m.logit")
    Path("old").write_text("earlier")
    message = run("--to", target, "--output", "old", status=1)
    assert "text in 'note' and dates in 'joined'" in message
    assert Path("old").read_text() == "earlier"


def test_libsvm_features_are_refused():
    Path("rows.svm").write_text("1 1:2 3:1\n0 2:1\n1 1:1 2:1\n0 1:1 3:2\n")
    model = logitkit.fit("rows.svm", "label", C=1, validation=0)
    with pytest.raises(logitkit.InputError, match="LIBSVM column 'features'"):
        logitkit.to_onnx(model)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--to", "pmml"], "sql or onnx"),
        (["--to", "onnx", "--table", "t"], "are for --to sql"),
        (["--to", "onnx", "--keep", "id"], "are for --to sql"),
        (["--to", "sql", "--table", ""], "--table needs a name"),
        (["--to", "sql", "--output", "m.logit"], "overwrite an input"),
    ],
)
def test_bad_options(run, arguments, expected):
    assert expected in run(*arguments, status=1)


def test_a_terminal_gets_neither_binary_nor_control_characters(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("--to", "sql").startswith(b"SELECT")
    assert "--output" in run("--to", "onnx", status=1)
    assert "--output" in run("--to", "sql", "--keep", "\x1b[2J", status=1)


def test_without_the_onnx_package(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install onnx" in run("--to", "onnx", status=1)
    assert run("--to", "sql").startswith(b"SELECT")
