"""Seeded problems that are hard for a solver, and a check of optimality that uses none."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax


@dataclass
class Problem:
    X: np.ndarray
    y: np.ndarray
    options: dict = field(default_factory=dict)
    weights: np.ndarray | None = None
    offsets: np.ndarray | None = None

    def objective(self, coefficients, intercepts):
        scores = self._scores(coefficients, intercepts)
        losses = logsumexp(scores, axis=1) - scores[np.arange(len(scores)), self.y]
        ridge, lasso = self._strengths()
        penalty = ridge / 2 * coefficients**2 + lasso * np.abs(coefficients)
        return self._weights() @ losses + penalty.sum()

    def violation(self, coefficients, intercepts):
        """The worst breach of the Karush-Kuhn-Tucker conditions.

        Each is in units of the slope that its column would have by chance, so columns' own units
        do not count.
        """
        lower, upper = self.options.get("bounds", (-np.inf, np.inf))
        if (coefficients < lower).any() or (coefficients > upper).any():
            return np.inf
        chances = softmax(self._scores(coefficients, intercepts), axis=1)
        errors = chances - np.eye(chances.shape[1])[self.y]
        errors = (errors * self._weights()[:, None])[:, -len(coefficients) :]
        has_intercept = self.options.get("fit_intercept", True)
        X = self.X - self.X.mean(axis=0, dtype=float) * has_intercept
        ridge, lasso = self._strengths()
        slopes = errors.T @ X + ridge * coefficients
        rising = slopes + np.where(coefficients >= 0, lasso, -lasso)
        falling = -slopes + np.where(coefficients <= 0, lasso, -lasso)
        gains = np.maximum(-rising * (coefficients < upper), -falling * (coefficients > lower))
        sizes = np.sqrt(self._weights() @ X**2 + ridge) + 1e-12
        level = np.abs(errors.sum(axis=0)).max() / np.sqrt(self._weights().sum())
        return max((gains / sizes).max(), level if has_intercept else np.abs(intercepts).max())

    def _scores(self, coefficients, intercepts):
        scores = self.X.astype(float) @ coefficients.T + intercepts
        if self.offsets is not None:
            scores += self.offsets.reshape(scores.shape)
        return np.column_stack([np.zeros(len(scores)), scores]) if scores.shape[1] == 1 else scores

    def _strengths(self):
        ratio = self.options.get("l1_ratio", 0.0)
        strengths = self.options.get("penalty_factor", 1.0) / self.options.get("C", 1.0)
        return (1 - ratio) * strengths, ratio * strengths

    def _weights(self):
        return np.ones(len(self.y)) if self.weights is None else self.weights


def labelled(rows=300, columns=6, classes=2, seed=0):
    """Plain data, on whose first few columns the labels depend."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, (X[:, :classes] + random.gumbel(size=(rows, classes))).argmax(axis=1)


def hard_problem(seed, classes, is_wide, has_zeros):
    random = np.random.default_rng([seed, classes, is_wide, has_zeros])
    rows = random.integers(30, 90) if is_wide else random.integers(300, 900)
    X = _columns(random, rows, random.integers(100, 300) if is_wide else 24, has_zeros)
    columns = X.shape[1]
    effects = random.normal(size=(columns, classes)) * (random.random((columns, 1)) < 0.4)
    scores = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9) @ effects
    scores *= 10 ** random.uniform(-0.5, 0.5) / (scores.std() + 1e-9)
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    y[:classes] = np.arange(classes)
    if seed % 3 == 0:
        X = (X if has_zeros else X + random.uniform(0, 100, columns)) * random.lognormal(
            0, 2, columns
        )
    options = {"C": 10 ** random.uniform(-1.5, 1), "l1_ratio": (0.0, 1.0, 0.5, 1.0)[seed % 4]}
    problem = Problem(X, y, options | {"fit_intercept": seed % 7 != 1})
    if random.random() < 0.4:
        problem.weights = random.integers(0, 4, rows) + (np.arange(rows) < classes) * 1.0
    if random.random() < 0.3:
        problem.offsets = random.normal(size=(rows, 1 if classes == 2 else classes))
    if random.random() < 0.3:
        problem.options["bounds"] = [(0, np.inf), (-0.3, 0.2), (0.01, 1)][random.integers(3)]
    if random.random() < 0.3:
        problem.options["penalty_factor"] = random.uniform(0.1, 3, columns)
        # An unpenalised column that is mostly zeros could separate the classes.
        problem.options["penalty_factor"][0] *= has_zeros
    return problem


def _columns(random, rows, columns, has_zeros):
    X, kind = random.normal(size=(rows, columns)), random.integers(4)
    if has_zeros and kind < 2:
        rates = 3 / np.arange(1, columns + 1) * random.lognormal(0, 0.7, (rows, 1))
        return random.poisson(rates).astype(float)
    if has_zeros:
        levels = [random.choice(6, rows, p=random.dirichlet(np.ones(6))) for _ in X.T[::6]]
        return np.hstack([np.eye(6)[own] for own in levels])
    if kind == 0:
        return 0.1 * X + random.normal(size=(rows, 1))
    if kind == 1:
        return np.hstack([X, X[:, :5] + 1e-3 * random.normal(size=(rows, 5))])
    return np.exp(1.5 * X) if kind == 2 else X


def stored(X, storage):
    return sparse.csr_array(X) if storage == "sparse" else X
