"""The table that `logitkit demo` fits."""

from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian: cell nuclei\n"
    "measured in images of breast masses. The table ships with scikit-learn."
)


def write_breast_cancer(path: Path) -> None:
    cancer = load_breast_cancer()
    measurements = pl.DataFrame(cancer.data, schema=cancer.feature_names.tolist())
    measurements.with_columns(diagnosis=cancer.target_names[cancer.target]).write_csv(path)
