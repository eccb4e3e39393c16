"""The public data sets, prepared as a practised scikit-learn user would prepare them."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.folders import data_file


def amazon_counts():
    frame = pd.read_csv(data_file("amazon_baby/train_counts.csv.gz"))
    labels = frame.pop("sentiment")
    return sparse.csr_matrix(frame.to_numpy(np.float64)), labels


def a9a():
    return load_svmlight_file(data_file("tabular/a9a.gz"))


def mnist():
    table = pd.read_csv(data_file("tabular/mnist_5k.csv.gz"), header=None).to_numpy()
    return table[:, :-1] / 255, table[:, -1]


def table(
    name: str, target: str | int, ignore: tuple[str, ...] = (), scale: bool = True, **reading
):
    """Numbers standardised and categories one-hot; scikit-learn chooses dense or sparse."""
    frame = pd.read_csv(data_file(name), **reading).drop(columns=list(ignore))
    labels = frame.pop(target)
    prepare = make_column_transformer(
        (
            StandardScaler() if scale else "passthrough",
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(),
    )
    return prepare.fit_transform(frame.rename(columns=str)), labels


def text(name: str, **options):
    frame = pd.read_csv(data_file(name))
    return TfidfVectorizer(**options).fit_transform(frame["text"]), frame["label"]
