"""Predictions for Dask input, made block by block when they are asked for."""

from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from logitkit.arrays import Array
from logitkit.data.collections import is_dask
from logitkit.estimators.dask_inputs import align_rows, as_rows

Method = TypeVar("Method", bound=Callable[..., Any])


def blockwise(method: Method) -> Method:
    """Let a method of (X, offset) answer a Dask collection with a lazy Dask array."""

    @wraps(method)
    def either(estimator: Any, X: Any, offset: Any = None) -> Any:
        if not is_dask(X):
            return method(estimator, X, offset)
        import dask.array

        check_is_fitted(estimator)
        X, (offset,) = align_rows(as_rows(estimator, X, reset=False), {"offset": offset})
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
