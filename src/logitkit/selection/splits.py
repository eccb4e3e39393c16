"""Divide rows for validation, keeping each class's share and keeping groups whole."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logitkit.arrays import Integers

_ALWAYS_TRAINED = -1


class Split(NamedTuple):
    """Row numbers, each list in increasing order."""

    train: Integers
    validation: Integers


def stratified_folds(
    labels: Integers, fold_count: int, seed: int, groups: Integers | None = None
) -> list[Split]:
    """Folds that hold out each row once. There are fewer if there are too few rows or groups."""
    return _deal(labels, groups, seed, lambda places: places % fold_count)


def stratified_split(
    labels: Integers, fraction: float, seed: int, groups: Integers | None = None
) -> list[Split]:
    """One split that holds out `fraction` of the rows or groups; none if there are too few."""

    def every_so_often(places: Integers) -> Integers:
        held_out = np.floor((places + 1) * fraction + 0.5) > np.floor(places * fraction + 0.5)
        return np.where(held_out, 0, _ALWAYS_TRAINED)

    return _deal(labels, groups, seed, every_so_often)


def _deal(
    labels: Integers, groups: Integers | None, seed: int, fold_at: Callable[[Integers], Integers]
) -> list[Split]:
    """Line up the groups, like next to like, and give each the fold of its place in the line.

    Every training set has every class: a class that would be held out all at once, such as a
    class of one row, is always trained on and never validated.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    line = _line_up(labels, groups, seed)
    folds = np.full(groups.max() + 1, _ALWAYS_TRAINED)
    folds[line] = fold_at(np.arange(len(line)))

    row_folds = folds[groups]
    one_fold_of_class = np.zeros(labels.max() + 1, dtype=folds.dtype)
    one_fold_of_class[labels] = row_folds
    spread = np.bincount(labels, row_folds != one_fold_of_class[labels]) > 0
    folds[groups[~spread[labels]]] = _ALWAYS_TRAINED

    row_folds = folds[groups]
    held_out = (row_folds == fold for fold in np.unique(folds[folds != _ALWAYS_TRAINED]))
    return [Split(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]


def _line_up(labels: Integers, groups: Integers, seed: int) -> Integers:
    """Groups ordered by the rarest class that they contain, then by size, then at random."""
    class_rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    sizes = np.bincount(groups)
    rarest = np.full(len(sizes), len(class_rarity))
    np.minimum.at(rarest, groups, class_rarity[labels])
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    keys = (rarest * (sizes.max() + 1) + sizes)[shuffled]
    # The narrowest type lets NumPy sort by radix, in linear time.
    return shuffled[np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")]
