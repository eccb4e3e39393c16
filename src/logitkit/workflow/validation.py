"""Decide which rows judge the penalties, and say so."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from logitkit.arrays import Integers
from logitkit.data.dataset import Dataset, MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.errors import InputError
from logitkit.selection.search import Fold
from logitkit.selection.splits import stratified_folds, stratified_split
from logitkit.tables.roles import read_groups
from logitkit.tables.table import Table, quote, quote_some
from logitkit.workflow.messages import Messages
from logitkit.workflow.summary import Validation

DEFAULT_FOLDS = 5
_DEFAULT_FRACTION = 0.2
# One split is precise enough from this many rows on, provided that this many rows, or groups,
# lie outside the commonest class.
_LARGE_ROWS = 10_000
_LARGE_MINORITY = 1_000
_NONE = Validation(method="none", rows=0, description="none")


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


def against_file(dataset: Dataset, held_out: Dataset, name: str) -> tuple[list[Fold], Validation]:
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
        return [], _NONE.copy()
    labels, sizes, seed = dataset.labels, dataset.class_sizes, options.seed
    groups = None if options.group is None else read_groups(table, options.group)
    minority = labels != sizes.argmax()
    minority_count = minority.sum() if groups is None else len(np.unique(groups[minority]))
    fraction, fold_count = _choose(options, sizes, int(minority_count))
    if fraction is not None:
        splits = stratified_split(labels, fraction, seed, groups)
    else:
        splits = stratified_folds(labels, fold_count, seed, groups)
    pairs = [(dataset.subset(train), dataset.subset(rest)) for train, rest in splits]
    return _described(pairs, fraction is None, table.name, class_names, options, messages)


def within_blocks(
    dataset: PartitionedDataset,
    name: str,
    group_count: int | None,
    class_names: list[str],
    options: ValidationOptions,
    messages: Messages,
) -> tuple[list[Fold], Validation]:
    """As `within_table`, by the tickets that the rows were given when they were encoded."""
    if options.is_off:
        return [], _NONE.copy()
    sizes = dataset.class_sizes
    minority_count = min(dataset.row_count - int(sizes.max()), group_count or dataset.row_count)
    fraction, fold_count = _choose(options, sizes, minority_count)
    ends = np.linspace(0, 1, fold_count + 1) if fraction is None else np.array([0, fraction])
    pairs = dataset.held_out(ends)
    return _described(pairs, fraction is None, name, class_names, options, messages)


def _choose(
    options: ValidationOptions, sizes: Integers, minority_count: int
) -> tuple[float | None, int]:
    """The share to hold out once or else None, and the number of folds."""
    rows = int(sizes.sum())
    is_large = rows >= _LARGE_ROWS and minority_count >= _LARGE_MINORITY
    if options.fraction is not None or (options.folds is None and is_large):
        return options.fraction or _DEFAULT_FRACTION, 1
    return None, min(options.folds or min(DEFAULT_FOLDS, int(sizes.max())), rows)


def _described(
    pairs: Sequence[
        tuple[MemoryDataset, MemoryDataset] | tuple[PartitionedDataset, PartitionedDataset]
    ],
    are_folds: bool,
    name: str,
    class_names: list[str],
    options: ValidationOptions,
    messages: Messages,
) -> tuple[list[Fold], Validation]:
    units = "rows" if options.group is None else "groups"
    if not pairs:
        raise InputError(
            f"{name} has too few {units} in each class to hold any out for validation. "
            "Add more, or give one penalty and no validation: --C 1 --validation 0."
        )
    if options.folds is not None and len(pairs) < options.folds:
        raise InputError(f"{name} has too few {units} for --folds {options.folds}. Use fewer.")
    held_out = np.sum([rest.class_sizes for _, rest in pairs], axis=0)
    if not held_out.all():
        names = [name for name, seen in zip(class_names, held_out, strict=True) if not seen]
        messages.warnings.append(
            f"Too few {units} to hold any out in class {quote_some(names)}. The model learns from "
            "them, but the validation scores say nothing about them."
        )
    # Tickets go to groups whatever their classes.
    is_stratified = options.group is None or isinstance(pairs[0][0], MemoryDataset)
    kind, rows = "stratified" if is_stratified else "random", int(held_out.sum())
    description = f"{len(pairs)} {kind} folds"
    if not are_folds:
        share = round(100 * rows / (rows + pairs[0][0].row_count))
        description = f"a {kind} {100 - share}/{share} split"
    if options.group is not None:
        description += f", keeping each {quote(options.group)} together"
    description += ", then refitted on all rows"
    record = Validation(
        method="folds" if are_folds else "split", rows=rows, description=description
    )
    return [Fold(*pair) for pair in pairs], record
