"""Files saved from made-up data by earlier releases. Add one per version; never regenerate them."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import logitkit
from logitkit.workflow import model_file

FILES = sorted(Path(__file__).with_name("saved").glob("*.logit"))


def test_every_version_has_a_file():
    versions = {int.from_bytes(file.read_bytes()[12:16], "little") for file in FILES}
    assert versions == set(range(1, model_file.VERSION + 1))


@pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_an_old_file_still_gives_its_predictions(file):
    expected = pl.read_csv(file.with_suffix(".csv"), schema_overrides={"prediction": pl.String})
    predicted = logitkit.load(file).predict_table(file.with_suffix(".data"))
    assert_frame_equal(predicted, expected, rel_tol=1e-12, abs_tol=1e-14)
