"""How variables become terms. Without a formula: a term for each number and each other level."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from logitkit.arrays import Array, Integers, Sparse
from logitkit.errors import InputError
from logitkit.inference.effects import Effects, level_effects, slope_effects
from logitkit.inference.estimate import Estimate
from logitkit.inference.sample import Sample, Terms
from logitkit.tables.design import Slot, join_slots, side_by_side
from logitkit.tables.table import Table
from logitkit.workflow.infer.outcomes import Outcomes
from logitkit.workflow.infer.variables import Cells, Variables


@dataclass(frozen=True, eq=False)
class Fitted:
    """What marginal effects are averaged over."""

    estimate: Estimate
    sample: Sample
    cells: Cells
    outcomes: Outcomes


class Coding(Protocol):
    variables: Variables
    intercept: bool
    names: list[str]
    order: Integers
    """The terms, in the order in which they are shown."""
    groups: dict[str, Integers]
    """The terms that are tested together."""
    effect_names: list[str]
    """In the order in which they are shown."""

    def encode(self, cells: Cells, table: Table) -> Terms:
        """From complete rows. `table` holds the same rows, and names them in a refusal."""

    def effects(self, fitted: Fitted) -> Iterator[tuple[list[str], Effects]]: ...


class PlainCoding:
    def __init__(self, variables: Variables, intercept: bool) -> None:
        if variables.levels and not intercept:
            raise InputError(
                "Without an intercept, the reference levels would have no term. Use a formula "
                "that ends in - 1."
            )
        self.variables, self.intercept = variables, intercept
        self.groups: dict[str, Integers] = {}
        self.names = [column.name for column in variables.numbers]
        self.names += [column.terms[0] for column in variables.dates]
        owners = variables.number_names
        if (pairs := variables.pairs) is not None:
            self.names += pairs.terms_at(np.arange(pairs.term_count))
            owners += [pairs.name] * pairs.term_count
        self._slopes: Integers = np.arange(len(self.names))
        for column in variables.levels:
            terms = column.terms[1:]
            self.groups[column.name] = len(self.names) + np.arange(len(terms))
            self.names += terms
            owners += [column.name] * len(terms)
        places = {column.name: at for at, column in enumerate(variables.columns)}
        self.order: Integers = np.argsort([places[name] for name in owners], kind="stable")
        self.effect_names = [self.names[term] for term in self.order]

    def encode(self, cells: Cells, table: Table) -> Terms:
        parts = [] if cells.pairs is None else [cells.pairs]
        slots = [
            Slot(len(terms), codes - 1)
            for terms, codes in zip(self.groups.values(), cells.codes, strict=True)
            if len(terms)
        ]
        if slots:
            parts.append(join_slots(slots, len(cells.numbers)))
        return as_terms(cells.numbers, side_by_side(parts))

    def effects(self, fitted: Fitted) -> Iterator[tuple[list[str], Effects]]:
        estimate, sample = fitted.estimate, fitted.sample
        kinds = [(slope_effects, self._slopes)]
        kinds += [(level_effects, terms) for terms in self.groups.values()]
        for effects_of, terms in kinds:
            if len(terms):
                effects = effects_of(estimate, sample, terms)
                effects.values[~np.isin(terms, estimate.layout.free_terms)] = np.nan
                yield [self.names[at] for at in terms], effects


def as_terms(dense: Array, rest: Sparse | None = None) -> Terms:
    """The engine wants no dense part that has no columns."""
    if dense.shape[1]:
        return Terms(dense, rest)
    return Terms(None, sparse.csr_array(dense.shape) if rest is None else rest)
