"""`predict` and `evaluate` on a file of many chunks."""

import warnings

import numpy as np
import polars as pl
import pytest

import logitkit
from logitkit.cli.main import main
from logitkit.workflow import evaluating
from logitkit.workflow import model as models


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(models, "_CHUNK_BYTES", 20_000)
    monkeypatch.setattr(evaluating, "MOST_ASSESSED", 2500)


def with_warnings(method, data):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return method(data), sorted(str(each.message) for each in caught)


def trained(shop, path, classes):
    """A model that has not seen every town, and a larger file with gaps."""
    rows = shop.filter(pl.col("mood").is_in(classes) | pl.col("mood").is_null())
    rows = rows.select("row", "price", "town", "weight", "mood")
    pl.concat([rows, rows]).write_csv(path)
    known = rows.drop_nulls().filter(pl.col("town") != "town2", pl.col("weight") > 0)
    return logitkit.fit(known, "mood", ignore="row", weight="weight", C=1, validation=0)


@pytest.mark.parametrize(
    ("classes", "error"), [(["bad", "good"], 1e-4), (["bad", "fair", "good"], 0.01)]
)
def test_chunks_give_the_scores_and_the_notes_of_the_whole(shop, tmp_path, request, classes, error):
    model = trained(shop, path := tmp_path / "data.csv", classes)
    chances, notes = with_warnings(model.predict_proba, path)
    whole, cautions = with_warnings(model.evaluate, path)
    assert (len(notes), len(cautions)) == (2, 4)

    request.getfixturevalue("small_chunks")
    assert len(with_warnings(lambda data: list(model.predict_chunks(data)), path)[0]) > 2
    chunked, chunked_notes = with_warnings(model.predict_proba, path)
    np.testing.assert_array_equal(chunked, chances)
    assert [note[:70] for note in chunked_notes] == [note[:70] for note in notes]
    parts, chunked_cautions = with_warnings(model.evaluate, path)
    assert chunked_cautions[2:] == cautions[2:]
    assert (parts["rows"], parts["classes"]) == (whole["rows"], whole["classes"])
    for name, score in whole["scores"].items():
        ranks = name.endswith(("auc", "precision"))
        assert parts["scores"][name] == pytest.approx(score, abs=5 * error if ranks else 1e-12)
    assert parts["scores"] != whole["scores"]


def test_a_late_fault_leaves_the_output_file_as_it_was(shop, tmp_path, small_chunks, capsys):
    path, saved, output = (tmp_path / name for name in ("data.csv", "m.logit", "out.csv"))
    trained(shop, path, ["bad", "good"]).save(saved)
    command = ["predict", str(saved), str(path), "--keep=row", f"--output={output}"]
    with pytest.raises(SystemExit, match="0"):
        main(command)
    assert pl.read_csv(output)["row"].equals(pl.read_csv(path)["row"])

    before = output.read_bytes()
    path.write_text(path.read_text() + "1,cheap,town1,1,bad\n")
    with pytest.raises(SystemExit, match="1"):
        main(command)
    assert f"'cheap' in row {before.count(10) + 1} " in capsys.readouterr().err
    assert output.read_bytes() == before
