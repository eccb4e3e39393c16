"""Check an estimator's arrays by scikit-learn's rules, and turn them into the engine's types."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import LabelEncoder
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from logitkit.arrays import Array, Floats, Integers
from logitkit.data.dataset import MemoryDataset, score_width
from logitkit.data.matrix import Matrix
from logitkit.data.weights import weigh_classes
from logitkit.errors import InputError


def as_matrix(estimator: Any, X: Any, reset: bool) -> Matrix:
    """Also records the column count and names if `reset`, and otherwise checks them."""
    # scikit-learn's checks take longer than a prediction does, so plain input goes around them.
    plain = (
        type(X) in (np.ndarray, sparse.csr_matrix, sparse.csr_array)
        and X.ndim == 2
        and X.dtype.kind == "f"
        and 0 not in X.shape
        and not hasattr(estimator, "feature_names_in_")
    )
    if plain and reset:
        estimator.n_features_in_ = X.shape[1]
    elif not plain or X.shape[1] != getattr(estimator, "n_features_in_", X.shape[1]):
        X = validate_data(
            estimator, X, reset=reset, accept_sparse=["csr", "csc"], ensure_all_finite=False
        )
    return Matrix.of(X)


def as_dataset(
    matrix: Matrix, y: Any, sample_weight: Any, offset: Any, class_weight: Any
) -> tuple[MemoryDataset, Array]:
    """The dataset, and the classes in the order of its codes."""
    classes, labels = encode_labels(y, matrix.row_count)
    weights = row_weights(sample_weight, matrix.row_count)
    if class_weight is not None:
        weights = weigh_classes(labels, len(classes), weights, class_weights(class_weight, classes))
    offsets = as_offsets(offset, matrix.row_count, score_width(len(classes)))
    dataset = MemoryDataset(matrix, labels, len(classes), weights, offsets)
    check_classes(classes[dataset.class_totals > 0], weighted=weights is not None)
    return dataset, classes


def check_classes(present: Array, weighted: bool) -> None:
    if len(present) < 2:
        where = " among the rows whose weight is above zero" if weighted else ""
        raise InputError(
            f"y has only one class{where}: {present.tolist()}. At least 2 classes are needed."
        )


def encode_labels(y: Any, row_count: int) -> tuple[Array, Integers]:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if type(y) is not np.ndarray or y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if len(y) != row_count:
        raise InputError(f"X and y have inconsistent numbers of samples: {row_count} and {len(y)}.")
    if y.dtype.kind in "biuf":
        # Sorting the labels can take longer than the fit, and the usual ones need no sort.
        lowest, highest = y.min(), y.max()
        if not np.isfinite([lowest, highest]).all():
            raise InputError("y contains NaN or infinity. Drop the rows that have no label.")
        is_highest = y == highest
        is_pair = y.dtype.kind != "f" and int(highest) - int(lowest) == 1
        if is_pair or (
            lowest % 1 == highest % 1 == 0
            and lowest < highest
            and (is_highest | (y == lowest)).all()
        ):
            return np.array([lowest, highest]), is_highest.astype(np.int32)
        if y.dtype.kind == "i" and lowest >= 0 and highest < 1000:
            present = np.bincount(y) > 0
            codes = np.cumsum(present, dtype=np.int32) - 1
            return np.flatnonzero(present).astype(y.dtype), codes[y]
    elif y.dtype == object and any(label is None or label != label for label in set(y)):
        raise InputError("y contains NaN or None. Drop the rows that have no label.")
    check_classification_targets(y)
    encoder = LabelEncoder()
    labels = encoder.fit_transform(y)
    return encoder.classes_, labels


def as_offsets(offset: Any, row_count: int, width: int) -> Floats | None:
    if offset is None:
        return None
    offsets = np.asarray(offset, np.float64)
    if width == 1 and offsets.ndim < 2 and offsets.size in (1, row_count):
        offsets = np.broadcast_to(offsets.reshape(-1, 1), (row_count, 1))
    if offsets.shape != (row_count, width):
        wanted = "one number per row" if width == 1 else "one number per row and class"
        raise InputError(f"offset has shape {offsets.shape}. It needs {wanted}.")
    if not np.isfinite(offsets).all():
        raise InputError("offset contains NaN or infinity.")
    return offsets


def row_weights(sample_weight: Any, row_count: int, is_part: bool = False) -> Floats | None:
    """In a part of the rows, every weight may be zero."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(row_count, weights)
    if weights.shape != (row_count,):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {row_count} rows.")
    if weights.any() or not is_part:
        _refuse_bad_weights(weights, "sample_weight")
    return weights


def class_weights(class_weight: Any, classes: Array) -> Any:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return class_weight
    if not isinstance(class_weight, dict):
        raise InputError(f"class_weight must be 'balanced', a dict or None, not {class_weight!r}.")
    known = classes.tolist()
    strangers = [label for label in class_weight if label not in known]
    # A fold may lack a class, so a stranger is only suspect when some class has no weight.
    if strangers and any(label not in class_weight for label in known):
        raise InputError(f"class_weight names {strangers}, but the classes are {known}.")
    weights = np.array([class_weight.get(label, 1.0) for label in known], np.float64)
    _refuse_bad_weights(weights, "class_weight")
    return weights


def _refuse_bad_weights(weights: Floats, name: str) -> None:
    if not np.isfinite(weights).all():
        raise InputError(f"{name} contains NaN or infinity.")
    if weights.min() < 0:
        raise InputError(f"{name} has a negative weight at position {weights.argmin()}.")
    if not weights.any():
        raise InputError(f"Every weight in {name} is zero. At least one must be above zero.")
