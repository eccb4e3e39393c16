"""An estimator's `cv` option as folds that share one X."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from logitkit.arrays import Array, Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.errors import InputError, LogitkitWarning
from logitkit.selection.search import Fold

_DEFAULT_COUNT = 5


def leaves_one_out(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "loo"


def memory_folds(
    cv: Any, X: Any, groups: Any, training: MemoryDataset, weights: Floats | None, classes: Array
) -> list[Fold]:
    """Held-out rows are scored with `weights`, which are free of class weights."""
    _check(cv)
    labels, counts = training.labels, np.ones(training.row_count, bool)
    if training.weights is not None:
        counts = training.weights > 0
    if leaves_one_out(cv) and not counts.all():
        # Folds drop the rows of a class of weight zero. Here every row must keep its place.
        weights = counts * (1.0 if weights is None else weights)
    judged = MemoryDataset(training.matrix, labels, len(classes), weights, training.offsets)
    if leaves_one_out(cv):
        _check_leaving_one_out(groups, classes, np.bincount(labels, counts))
        return [Fold(training, judged)]
    splits = _splits(cv, X, groups, training, classes)
    # Only folds of our own making may be changed, and only if no group would be broken up.
    may_move = _is_count(cv) and groups is None
    folds, unjudged, every = [], np.zeros(len(classes), bool), np.arange(len(labels))
    for number, split in enumerate(splits):
        train, held_out = (_rows(every, rows) for rows in split)
        held_out = held_out[counts[held_out]]
        is_known = np.bincount(labels[train], counts[train], len(classes)) > 0
        if not is_known.all():
            strangers = held_out[~is_known[labels[held_out]]]
            unjudged[labels[strangers]] = True
            held_out = held_out[is_known[labels[held_out]]]
            if may_move:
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
            f"A fold holds out every row of the class {classes[unjudged].tolist()}, so those rows "
            "are not scored. The final model learns from them.",
            LogitkitWarning,
            stacklevel=4,
        )
    return folds


def partitioned_folds(
    cv: Any,
    groups: Any,
    dataset: PartitionedDataset,
    class_factors: Floats | None,
    seed: int | None,
) -> list[Fold]:
    """Held-out rows are scored without the `class_factors` that the dataset's weights include."""
    _check(cv)
    if groups is not None or not _is_count(cv):
        raise InputError(
            "On Dask, cv can only be a number of folds, 2 or more: a splitter, groups and "
            "cv='loo' need the rows in memory."
        )
    pairs = dataset.folds(int(cv or _DEFAULT_COUNT), seed or 0)
    if class_factors is None:
        return [Fold(*pair) for pair in pairs]
    undoing = 1 / np.where(class_factors > 0, class_factors, 1)
    return [Fold(train, held_out.reweighted(undoing)) for train, held_out in pairs]


def _is_count(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def _check(cv: Any) -> None:
    if _is_count(cv):
        is_sound = cv is None or cv >= 2
    elif isinstance(cv, str):
        is_sound = leaves_one_out(cv)
    else:
        is_sound = hasattr(cv, "split") or isinstance(cv, Iterable)
    if not is_sound:
        raise InputError(
            "cv must be a number of folds from 2 up, a splitter, a list of (train, test) rows or "
            f"'loo', not {cv!r}."
        )


def _check_leaving_one_out(groups: Any, classes: Array, sizes: Array) -> None:
    if groups is not None:
        raise InputError("cv='loo' leaves out rows, not groups. Use cv=5 or LeaveOneGroupOut().")
    if lone := classes[sizes == 1].tolist():
        raise InputError(f"cv='loo' cannot leave out the only row of the class {lone}. Use cv=5.")


def _splits(cv: Any, X: Any, groups: Any, dataset: MemoryDataset, classes: Array) -> list[Any]:
    if not _is_count(cv):
        if groups is not None and not hasattr(cv, "split"):
            raise InputError("groups has no effect on folds given as a list. Leave it out.")
        splitter, y = check_cv(cv), classes[dataset.labels]
    else:
        # Codes give the same folds as the labels do, and sort faster than text.
        y, most = dataset.labels, int(dataset.class_sizes.max())
        if groups is not None:
            most = min(most, len(np.unique(groups)))
        count = cv or max(min(_DEFAULT_COUNT, most), 2)
        if count > most:
            raise InputError(f"There are too few rows or groups for {count} stratified folds.")
        splitter = (StratifiedKFold if groups is None else StratifiedGroupKFold)(count)
    with warnings.catch_warnings():
        # Our own warning names the class.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter.split(X, y, groups))


def _rows(every: Array, given: Any) -> Array:
    try:
        rows: Array = every[np.asarray(given)] if len(given) else every[:0]
    except IndexError as error:
        raise InputError(f"cv names rows that X does not have: {error}.") from None
    return rows
