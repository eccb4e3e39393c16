import warnings
from functools import cache

import pytest

import logitkit
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table


@cache
def fitted(path, target):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", logitkit.LogitkitWarning)
        model = logitkit.fit(path, target, C=1, validation=0)
    return model, read_table(path, ReadOptions()).frame


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("tabular/adult-train.csv.gz", "column15"),
        ("messy/Telco-Customer-Churn.csv", "Churn"),
        ("messy/diagnosis.data", "column7"),
    ],
)
def test_a_file_imported_as_text(engine, agree, shared_data, name, target):
    model, cells = fitted(shared_data / name, target)
    cells = cells.head(2000)
    agree(engine(model, cells), model, cells)
