"""One fit, by maximum likelihood or by Firth's method, and the questions that need its rows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.data.finite import refuse_non_finite
from logitkit.errors import InputError
from logitkit.inference.dependence import changed_by, find_dependence, smallest_pivot
from logitkit.inference.estimate import Estimate
from logitkit.inference.firth import penalised
from logitkit.inference.likelihood import Likelihood, Surface, invert
from logitkit.inference.minimising import Minimum, Walk, newton
from logitkit.inference.profiles import profile_interval, rise_when_zero
from logitkit.inference.sample import Sample
from logitkit.inference.sandwich import Units, sandwich
from logitkit.inference.separation import Separation, maximise
from logitkit.kernels.threads import in_parallel
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.penalty import Penalty
from logitkit.solvers.fitter import Fitter
from logitkit.solvers.settings import SolverSettings

# With fewer cells, Newton's method is done before the engine's solver has saved a Hessian.
_ENGINE_START_CELLS = 1_000_000
_ENGINE_START_STEPS = 30
# With fewer, threads only wait for each other's turn at the interpreter.
_THREADED_CELLS = 50_000
_FIRTH_SETTLED = 1e-14


@dataclass(frozen=True, eq=False)
class Collinear:
    term: int
    partners: Integers
    """The terms of which it is a combination. The intercept's is the number of terms."""


class Analysis:
    """`order` lists the terms; of a collinear set, the last in it is left out."""

    def __init__(self, sample: Sample, order: Integers, firth: bool) -> None:
        self.firth = firth
        self.likelihood, self.collinear = _without_collinear(sample, order)
        if not len(self.likelihood.layout.free):
            raise InputError(
                "There is nothing to estimate: the model has no term and no intercept."
            )
        self.separation: Separation | None = None
        self._fitted = self.likelihood
        if firth:
            self._surface: Surface = penalised(self.likelihood)
            # Without slopes or offsets, the penalty adds half a row to each class for each term.
            added = self.parameter_count / (sample.class_count - 1) / 2
            self._firth_null = self._surface.evaluate(self.likelihood.base_rates(added))
            self.best = self._fit_firth()
        else:
            near = self._engine_fit(1e-12)
            start = self.likelihood.base_rates() if near is None else near
            self._fitted, self.best, self.separation = maximise(self.likelihood, start)
            self._surface = self._fitted

    @property
    def parameter_count(self) -> int:
        return len(self.likelihood.layout.free)

    @property
    def loss(self) -> float:
        """Minus the log likelihood, without any penalty."""
        spot = self.best.spot
        return self.likelihood.evaluate(spot.theta).value if self.firth else spot.value

    @cached_property
    def null_loss(self) -> float:
        """The same for the model with only the intercept, if there is one, and the offsets."""
        sample = self.likelihood.sample
        if sample.intercept and sample.offsets is None:
            totals = self.likelihood.dataset.class_totals
            return float(totals @ np.log(totals.sum() / totals))
        return self._lowest_without(np.arange(len(self.likelihood.layout.centre)))

    def estimate(self, units: Units | None) -> Estimate:
        best = self.best
        covariance = best.inverse if units is None else sandwich(self._fitted, best, units)
        flat = None if self.separation is None else self.separation.flat
        return Estimate(self._fitted.layout, best.spot.theta, covariance, flat)

    def likelihood_ratio(self, terms: Integers) -> tuple[float, int]:
        """The statistic for leaving the terms out, and its degrees of freedom."""
        held = np.isin(self.likelihood.layout.free_terms, terms)
        if not held.any():
            return math.nan, 0
        sample, is_null = self.likelihood.sample, len(terms) == len(self.likelihood.layout.centre)
        if self.firth and is_null and sample.offsets is None:
            rise = self._firth_null.value - self.best.spot.value
        elif self.firth:
            constraints = np.eye(len(held))[held]
            rise = rise_when_zero(self._surface, self.best, constraints, self._firth_null)
        elif is_null:
            rise = self.null_loss - self.best.spot.value
        else:
            rise = self._lowest_without(terms) - self.best.spot.value
        return 2 * float(np.maximum(rise, 0.0)), int(held.sum())

    def profile(self, contrasts: Floats, critical: float) -> Floats:
        """For each contrast: its interval's ends and, for Firth's fit, the test statistic for 0."""
        surface, best = self._surface, self.best
        origin = surface.evaluate(np.zeros(contrasts.shape[1]))

        def work(contrast: Floats) -> list[float]:
            ends = profile_interval(surface, best, contrast, critical)
            rise = rise_when_zero(surface, best, contrast[None], origin) if self.firth else math.nan
            return [*ends, 2 * rise]

        is_large = len(self.likelihood.sample.labels) * contrasts.shape[1] > _THREADED_CELLS
        found = in_parallel(work, list(contrasts)) if is_large else list(map(work, contrasts))
        return np.reshape(found, (-1, 3))

    def _lowest_without(self, terms: Integers) -> float:
        kept = ~np.isin(self.likelihood.layout.free_terms, terms)
        smaller = self.likelihood.keeping(kept)
        # Each step takes separated rows only a little nearer their limit, so start where they are.
        near = (self.best.spot.theta if self.separation is None else self.separation.reached)[kept]
        plain = smaller.base_rates()
        if smaller.evaluate(near).value < smaller.evaluate(plain).value:
            found = newton(smaller, near)
            if found.converged and smallest_pivot(found.information) > 0:
                return found.spot.value
        return newton(smaller, plain).spot.value

    def _engine_fit(self, tol: float) -> Floats | None:
        """A start for large problems, where the engine needs no Hessian of all rows."""
        likelihood, sample = self.likelihood, self.likelihood.sample
        # The engine cannot hold a collinear term at zero.
        if len(sample.labels) * self.parameter_count > _ENGINE_START_CELLS and not self.collinear:
            settings = SolverSettings(
                tol=tol, max_iter=_ENGINE_START_STEPS, fit_intercept=sample.intercept
            )
            solution = Fitter(sample.dataset, Penalty(), settings).solve(math.inf)
            if solution.converged:
                coordinates = Coordinates(likelihood.layout.centre, sample.intercept)
                parameters = coordinates.parameters(solution.coefficients, solution.intercepts)
                return likelihood.from_parameters(parameters)
        return None

    def _fit_firth(self) -> Minimum:
        surface = self._surface
        start, near = self._firth_null, self._engine_fit(1e-6)
        if near is not None:
            start = min(start, surface.evaluate(near), key=lambda spot: spot.value)
        walk = Walk(surface, start, invert(surface.information(start.theta)))
        converged = walk.settle(_FIRTH_SETTLED) and math.isfinite(walk.spot.value)
        information = surface.information(walk.spot.theta)
        return Minimum(walk.spot, information, invert(information), converged)


def _without_collinear(sample: Sample, order: Integers) -> tuple[Likelihood, list[Collinear]]:
    likelihood = plain = Likelihood(sample)
    # At zero, the information of two classes without offsets is the plain matrix of products.
    if sample.class_count > 2 or sample.offsets is not None:
        labels = sample.labels.clip(0, 1)
        plain = Likelihood(replace(sample, labels=labels, class_count=2, offsets=None))
    terms, intercept = plain.layout.free, len(order)
    with np.errstate(over="ignore", invalid="ignore"):
        products = plain.information(np.zeros(len(terms)))
    if not np.isfinite(products).all():
        refuse_non_finite(sample.dataset)
    dependence = find_dependence(products, np.append(terms[intercept:], order))
    if dependence.independent.all():
        return likelihood, []
    dependent = terms[~dependence.independent]
    involved: Booleans = changed_by(dependence.flat, plain.layout.contrasts())
    involved[dependent] = False
    collinear = [
        Collinear(int(term), np.flatnonzero(involved[:, at])) for at, term in enumerate(dependent)
    ]
    return likelihood.keeping(~np.isin(likelihood.layout.free_terms, dependent)), collinear
