"""Firth's penalised likelihood: the loss minus half the log determinant of the information."""

import math

import numpy as np
from scipy.linalg import lapack

from logitkit.arrays import Array, Floats
from logitkit.inference.likelihood import Likelihood, Spot, Surface
from logitkit.inference.sample import add_pieces, pieces
from logitkit.kernels.compiling import read_only
from logitkit.kernels.firth import HEIGHT, TERMS, add_information, add_pull
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count


def penalised(likelihood: Likelihood) -> Surface:
    two_classes = likelihood.layout.class_count == 2
    return _TwoClasses(likelihood) if two_classes else _ManyClasses(likelihood)


class _TwoClasses:
    def __init__(self, likelihood: Likelihood) -> None:
        sample, layout = likelihood.sample, likelihood.layout
        self._count, tiles = len(layout.free), -(-len(sample.labels) // HEIGHT)
        size = -(-self._count // TERMS) * TERMS
        self._cells = np.zeros((tiles, size, HEIGHT))

        def fill(run: slice) -> None:
            rows = sample.terms.take(slice(run.start * HEIGHT, run.stop * HEIGHT))
            cells = _tiled(rows.centred(layout.centre)).transpose(0, 2, 1)
            # Choosing among terms costs more than all the rest.
            chosen = cells if cells.shape[1] == self._count else cells[:, layout.free]
            self._cells[run, : self._count] = chosen

        in_parallel(fill, pieces(tiles, size * HEIGHT, least=1))
        offsets = np.zeros(len(sample.labels)) if sample.offsets is None else sample.offsets[:, 0]
        self._rows = [
            _tiled(each) for each in (sample.labels.astype(np.int64), sample.row_weights, offsets)
        ]
        self._runs = even_ranges(tiles, thread_count(self._cells.size * (1 + size / 16)))
        # The padding's share of the information is the identity, which changes nothing.
        self._padding = np.diag(np.arange(size) >= self._count).astype(np.float64)
        self._latest: tuple[Floats, Floats] | None = None

    def information(self, theta: Floats) -> Floats:
        latest = self._latest
        sums = latest[1] if latest and latest[0] is theta else self._first_pass(theta)[1]
        lower = sums[: self._count, : self._count]
        return np.where(np.tri(self._count, dtype=bool), lower, lower.T)

    def evaluate(self, theta: Floats) -> Spot:
        loss, sums, skews = self._first_pass(theta)
        self._latest, gradient = (theta, sums), sums[-1]
        lower, failed = lapack.dpotrf(sums[:-1] + self._padding, lower=True)
        if failed:
            return Spot(theta, math.inf, gradient[: self._count])
        root = lapack.dtrtri(lower, lower=True)[0]

        def second_pass(run: tuple[int, int]) -> Floats:
            pull = np.zeros(len(root))
            add_pull(self._cells, skews, root, *run, pull)
            return pull

        for pull in in_parallel(second_pass, self._runs):
            gradient = gradient - 0.5 * pull
        return Spot(theta, loss - float(np.log(lower.diagonal()).sum()), gradient[: self._count])

    def _first_pass(self, theta: Floats) -> tuple[float, Floats, Floats]:
        tiles, size, _ = self._cells.shape
        skews, (labels, weights, offsets) = np.empty((tiles, HEIGHT)), self._rows

        def add(run: tuple[int, int]) -> tuple[float, Floats]:
            sums = np.zeros((size + 1, size))
            loss = add_information(self._cells, labels, weights, offsets, theta, *run, skews, sums)
            return loss, sums

        (loss, sums), *others = in_parallel(add, self._runs)
        for more_loss, more_sums in others:
            loss, sums = loss + more_loss, sums + more_sums
        return loss, sums, skews


class _ManyClasses:
    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        # Every class has the same terms.
        self._terms = np.unique(likelihood.layout.free_terms)

    def information(self, theta: Floats) -> Floats:
        return self._likelihood.information(theta)

    def evaluate(self, theta: Floats) -> Spot:
        likelihood = self._likelihood
        plain = likelihood.evaluate(theta)
        lower, failed = lapack.dpotrf(likelihood.information(theta), lower=True)
        if failed:
            return Spot(theta, math.inf, plain.gradient)
        root = lapack.dtrtri(lower, lower=True)[0]
        pull = self._pull(root.T @ root, likelihood.probabilities(theta))
        value = plain.value - float(np.log(lower.diagonal()).sum())
        return Spot(theta, value, plain.gradient - 0.5 * pull)

    def _pull(self, inverse: Floats, chances: Floats) -> Floats:
        """The gradient of the log determinant."""
        sample, layout = self._likelihood.sample, self._likelihood.layout
        count = layout.shape[0]

        def add(run: slice) -> Floats:
            cells = sample.terms.take(run).centred(layout.centre).T[self._terms]
            own = chances[run, 1:].T
            images = inverse.reshape(-1, len(cells)) @ cells
            # The covariance of each row's scores, by class and class.
            spread = np.einsum("kjli,ji->kli", images.reshape(count, len(cells), count, -1), cells)
            gains = np.einsum("kki->ki", spread) - 2 * np.einsum("kli,li->ki", spread, own)
            gains -= (own * gains).sum(axis=0)
            result: Floats = ((sample.row_weights[run] * own * gains) @ cells.T).ravel()
            return result

        return add_pieces(add, pieces(len(chances), count * len(inverse)))


def _tiled(rows: Array) -> Array:
    """(tiles, HEIGHT, ...), with zeros after the last row."""
    if lacking := -len(rows) % HEIGHT:
        rows = np.concatenate([rows, np.zeros((lacking, *rows.shape[1:]), rows.dtype)])
    # Read-only and writable arrays would each be compiled for.
    return read_only(np.ascontiguousarray(rows).reshape(-1, HEIGHT, *rows.shape[1:]))
