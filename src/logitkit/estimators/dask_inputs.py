"""Dask arrays and data frames as arrays that are cut into the same blocks of whole rows."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from logitkit.data.collections import is_dask
from logitkit.errors import InputError


def as_rows(estimator: Any, X: Any, reset: bool) -> Any:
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


def align_rows(X: Any, given: dict[str, Any]) -> tuple[Any, list[Any]]:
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
