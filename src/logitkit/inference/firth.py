"""Firth's penalised likelihood: the loss minus half the log determinant of the information."""

import math

import numpy as np
from scipy.linalg import lapack

from logitkit.arrays import Floats
from logitkit.inference.likelihood import Likelihood, Spot
from logitkit.inference.sample import add_pieces, pieces


class Firth:
    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood, layout = likelihood, likelihood.layout
        # Every class has the same terms.
        terms = np.unique(layout.free_terms)
        rows = len(likelihood.sample.labels)
        self._runs = pieces(rows, 2 * len(terms) * layout.shape[0] ** 2)
        # A fit reads these many times, and each piece's products are quickest with rows last.
        self._cells = {
            run.start: np.ascontiguousarray(
                likelihood.sample.terms.take(run).centred(layout.centre).T[terms]
            )
            for run in self._runs
        }

    def information(self, theta: Floats) -> Floats:
        return self._likelihood.information(theta)

    def evaluate(self, theta: Floats) -> Spot:
        likelihood = self._likelihood
        plain, chances = likelihood.evaluate(theta), likelihood.probabilities(theta)
        weights = likelihood.sample.row_weights
        if chances.shape[1] == 2:
            curvatures = weights * chances[:, 0] * chances[:, 1]
            information = self._gram(np.sqrt(curvatures))
        else:
            information = likelihood.information(theta)
        lower, failed = lapack.dpotrf(information, lower=True)
        if failed:
            return Spot(theta, math.inf, plain.gradient)
        root = lapack.dtrtri(lower, lower=True)[0]
        if chances.shape[1] == 2:
            pull = self._two_class_pull(root, curvatures * (chances[:, 0] - chances[:, 1]))
        else:
            pull = self._many_class_pull(root.T @ root, chances, weights)
        value = plain.value - float(np.log(lower.diagonal()).sum())
        return Spot(theta, value, plain.gradient - 0.5 * pull)

    def _gram(self, roots: Floats) -> Floats:
        def add(run: slice) -> Floats:
            scaled = self._cells[run.start] * roots[run]
            return scaled @ scaled.T

        return add_pieces(add, self._runs)

    def _two_class_pull(self, root: Floats, skews: Floats) -> Floats:
        """The gradient of the log determinant."""

        def add(run: slice) -> Floats:
            cells = self._cells[run.start]
            whitened = root @ cells
            result: Floats = cells @ (np.einsum("ji,ji->i", whitened, whitened) * skews[run])
            return result

        return add_pieces(add, self._runs)

    def _many_class_pull(self, inverse: Floats, chances: Floats, weights: Floats) -> Floats:
        count = chances.shape[1] - 1

        def add(run: slice) -> Floats:
            cells, own = self._cells[run.start], chances[run, 1:].T
            images = inverse.reshape(-1, len(cells)) @ cells
            # The covariance of each row's scores, by class and class.
            spread = np.einsum("kjli,ji->kli", images.reshape(count, len(cells), count, -1), cells)
            gains = np.einsum("kki->ki", spread) - 2 * np.einsum("kli,li->ki", spread, own)
            gains -= (own * gains).sum(axis=0)
            result: Floats = ((weights[run] * own * gains) @ cells.T).ravel()
            return result

        return add_pieces(add, self._runs)
