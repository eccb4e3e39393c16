"""Dask arrays and data frames as an estimator's input. Their rows never come to this process."""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial, wraps
from operator import add
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from logitkit.arrays import Array, Floats
from logitkit.data.collections import current_client, delayed_parts, is_dask
from logitkit.data.dataset import MemoryDataset, score_width
from logitkit.data.disk import Scratch
from logitkit.data.matrix import Matrix
from logitkit.data.partitioned import Facts, Part, PartitionedDataset
from logitkit.errors import InputError
from logitkit.estimators.inputs import (
    as_offsets,
    check_classes,
    class_weights,
    encode_labels,
    row_weights,
)

Method = TypeVar("Method", bound=Callable[..., Any])


def as_partitioned(
    estimator: Any, X: Any, y: Any, sample_weight: Any, offset: Any, class_weight: Any
) -> tuple[PartitionedDataset, Array, Floats | None]:
    """The dataset, its classes, and the factor that `class_weight` gave each class."""
    from dask import delayed

    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    X = _as_rows(estimator, X, reset=True)
    given = {"y": y, "sample_weight": sample_weight, "offset": offset}
    X, beside = _aligned(X, given)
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


def blockwise(method: Method) -> Method:
    """Let a method of (X, offset) answer a Dask collection with a lazy Dask array."""

    @wraps(method)
    def either(estimator: Any, X: Any, offset: Any = None) -> Any:
        if not is_dask(X):
            return method(estimator, X, offset)
        import dask.array

        check_is_fitted(estimator)
        X, (offset,) = _aligned(_as_rows(estimator, X, reset=False), {"offset": offset})
        # The names have been checked, and the blocks have none.
        plain = copy(estimator)
        vars(plain).pop("feature_names_in_", None)
        empty = method(plain, np.zeros((1, X.shape[1])), None)[:0]
        offset_axes = "ik"[: offset.ndim] if is_dask(offset) else None
        arguments = [X, "ij", offset, offset_axes]
        new_axes = {"c": empty.shape[1]} if empty.ndim == 2 else {}
        return dask.array.blockwise(
            partial(_answer, plain, method.__name__, empty),
            "ic"[: empty.ndim],
            *arguments,
            new_axes=new_axes,
            concatenate=True,
            align_arrays=False,
            meta=empty,
        )

    return cast(Method, either)


def _answer(estimator: Any, method: str, empty: Array, X: Any, offset: Any) -> Any:
    return getattr(estimator, method)(X, offset) if X.shape[0] else empty


def _as_rows(estimator: Any, X: Any, reset: bool) -> Any:
    """A Dask array whose blocks are whole rows."""
    if X.ndim != 2 or not X.shape[1] > 0:
        raise InputError(
            f"X must have rows and a known number of columns, not the shape {X.shape}."
        )
    is_frame = hasattr(X, "to_dask_array")
    example = X._meta if is_frame else np.empty((0, X.shape[1]))
    validate_data(estimator, example, reset=reset, skip_check_array=True)
    X = _as_array(X) if is_frame else X
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def _as_array(frame: Any) -> Any:
    with warnings.catch_warnings():
        # Text labels become Python strings, which is what we want.
        warnings.filterwarnings("ignore", "Dask currently has limited support")
        return frame.to_dask_array()


def _aligned(X: Any, given: dict[str, Any]) -> tuple[Any, list[Any]]:
    """X, and each value that has an entry per row as a Dask array that is cut where X is."""
    import dask.array

    aligned = []
    for name, value in given.items():
        if not is_dask(value) and np.ndim(value) == 0:
            aligned.append(value)
            continue
        if hasattr(value, "to_dask_array"):
            value = _as_array(value)
        elif not is_dask(value):
            value = dask.array.from_array(np.asarray(value), chunks=-1, name=False)
        unknown = np.isnan([X.shape[0], value.shape[0]])
        # Columns of one data frame are cut alike, though nobody has counted their rows.
        if not (unknown.all() and value.numblocks == (X.numblocks[0], 1)[: value.ndim]):
            X, value = (
                each.copy().compute_chunk_sizes() if np.isnan(each.shape[0]) else each
                for each in (X, value)
            )
            if value.shape[0] != X.shape[0]:
                raise InputError(
                    f"X and {name} have inconsistent numbers of samples: {X.shape[0]} and "
                    f"{value.shape[0]}."
                )
            value = value.rechunk((X.chunks[0], *value.shape[1:]))
        aligned.append(value)
    return X, aligned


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
