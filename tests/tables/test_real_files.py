from collections import Counter

import numpy as np
import pandas as pd
import pytest

from logitkit.errors import InputError
from logitkit.tables.fitting import fit_encoder
from logitkit.tables.labels import fit_labels
from logitkit.tables.leaks import find_giveaways
from logitkit.tables.reading import read_table

UNNAMED = {"header": None}
# The target, how pandas must be told to read the file, and the numeric, categorical and ignored
# columns that it has.
FILES = {
    "messy/Telco-Customer-Churn.csv": ("Churn", {"na_values": [" "]}, (4, 15, 1)),
    "messy/horse-colic.csv": ("column24", UNNAMED | {"na_values": ["?"]}, (27, 0, 0)),
    "messy/diagnosis.data": (
        "column7",
        UNNAMED | {"encoding": "utf-16", "sep": "\t", "decimal": ","},
        (7, 0, 0),
    ),
    "reference/Default.csv": ("default", {}, (2, 1, 0)),
    "reference/SAheart.csv": ("chd", {}, (8, 1, 1)),
    "reference/glmnet_BinomialExample.csv": ("y", {}, (30, 0, 0)),
    "reference/sex2.csv": ("case", {}, (6, 0, 0)),
    "reference/ucla_binary.csv": ("admit", {}, (3, 0, 0)),
    "tabular/adult-train.csv.gz": ("column15", UNNAMED, (6, 8, 0)),
    "tabular/bank-additional-full.csv.gz": ("y", {"sep": ";"}, (10, 10, 0)),
    "tabular/leukemia_golub.csv.gz": ("label", {}, (7129, 0, 0)),
    "tabular/mnist_5k.csv.gz": ("column785", UNNAMED, (663, 0, 121)),
    "tabular/mushrooms.csv": ("type", {}, (0, 21, 1)),
    "tabular/spambase_esl.csv": ("spam", {}, (58, 0, 0)),
    "amazon_baby/validation_counts.csv.gz": ("sentiment", {}, (193, 0, 0)),
}


def prepare(source, target):
    table = read_table(source, expected=[target])
    return (*fit_labels(table, target), *fit_encoder(table, reserved=[target]))


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_the_design_of_its_pandas_reading(shared_data, name):
    target, options, counts = FILES[name]
    frame = pd.read_csv(shared_data / name, **options)
    if "header" in options:
        frame.columns = [f"column{at + 1}" for at in frame.columns]
    labels, codes, encoder, design = prepare(shared_data / name, target)
    judged_labels, judged_codes, judged_encoder, judged = prepare(frame, target)
    kinds = Counter(column.kind for column in encoder.columns)
    assert (kinds["numeric"], kinds["categorical"], kinds["ignored"]) == counts
    assert (labels, encoder.terms) == (judged_labels, judged_encoder.terms)
    assert (codes == judged_codes).all()
    if design.dense is not None:
        numbers = frame[[column.name for column in encoder.numbers]].to_numpy(float)
        known = ~np.isnan(numbers)
        np.testing.assert_allclose(design.dense[known], numbers[known])
    if design.sparse is not None:
        assert abs(design.sparse - judged.sparse).max() == 0
    assert find_giveaways(encoder, design, codes) == []


def test_the_workbook_equals_its_csv(shared_data):
    *_, book = prepare(shared_data / "messy/Default.xlsx", "default")
    *_, text = prepare(shared_data / "reference/Default.csv", "default")
    np.testing.assert_allclose(book.dense, text.dense)
    assert (book.sparse != text.sparse).nnz == 0


def test_the_mistyped_forest_fire_cell_is_named(shared_data):
    with pytest.raises(InputError, match=r"'DC' has '14\.6 9' in row 168"):
        prepare(shared_data / "messy/Algerian_forest_fires_dataset_UPDATE.csv", "Classes")


@pytest.mark.parametrize(
    ("train", "test", "target"),
    [("adult-train.csv.gz", "adult-test.csv.gz", "column15"), ("a9a.gz", "a9a.t.gz", "label")],
)
def test_the_adult_test_file_is_read_with_the_training_encoders(shared_data, train, test, target):
    labels, _, encoder, _ = prepare(shared_data / "tabular" / train, target)
    table = read_table(shared_data / "tabular" / test, expected=encoder.inputs)
    assert np.bincount(labels.transform(table)).tolist() == [12_435, 3_846]
    design = encoder.transform(table)
    assert (design.row_count, design.notes) == (16_281, ())


@pytest.mark.parametrize("name", ["amazon_baby_sample.csv.gz", "banking77_test.csv.gz"])
def test_real_text_is_read_as_pandas_reads_it(shared_data, name):
    table = read_table(shared_data / "text" / name)
    assert (
        table.frame["text"].fill_null("").to_list()
        == pd.read_csv(shared_data / "text" / name, na_filter=False)["text"].tolist()
    )
    assert fit_encoder(table, reserved=["label"])[0].columns[0].kind == "text"
