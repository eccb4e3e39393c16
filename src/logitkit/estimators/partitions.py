"""Dask arrays and data frames as an estimator's training rows, which never come to this process."""

from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from logitkit.arrays import Array, Floats
from logitkit.data.collections import current_client, delayed_parts, is_dask
from logitkit.data.dataset import MemoryDataset, score_width
from logitkit.data.disk import Scratch
from logitkit.data.matrix import Matrix
from logitkit.data.partitioned import Facts, Part, PartitionedDataset
from logitkit.errors import InputError
from logitkit.estimators.dask_inputs import align_rows, as_rows
from logitkit.estimators.inputs import (
    as_offsets,
    check_classes,
    class_weights,
    encode_labels,
    row_weights,
)


def as_partitioned(
    estimator: Any, X: Any, y: Any, sample_weight: Any, offset: Any, class_weight: Any
) -> tuple[PartitionedDataset, Array, Floats | None]:
    """The dataset, its classes, and the factor that `class_weight` gave each class."""
    from dask import delayed

    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    X = as_rows(estimator, X, reset=True)
    given = {"y": y, "sample_weight": sample_weight, "offset": offset}
    X, beside = align_rows(X, given)
    count = X.numblocks[0]
    columns = [
        each.to_delayed().ravel() if is_dask(each) else [each] * count for each in (X, *beside)
    ]
    chunks = [
        delayed(tuple)([number, *row]) for number, row in enumerate(zip(*columns, strict=True))
    ]
    source = delayed_parts(chunks, current_client(), Scratch())
    seen = source.reduce(_classes_in, add)
    if not seen:
        raise InputError("X has no rows.")
    classes: Array = np.unique(np.concatenate(seen))
    check_classes(classes, weighted=False)
    factors = None if class_weight is None else class_weights(class_weight, classes)
    is_balanced = isinstance(factors, str)
    parts, facts = source.keep(partial(_as_part, classes, None if is_balanced else factors), add)
    if facts.centre is None:
        raise InputError("Every row's weight is zero. At least one must be above zero.")
    check_classes(classes[facts.class_totals > 0], weighted=True)
    dataset = PartitionedDataset(parts, facts)
    if is_balanced:
        dataset, totals = dataset.balanced(), dataset.class_totals
        factors = dataset.class_totals / np.where(totals, totals, 1)
    return dataset, classes, factors


def _classes_in(chunk: tuple[Any, ...]) -> list[Array]:
    _, X, y, *_ = chunk
    return [encode_labels(y, X.shape[0])[0]] if X.shape[0] else []


def _as_part(classes: Array, factors: Floats | None, chunk: tuple[Any, ...]) -> tuple[Part, Facts]:
    number, X, y, sample_weight, offset = chunk
    block, count, name = None, X.shape[0], f"partition {number}"
    if count:
        try:
            X = check_array(X, accept_sparse=["csr", "csc"], ensure_all_finite=False)
            present, codes = encode_labels(y, count)
            weights = row_weights(sample_weight, count, is_part=True)
            offsets = as_offsets(offset, count, score_width(len(classes)))
        except ValueError as error:
            raise InputError(f"In {name}: {error}") from None
        labels = np.searchsorted(classes, present)[codes]
        if factors is not None:
            weights = factors[labels] * (1.0 if weights is None else weights)
        rows = None if weights is None or weights.all() else np.flatnonzero(weights)
        if rows is None or len(rows):
            matrix = Matrix.of(X)
            whole = MemoryDataset(matrix, labels, len(classes), weights, offsets, rows)
            block = replace(whole.block, name=name)
    return Part(block, number), Facts.of(block, len(classes))
