"""The range of C over which a penalty matters, from the data."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import Dataset
from logitkit.data.finite import refuse_non_finite
from logitkit.kernels.threads import serial_blas
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import Grid, LassoGrid, RidgeGrid, varying
from logitkit.selection.spread import column_variances
from logitkit.solvers.fitter import Fitter
from logitkit.solvers.memory import refuse_oversized
from logitkit.solvers.settings import SolverSettings

# A lasso path ends at this multiple of its first C, as glmnet's does.
_WIDE_SPAN, _TALL_SPAN = 1e2, 1e4


class Ranges:
    """`penalty` gives the factors, scales and bounds. Its l1_ratio is not used."""

    def __init__(self, dataset: Dataset, penalty: Penalty, fit_intercept: bool) -> None:
        refuse_oversized(dataset)
        self._dataset, self._penalty, self._fit_intercept = dataset, penalty, fit_intercept
        self._weight = float(dataset.class_totals.sum())

    def automatic(self, l1_ratio: float) -> Grid:
        """A grid that finds its own way."""
        if l1_ratio == 0:
            return RidgeGrid.for_columns(self._scaled_variances(1), self._weight)
        return LassoGrid.for_columns(
            self._scaled_variances(2), self._weight, l1_ratio * self._empty_C
        )

    def ends(self, l1_ratio: float) -> tuple[float, float]:
        """From where all coefficients are zero, or next to it, to where the penalty does little."""
        if l1_ratio > 0:
            is_wide = self._dataset.row_count <= self._dataset.column_count
            return l1_ratio * self._empty_C, self._empty_C * (_WIDE_SPAN if is_wide else _TALL_SPAN)
        curvatures = self._weight / 4 * varying(self._scaled_variances(1))
        return 1e-2 / float(curvatures.sum()), 1e3 / float(np.median(curvatures))

    def _scaled_variances(self, factor_power: int) -> Floats:
        """Of the penalised columns, in units in which each has the same penalty."""
        factors, scales = self._penalty.factors, self._penalty.scales
        variances = self._variances if scales is None else self._variances / scales**2
        return (
            variances
            if factors is None
            else variances[factors > 0] / factors[factors > 0] ** factor_power
        )

    @cached_property
    def _variances(self) -> Floats:
        return column_variances(self._dataset)

    @cached_property
    def _empty_C(self) -> float:
        """The largest C at which the lasso holds every penalised coefficient at zero."""
        dataset, centre = self._dataset, np.zeros(self._dataset.column_count)
        with np.errstate(invalid="ignore"), serial_blas:
            if self._fit_intercept:
                dataset, centre = dataset.centred()
            unit = replace(self._penalty, l1_ratio=1.0).objective(dataset, 1.0, self._fit_intercept)
            coordinates = Coordinates(centre, self._fit_intercept)
            point = unit.evaluate(coordinates.base_rates(dataset.class_totals))
        if not np.isfinite(point.gradient).all():
            refuse_non_finite(dataset)
        assert unit.lasso is not None
        lasso, (_, lower, upper) = unit.lasso[:-1], unit.limits(np.arange(dataset.column_count))
        held, is_free = np.clip(0.0, lower, upper), lasso[:, 0] == 0
        # A hair stronger in the end, so that rounding lets no coefficient in.
        margin = 1e-9
        # With offsets, the base rates are not the best intercepts.
        if is_free.any() or held.any() or np.abs(point.gradient[-1]).max() > 1e-10 * self._weight:
            null = Penalty(
                lower=np.where(is_free, lower, held), upper=np.where(is_free, upper, held)
            )
            settings = SolverSettings(aim=1e-13, fit_intercept=self._fit_intercept)
            fit = Fitter(self._dataset, null, settings).solve(math.inf)
            point = unit.evaluate(coordinates.parameters(fit.coefficients, fit.intercepts))
            margin = 1e-5  # A fit knows its coefficients to half as many digits as its objective.
        slopes = point.gradient[:-1]
        has_room = np.where(slopes > 0, (lower < held)[:, None], (upper > held)[:, None])
        pulls = np.abs(slopes * has_room)[~is_free] / lasso[~is_free]
        strongest = float(pulls.max(initial=0.0))
        return (1 - margin) / strongest if strongest > 1e-300 else 1.0
