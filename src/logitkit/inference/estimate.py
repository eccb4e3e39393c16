"""A finished fit without its data: enough to give coefficients and to predict."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from logitkit.arrays import Booleans, Floats
from logitkit.inference.dependence import changed_by
from logitkit.inference.layout import Layout
from logitkit.inference.sample import Terms, pieces
from logitkit.kernels.threads import in_parallel, serial_blas
from logitkit.problem.loss import probabilities


@dataclass(frozen=True, eq=False)
class Estimate:
    layout: Layout
    theta: Floats
    covariance: Floats
    flat: Floats | None = None
    """On separated data, (places, directions) in which nothing holds the parameters."""

    def determined(self) -> Booleans:
        """For each place, whether its coefficient has a finite estimate."""
        places = np.arange(self.layout.shape[0] * self.layout.shape[1])
        free = np.isin(places, self.layout.free)
        if self.flat is None:
            return free
        contrasts = replace(self.layout, free=places).contrasts()
        return free & ~changed_by(self.flat, contrasts).any(axis=1)

    def variances(self, jacobians: Floats) -> Floats:
        """By the delta method, from derivatives of shape (..., classes - 1, terms + 1)."""
        *front, classes, terms = jacobians.shape
        free = jacobians.reshape(*front, classes * terms)[..., self.layout.free]
        result: Floats = np.einsum("...j,...j->...", free @ self.covariance, free)
        return np.maximum(result, 0.0)

    def scores(self, cells: Floats, offsets: Floats | None) -> Floats:
        """From rows as `Terms.centred` gives them."""
        scores = cells @ self.layout.parameters(self.theta)
        return scores if offsets is None else scores + offsets

    def predict(self, terms: Terms, offsets: Floats | None, critical: float) -> Floats:
        """(3, rows, classes): probabilities, and the ends of Wald intervals on their log odds.

        A row gets NaN if it holds one, or if separation leaves its scores undetermined.
        """
        layout, count = self.layout, self.layout.class_count
        result = np.full((3, terms.matrix.row_count, count), np.nan)

        def fill(run: slice) -> None:
            cells = terms.take(run).centred(layout.centre)
            scores = self.scores(cells, None if offsets is None else offsets[run])
            known = np.isfinite(scores).all(axis=1)
            for flat in () if self.flat is None else np.split(self.flat, count - 1):
                known &= ~changed_by(flat, cells).any(axis=1)
            cells, scores, own = cells[known], scores[known], result[:, run]
            own[0, known] = probabilities(scores)
            scores = np.column_stack([np.zeros(len(scores)), scores]) if count == 2 else scores
            for label in range(count):
                rivals = np.where(np.arange(count) == label, -np.inf, scores)
                against = np.logaddexp.reduce(rivals, axis=1)
                slopes = (np.arange(count) == label) - np.exp(rivals - against[:, None])
                reach = critical * np.sqrt(self.variances(slopes[:, 1:, None] * cells[:, None]))
                log_odds = scores[:, label] - against
                own[1:, known, label] = expit([log_odds - reach, log_odds + reach])

        with serial_blas:
            in_parallel(fill, pieces(result.shape[1], layout.shape[0] * layout.shape[1]))
        return result
