"""What each row contributes beside its terms: a class or counts, a weight, an offset, a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.errors import InputError
from logitkit.inference.sample import Sample, Terms
from logitkit.inference.sandwich import Units, cluster_units
from logitkit.tables.cells import find_distinct
from logitkit.tables.guessing import is_whole
from logitkit.tables.labels import LabelEncoder, fit_labels
from logitkit.tables.numbers import NumberColumn, read_numbers
from logitkit.tables.roles import read_groups, read_offsets, read_weights
from logitkit.tables.table import Table, count_of, quote
from logitkit.workflow.infer.levels import missing_levels, reference_first
from logitkit.workflow.messages import Messages
from logitkit.workflow.role_columns import find_role_columns

_FEW_CLUSTERS = 30


@dataclass(frozen=True)
class OutcomeColumns:
    target: str
    trials: str | None
    weight: str | None
    offset: str | None
    cluster: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in vars(self).values() if name is not None]

    def found_in(self, table: Table) -> "OutcomeColumns":
        return replace(self, **find_role_columns(table, vars(self)))


@dataclass(frozen=True, eq=False)
class Outcomes:
    classes: tuple[str, ...]
    """The reference class comes first."""
    labels: Integers
    weights: Floats | None
    sources: Integers | None
    """With trials, the row that each label comes from: a row gives one for each class it saw."""
    repeats: Floats
    """This and the rest have an entry for each row of the table."""
    offsets: Floats | None
    clusters: Integers | None
    saturated_loss: float = 0.0
    log_arrangements: float = 0.0
    """The logarithm of the product of the binomial coefficients."""

    def spread(self, terms: Terms) -> Terms:
        """From the table's rows to the labels'."""
        return terms if self.sources is None else terms.take(self.sources)

    def per_label(self, values: Any) -> Any:
        return values if self.sources is None or values is None else values[self.sources]

    def sample(self, terms: Terms, intercept: bool) -> Sample:
        offsets = None if self.offsets is None else self.per_label(self.offsets)[:, None]
        count = len(self.classes)
        return Sample(self.spread(terms), self.labels, count, self.weights, offsets, intercept)

    def units(self, parameter_count: int) -> Units:
        if self.clusters is None:
            return Units(self.per_label(np.arange(len(self.repeats))), self.repeats)
        return cluster_units(self.per_label(self.clusters), self.repeats.sum(), parameter_count)


class OutcomeReader:
    """Says which rows lack an outcome, and then reads the rows that are kept."""

    def __init__(self, table: Table, columns: OutcomeColumns, positive: Any) -> None:
        if table.row_count == 0:
            raise InputError(f"{table.name} has no rows.")
        self.columns, self._positive = columns.found_in(table), positive
        columns, self._labels = self.columns, None
        self.missing: dict[str, Booleans] = {}
        self.weightless = np.zeros(table.row_count, dtype=bool)
        if columns.trials is None:
            self._labels = _fit_labels(table, columns.target, positive)
            self.missing[columns.target] = self._labels[1] < 0
        elif positive is not None:
            raise InputError(
                "--positive does not apply with --trials: the target counts successes."
            )
        counted = columns.target if columns.trials else None
        for name in filter(None, (counted, columns.trials, columns.weight, columns.offset)):
            (values,) = read_numbers(table, [plain_number(name)], "Correct it, or empty the cell.")
            self.missing[name] = np.isnan(values)
            if name == columns.weight:
                self.weightless |= values == 0
            if name == columns.trials:
                _check_counts(table, columns.target, name)
                self.weightless |= values == 0
        if columns.cluster is not None:
            self.missing[columns.cluster] = missing_levels(find_distinct(table, columns.cluster))

    def read(self, table: Table, references: Mapping[str, str], messages: Messages) -> Outcomes:
        columns, reference = self.columns, references.get(self.columns.target)
        weights = None if columns.weight is None else read_weights(table, columns.weight)
        offsets = None if columns.offset is None else read_offsets(table, columns.offset)
        clusters = None if columns.cluster is None else _clusters(table, columns.cluster, messages)
        if weights is not None and clusters is None and not is_whole(weights):
            messages.warnings.append(
                f"The weights in {quote(str(columns.weight))} are not whole numbers, but count as "
                "frequencies: a weight of 2 is a row seen twice. For sampling weights, give "
                "--cluster a column that names each sampled unit."
            )
        repeats = np.ones(table.row_count) if weights is None else weights
        if columns.trials is not None:
            if reference is not None:
                raise InputError("With --trials the target has no classes to give --reference.")
            return _from_counts(table, columns, repeats, offsets, clusters)
        classes, labels = self._classes(table, reference)
        if offsets is not None and len(classes) > 2:
            raise InputError(
                f"--offset needs two classes, and {quote(columns.target)} has {len(classes)}."
            )
        return Outcomes(classes, labels, weights, None, repeats, offsets, clusters)

    def _classes(self, table: Table, reference: str | None) -> tuple[tuple[str, ...], Integers]:
        assert self._labels is not None
        encoder, codes = self._labels
        if len(codes) > table.row_count:
            encoder, codes = _fit_labels(table, encoder.column, self._positive)
        order = reference_first(encoder.column, encoder.keys, encoder.names, reference)
        if order[0] and self._positive is not None:
            raise InputError("--positive and --reference name the same class. Give one of them.")
        names = tuple(encoder.names[at] for at in order)
        return names, np.argsort(order)[codes] if order[0] else codes


def plain_number(name: str) -> NumberColumn:
    return NumberColumn(name, fill=0.0, scale=1.0, indicator=False)


def _fit_labels(table: Table, target: str, positive: Any) -> tuple[LabelEncoder, Integers]:
    cells = table.column(target)
    # The usual labels need not be spelled out and compared as text, which takes longer than a fit.
    if positive is None and cells.dtype.is_numeric():
        values = cells.to_numpy()
        ones = values == 1
        if 0 < np.count_nonzero(ones) == np.count_nonzero(values) < len(values):
            return LabelEncoder(target, (0, 1), ("0", "1"), ("0", "1")), ones.astype(np.int32)
    return fit_labels(table, target, positive)


def _read_counts(table: Table, target: str, trials: str) -> Floats:
    return read_numbers(table, [plain_number(target), plain_number(trials)], "Give a count.")


def _check_counts(table: Table, target: str, trials: str) -> None:
    successes, totals = counts = _read_counts(table, target, trials)
    for name, values in zip((target, trials), counts, strict=True):
        if (wrong := (values < 0) | (values % 1 > 0)).any():
            raise InputError(
                f"{table.name_cell(name, int(wrong.argmax()))}. With --trials, successes and "
                "trials are whole numbers, 0 or more, and not shares."
            )
    if (wrong := successes > totals).any():
        raise InputError(
            f"{table.name_cell(target, int(wrong.argmax()))}, which is more successes than the "
            f"row has trials in {quote(trials)}."
        )


def _from_counts(
    table: Table,
    columns: OutcomeColumns,
    repeats: Floats,
    offsets: Floats | None,
    clusters: Integers | None,
) -> Outcomes:
    successes, trials = _read_counts(table, columns.target, str(columns.trials))
    counts = np.column_stack([trials - successes, successes])
    if not counts.any(axis=0).all():
        raise InputError(f"{table.name} has only successes or only failures. A model needs both.")
    sources, labels = np.nonzero(counts)
    saturated = -repeats @ xlogy(counts, counts / trials[:, None]).sum(axis=1)
    arrangements = repeats @ (gammaln(trials + 1) - gammaln(counts + 1).sum(axis=1))
    weights = counts[sources, labels] * repeats[sources]
    rest = (sources, repeats, offsets, clusters, float(saturated), float(arrangements))
    return Outcomes(("failure", "success"), labels, weights, *rest)


def _clusters(table: Table, name: str, messages: Messages) -> Integers:
    codes = read_groups(table, name)
    count = int(codes.max()) + 1
    if count < 2:
        raise InputError(f"Column {quote(name)} has one cluster. --cluster needs two or more.")
    if count < _FEW_CLUSTERS:
        messages.warnings.append(
            f"With only {count_of(count, 'cluster')} in {quote(name)}, clustered standard errors "
            f"tend to be too small. They need about {_FEW_CLUSTERS} clusters or more."
        )
    return codes
