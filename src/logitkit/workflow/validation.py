"""Decide which rows judge the penalties, and say so."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from logitkit.data.dataset import MemoryDataset
from logitkit.errors import InputError
from logitkit.selection.search import Fold
from logitkit.selection.splits import Split, stratified_folds, stratified_split
from logitkit.tables.roles import read_groups
from logitkit.tables.table import Table, quote, quote_some
from logitkit.workflow.messages import Messages
from logitkit.workflow.summary import Validation

_DEFAULT_FOLDS = 5
_DEFAULT_FRACTION = 0.2
# One split is precise enough from this many rows on, provided that this many rows, or groups,
# lie outside the commonest class.
_LARGE_ROWS = 10_000
_LARGE_MINORITY = 1_000


@dataclass(frozen=True)
class ValidationOptions:
    validation: Any
    folds: int | None
    group: str | None
    seed: int

    def __post_init__(self) -> None:
        if self.folds is not None and self.validation is not None:
            raise InputError("Give --folds or --validation, not both.")
        if self.folds is not None and not (isinstance(self.folds, Integral) and self.folds >= 2):
            raise InputError(f"--folds must be a whole number, 2 or more, not {self.folds}.")
        if self.fraction is not None and not 0 <= self.fraction < 1:
            raise InputError(
                f"--validation must be a file or a fraction below 1, not {self.fraction:g}. "
                "For a number of folds, use --folds."
            )
        if self.group is not None and (self.has_own_rows or self.is_off):
            raise InputError(
                "--group keeps rows together when the data is split, and with this --validation "
                f"it is not split. Use --ignore {quote(self.group)} instead."
            )
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"--seed must be a whole number, 0 or more, not {self.seed}.")

    @property
    def fraction(self) -> float | None:
        return float(self.validation) if isinstance(self.validation, Real) else None

    @property
    def has_own_rows(self) -> bool:
        return self.validation is not None and self.fraction is None

    @property
    def is_off(self) -> bool:
        return self.fraction == 0


def against_file(
    dataset: MemoryDataset, held_out: MemoryDataset, name: str
) -> tuple[list[Fold], Validation]:
    description = f"{held_out.row_count:,} rows of {name}, which were not trained on"
    record = Validation(method="file", rows=held_out.row_count, description=description)
    return [Fold(dataset, held_out)], record


def within_table(
    dataset: MemoryDataset,
    table: Table,
    class_names: list[str],
    options: ValidationOptions,
    messages: Messages,
) -> tuple[list[Fold], Validation]:
    if options.is_off:
        return [], Validation(method="none", rows=0, description="none")
    method, splits = _split(dataset, table, options)
    held_out = np.concatenate([split.validation for split in splits])
    validated = np.bincount(dataset.labels[held_out], minlength=dataset.class_count) > 0
    if not validated.all():
        names = [name for name, seen in zip(class_names, validated, strict=True) if not seen]
        messages.warnings.append(
            f"Too few {'rows' if options.group is None else 'groups'} to hold any out in class "
            f"{quote_some(names)}. The model learns from them, but the validation scores say "
            "nothing about them."
        )
    if method == "folds":
        description = f"{len(splits)} stratified folds"
    else:
        share = round(100 * len(held_out) / dataset.row_count)
        description = f"a stratified {100 - share}/{share} split"
    if options.group is not None:
        description += f", keeping each {quote(options.group)} together"
    description += ", then refitted on all rows"
    folds = [Fold(dataset.subset(train), dataset.subset(rest)) for train, rest in splits]
    return folds, Validation(method=method, rows=len(held_out), description=description)


def _split(
    dataset: MemoryDataset, table: Table, options: ValidationOptions
) -> tuple[str, list[Split]]:
    labels, seed = dataset.labels, options.seed
    groups = None if options.group is None else read_groups(table, options.group)
    sizes = np.bincount(labels)
    minority = labels != sizes.argmax()
    minority_count = minority.sum() if groups is None else len(np.unique(groups[minority]))
    is_large = len(labels) >= _LARGE_ROWS and minority_count >= _LARGE_MINORITY
    if options.fraction is not None or (options.folds is None and is_large):
        method = "split"
        splits = stratified_split(labels, options.fraction or _DEFAULT_FRACTION, seed, groups)
    else:
        method = "folds"
        fold_count = min(options.folds or min(_DEFAULT_FOLDS, int(sizes.max())), len(labels))
        splits = stratified_folds(labels, fold_count, seed, groups)
    units = "rows" if groups is None else "groups"
    if not splits:
        raise InputError(
            f"{table.name} has too few {units} in each class to hold any out for validation. "
            "Add more, or give one penalty and no validation: --C 1 --validation 0."
        )
    if options.folds is not None and len(splits) < options.folds:
        raise InputError(
            f"{table.name} has too few {units} for --folds {options.folds}. Use fewer."
        )
    return method, splits
