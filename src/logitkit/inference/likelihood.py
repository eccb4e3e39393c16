"""The engine's loss as a function of the free parameters."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.inference.layout import Layout
from logitkit.inference.sample import Sample
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.hessian import hessian
from logitkit.problem.loss import probabilities
from logitkit.problem.objective import Objective

# An offset that leaves a class no probability, whatever the terms add.
_IMPOSSIBLE = -1e30
_DAMPINGS = (0.0, 1e-13, 1e-10, 1e-7, 1e-4, 1e-1)


@dataclass(frozen=True, eq=False)
class Spot:
    theta: Floats
    value: float
    gradient: Floats


class Surface(Protocol):
    """Minus a log likelihood, with or without Firth's penalty."""

    def evaluate(self, theta: Floats) -> Spot: ...

    def information(self, theta: Floats) -> Floats: ...


class Likelihood:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.dataset = sample, sample.dataset
        centre = np.zeros(self.dataset.column_count)
        if sample.intercept:
            self.dataset, centre = self.dataset.centred()
        free = np.ones((sample.class_count - 1, len(centre) + 1), dtype=bool)
        free[:, -1] = sample.intercept
        self.layout = Layout(centre, sample.class_count, np.flatnonzero(free))

    def keeping(self, kept: Booleans) -> "Likelihood":
        """With the other entries of `theta` held at zero."""
        result = copy(self)
        result.layout = replace(self.layout, free=self.layout.free[kept])
        return result

    def ruling_out(self, impossible: Booleans, keep_offsets: bool = True) -> "Likelihood":
        """Where (rows, classes) `impossible` is true, the row cannot have that class."""
        offsets: Floats = np.where(impossible, _IMPOSSIBLE, 0.0)
        if self.sample.class_count == 2:
            offsets = np.diff(offsets, axis=1)
        if keep_offsets and self.sample.offsets is not None:
            offsets += self.sample.offsets
        result, sample = copy(self), self.sample
        result.dataset = MemoryDataset(
            self.dataset.block.matrix, sample.labels, sample.class_count, sample.weights, offsets
        )
        return result

    def base_rates(self, added: float = 0.0) -> Floats:
        """A start that uses no term, as if each class had been seen `added` more times."""
        sample, totals = self.sample, self.dataset.class_totals + added
        start = Coordinates(self.layout.centre, sample.intercept).base_rates(totals)
        if sample.offsets is not None:
            start[-1] -= np.median(sample.offsets, axis=0)
        return self.from_parameters(start)

    def from_parameters(self, parameters: Floats) -> Floats:
        relative = parameters if parameters.shape[1] == 1 else parameters - parameters[:, :1]
        return self.layout.pick(relative)

    def evaluate(self, theta: Floats) -> Spot:
        parameters = self.layout.parameters(theta)
        no_penalty = np.zeros((len(parameters), 1))
        point = Objective(self.dataset, no_penalty, fit_intercept=True).evaluate(parameters)
        return Spot(theta, point.value, self.layout.pick(point.gradient))

    def information(self, theta: Floats) -> Floats:
        layout = self.layout
        classes, terms = np.divmod(layout.free, layout.shape[1])
        columns = np.unique(terms[terms < len(layout.centre)]).astype(np.int64)
        (whole,) = hessian(self.dataset, layout.parameters(theta), columns)
        places = (classes + (layout.class_count > 2)) * (len(columns) + 1)
        places += np.searchsorted(columns, terms)
        result: Floats = whole[np.ix_(places, places)]
        return result

    def probabilities(self, theta: Floats) -> Floats:
        parameters = self.layout.parameters(theta)
        return probabilities(self.dataset.scores(parameters[:-1].T, parameters[-1]))

    def score_changes(self, step: Floats, rows: Integers | None = None) -> Floats:
        """What a step adds to each row's scores: (rows, 1), or (rows, classes) for the softmax."""
        parameters = self.layout.parameters(step)
        return self.dataset.block.matrix.scores(parameters[:-1].T, parameters[-1], rows)


def invert(information: Floats) -> Floats:
    """The inverse, damped only if rounding has left the matrix without one."""
    if not len(information):
        return information
    diagonal = information.diagonal()
    scales = np.where(diagonal > 1e-280, diagonal, np.inf) ** -0.5
    scaled = information * scales * scales[:, None]
    for damping in _DAMPINGS:
        np.fill_diagonal(scaled, 1 + damping)
        lower, failed = lapack.dpotrf(scaled, lower=True)
        if not failed:
            break
    root = lapack.dtrtri(lower, lower=True)[0] * scales
    inverse: Floats = root.T @ root
    return inverse
