"""Check a course's arrays, and turn them into the engine's types."""

from typing import Any

import numpy as np
from scipy import sparse

from logitkit.arrays import Floats, Integers
from logitkit.data.finite import describe_non_finite
from logitkit.data.matrix import Matrix
from logitkit.errors import InputError


def as_numbers(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers: {error}.") from None


def as_matrix(X: Any, name: str) -> Matrix:
    X = X if sparse.issparse(X) else as_numbers(X, name)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"{name} must have rows and columns, but its shape is {X.shape}.")
    matrix = Matrix.of(X)
    # One product is quicker than a look at every cell, and any NaN or infinity spoils it.
    if not np.isfinite(matrix.scores(np.zeros((1, X.shape[1])), np.zeros(1))).all():
        found = describe_non_finite(matrix, range(matrix.row_count))
        assert found is not None
        raise InputError(found[0])
    return matrix


def as_vector(values: Any, length: int, name: str, per: str) -> Floats:
    vector = as_numbers(values, name)
    if vector.shape not in ((length,), (length, 1)):
        raise InputError(
            f"{name} has shape {vector.shape}. It needs {length} numbers, one for each {per}."
        )
    if not np.isfinite(vector).all():
        raise InputError(f"{name} contains NaN or infinity.")
    return vector.reshape(length)


def as_codes(labels: Any, row_count: int, name: str) -> Integers:
    """1 for the positive rows, and 0 for the others."""
    vector = as_vector(labels, row_count, name, "row")
    positive = vector == 1
    others = vector[~positive]
    if not ((others == 0).all() or (others == -1).all()):
        found = ", ".join(f"{label:g}" for label in np.unique(vector)[:5])
        raise InputError(
            f"{name} must be +1 and -1, or 1 and 0, but it has {found}. "
            "LogisticRegression takes any labels."
        )
    codes: Integers = positive.astype(np.int32)
    return codes
