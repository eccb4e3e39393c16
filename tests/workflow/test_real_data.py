import polars as pl
import pytest

import logitkit


def test_the_amazon_path_has_the_known_objectives_and_accuracies(shared_data):
    """The expected values come from scikit-learn's Newton solver at a tolerance of 1e-12."""
    model = logitkit.fit(
        shared_data / "amazon_baby/train_counts.csv.gz",
        "sentiment",
        standardize=False,
        l2=[0, 4, 10, 1e2, 1e3, 1e5],
        validation=shared_data / "amazon_baby/validation_counts.csv.gz",
    )
    path = model.summary["path"][::-1]
    assert [point["l2"] for point in path] == [0, 4, 10, 1e2, 1e3, 1e5]
    assert [point["objective"] for point in path] == pytest.approx(
        [18877.0083, 19070.1390, 19320.3288, 21326.5232, 25532.3384, 29271.1767], abs=1e-4
    )
    assert [point["validation"]["accuracy"] for point in path] == pytest.approx(
        [0.787135, 0.788162, 0.787788, 0.784334, 0.771450, 0.667818], abs=1e-6
    )


@pytest.mark.parametrize(
    ("file", "separator", "target", "tuned_pipeline"),
    [
        ("text/imdb.csv.gz", ",", "label", 0.2226),
        ("tabular/bank-additional-full.csv.gz", ";", "y", 0.2673),
    ],
)
def test_defaults_match_a_tuned_pipeline(shared_data, file, separator, target, tuned_pipeline):
    frame = pl.read_csv(shared_data / file, separator=separator, infer_schema=False)
    held_out = pl.int_range(pl.len()) % 5 == 0
    model = logitkit.fit(frame.filter(~held_out), target)
    assert model.evaluate(frame.filter(held_out))["scores"]["log_loss"] < tuned_pipeline * 1.01
