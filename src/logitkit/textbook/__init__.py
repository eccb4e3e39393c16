"""Logistic regression under the names that courses use, on the same loss and solvers."""

from logitkit.text.settings import read_vocabulary
from logitkit.textbook.ascent import (
    compare_penalties,
    compute_log_likelihood_with_L2,
    feature_derivative_with_L2,
    logistic_regression_with_L2,
    predict_probability,
)
from logitkit.textbook.classifier import DescentClassifier
from logitkit.textbook.preparing import (
    get_numpy_data,
    read_labelled_texts,
    read_row_numbers,
    remove_punctuation,
)

__all__ = [
    "DescentClassifier",
    "compare_penalties",
    "compute_log_likelihood_with_L2",
    "feature_derivative_with_L2",
    "get_numpy_data",
    "logistic_regression_with_L2",
    "predict_probability",
    "read_labelled_texts",
    "read_row_numbers",
    "read_vocabulary",
    "remove_punctuation",
]
