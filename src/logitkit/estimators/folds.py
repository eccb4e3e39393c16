"""An estimator's `cv` option as folds that share one X."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, check_cv

from logitkit.arrays import Array
from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.errors import InputError, LogitkitWarning
from logitkit.selection.search import Fold

_DEFAULT_COUNT = 5


def memory_folds(
    cv: Any, X: Any, groups: Any, training: MemoryDataset, judged: MemoryDataset, classes: Array
) -> list[Fold]:
    """`training` and `judged` are the same rows, with and without class weights."""
    labels, weights = training.labels, training.weights
    counts = np.ones(len(labels), bool) if weights is None else weights > 0
    is_ours = cv is None or isinstance(cv, Integral)
    if is_ours and groups is not None:
        splitter = StratifiedGroupKFold(cv or _DEFAULT_COUNT)
    else:
        splitter = check_cv(cv, labels, classifier=True)
    if groups is not None and not hasattr(cv, "split") and not is_ours:
        raise InputError("groups has no effect on folds that are given as a list. Leave it out.")
    with warnings.catch_warnings():
        # Ours, below, names the class.
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(splitter.split(X, classes[labels], groups))
    folds, unjudged, every = [], np.zeros(len(classes), bool), np.arange(len(labels))
    for number, split in enumerate(splits):
        train, held_out = (every[rows] for rows in split)
        is_known = np.bincount(labels[train], counts[train], len(classes)) > 0
        strangers = held_out[~is_known[labels[held_out]] & counts[held_out]]
        unjudged[labels[strangers]] = True
        held_out = held_out[is_known[labels[held_out]] & counts[held_out]]
        if is_ours and groups is None:
            train, is_known[labels[strangers]] = np.sort(np.append(train, strangers)), True
        if is_known.sum() < 2:
            raise InputError(
                f"The training rows of fold {number + 1} have only the class "
                f"{classes[is_known].tolist()}. Use fewer folds, or stratified ones."
            )
        if len(held_out):
            folds.append(Fold(training.subset(train), judged.subset(held_out)))
    if not folds:
        raise InputError("cv gives no fold with rows to validate on.")
    if unjudged.any():
        warnings.warn(
            f"The class {', '.join(map(repr, classes[unjudged].tolist()))} has too few rows to be "
            "on both sides of every fold. The final model learns from them, but where a fold holds "
            "them all out they are not scored.",
            LogitkitWarning,
            stacklevel=4,
        )
    return folds


def partitioned_folds(
    cv: Any, groups: Any, dataset: PartitionedDataset, seed: int | None
) -> list[Fold]:
    if groups is not None or not (cv is None or (isinstance(cv, Integral) and int(cv) >= 2)):
        raise InputError(
            "On Dask, cv can only be a number of folds, 2 or more: a splitter, groups and "
            "cv='loo' need the rows in memory."
        )
    return [Fold(*pair) for pair in dataset.folds(int(cv or _DEFAULT_COUNT), seed or 0)]
