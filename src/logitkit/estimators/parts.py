"""Check one part of the rows for `partial_fit`, where some classes may be absent."""

from typing import Any

import numpy as np

from logitkit.arrays import Array
from logitkit.data.dataset import MemoryDataset, score_width
from logitkit.data.matrix import Matrix
from logitkit.data.weights import weigh_classes
from logitkit.errors import InputError
from logitkit.estimators.inputs import as_offsets, class_weights, encode_labels, row_weights


def known_classes(given: Any, earlier: Array | None) -> Array:
    if given is None:
        if earlier is None:
            raise InputError("classes must be passed on the first call to partial_fit.")
        return earlier
    classes: Array = np.unique(given)
    if earlier is not None and not np.array_equal(classes, earlier):
        raise InputError(f"classes is {classes.tolist()}, but was {earlier.tolist()} before.")
    if len(classes) < 2:
        raise InputError(f"classes has only {classes.tolist()}. At least 2 classes are needed.")
    return classes


def as_part(
    matrix: Matrix, y: Any, classes: Array, sample_weight: Any, offset: Any, class_weight: Any
) -> MemoryDataset:
    present, own_codes = encode_labels(y, matrix.row_count)
    codes = {label: code for code, label in enumerate(classes.tolist())}
    if strangers := [label for label in present.tolist() if label not in codes]:
        raise InputError(f"y has the labels {strangers}, but the classes are {list(codes)}.")
    labels = np.array([codes[label] for label in present.tolist()], np.int32)[own_codes]
    weights = row_weights(sample_weight, matrix.row_count)
    if class_weight == "balanced":
        raise InputError(
            "class_weight='balanced' needs all rows, and partial_fit sees only a part. "
            "Give a dict of weights instead."
        )
    if class_weight is not None:
        weights = weigh_classes(labels, len(classes), weights, class_weights(class_weight, classes))
        if weights is not None and not weights.any():
            raise InputError("class_weight gives every row of this part the weight zero.")
    offsets = as_offsets(offset, matrix.row_count, score_width(len(classes)))
    return MemoryDataset(matrix, labels, len(classes), weights, offsets)
