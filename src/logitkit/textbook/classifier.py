"""A two-class model that keeps the record of its own descent."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any, Self

import numpy as np

from logitkit.arrays import Array, Floats, Integers
from logitkit.data.dataset import MemoryDataset
from logitkit.errors import InputError
from logitkit.kernels.threads import serial_blas
from logitkit.problem.loss import most_likely
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.descent import oscillates, sound_floor
from logitkit.solvers.gradient_descent import fixed_steps
from logitkit.solvers.settings import check_count, check_step_size
from logitkit.solvers.sgd import fixed_epochs, fixed_rule
from logitkit.textbook.inputs import as_codes, as_matrix, as_vector

# Relative to the loss: a change that counts as none, and a distance that counts as arrived.
_UNCHANGED, _NEAR = 1e-6, 1e-3


class DescentClassifier:
    """Unpenalised logistic regression by fixed steps of size `alpha` on the mean loss, from zero.

    Labels are +1 and -1, or 1 and 0. `random_state` seeds the shuffles of `fit_stochastic`.

    Attributes
    ----------
    w : the coefficients, with the intercept last.
    loss_history, score_history : the mean loss and the accuracy after each epoch.
    converged_ : whether the loss ended within 0.1% of its minimum. If not, the fit warns.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, alpha: float = 0.1, max_epochs: int = 1000) -> Self:
        """Gradient descent: one step on all rows in each epoch."""
        start, objective = _prepare(X, y, alpha, max_epochs)
        points = fixed_steps(objective, start, alpha)
        return self._follow(objective, start, islice(points, max_epochs), y, f"alpha={alpha:g}")

    def fit_stochastic(
        self,
        X: Any,
        y: Any,
        alpha: float = 0.1,
        max_epochs: int = 1000,
        batch_size: int = 10,
        momentum: float = 0.0,
    ) -> Self:
        """Each epoch reshuffles the rows and steps once per batch; the last batch may be short.

        Each step adds `momentum` times the step before it.
        """
        check_count(batch_size, "batch_size", 1)
        if self.random_state is not None:
            check_count(self.random_state, "random_state", 0)
        if not (isinstance(momentum, Real) and 0 <= momentum < 1):
            raise InputError(f"momentum must be at least 0 and below 1, not {momentum!r}.")
        start, objective = _prepare(X, y, alpha, max_epochs)
        rule = fixed_rule(objective, alpha, int(batch_size))
        rule = replace(rule, momentum=momentum, velocity=np.zeros_like(start.parameters))
        random = np.random.default_rng(self.random_state)
        points = islice(fixed_epochs(objective, start, rule, alpha, random), max_epochs)
        step = f"alpha={alpha:g} with batch_size={batch_size}"
        return self._follow(objective, start, points, y, step)

    def gradient(self, w: Any, X: Any, y: Any) -> Floats:
        """The mean loss's gradient. `X` may already end with a column of ones for the intercept."""
        objective = _objective(X, y)
        count = objective.dataset.column_count
        length = count if np.size(w) == count else count + 1
        parameters = np.zeros((count + 1, 1))
        parameters[:length, 0] = as_vector(w, length, "w", "column and the intercept")
        return objective.evaluate(parameters).gradient[:length, 0] / objective.dataset.row_count

    def predict(self, X: Any) -> Array:
        """The more likely label of each row."""
        codes = self._predict_codes(X)
        return self._labels[codes]

    def score(self, X: Any, y: Any) -> float:
        """The share of rows that are predicted correctly."""
        predicted = self._predict_codes(X)
        return float(np.mean(predicted == as_codes(y, len(predicted), "y")))

    def _predict_codes(self, X: Any) -> Integers:
        if not hasattr(self, "w"):
            raise InputError("This model is not fitted yet. Call fit or fit_stochastic first.")
        matrix, count = as_matrix(X, "X"), len(self.w) - 1
        if matrix.column_count != count:
            raise InputError(f"X has {matrix.column_count} columns, but the model has {count}.")
        return most_likely(matrix.scores(self.w[None, :-1], self.w[-1:]))

    def _follow(
        self, objective: Objective, start: Point, points: Iterator[Point], y: Any, step: str
    ) -> Self:
        """Record each epoch until the loss no longer changes. Tiny steps do not pass for that."""
        dataset = objective.dataset
        assert isinstance(dataset, MemoryDataset)
        values, scores, floor = [start.value], [], None
        with serial_blas, np.errstate(over="ignore", invalid="ignore", under="ignore"):
            for point in points:
                w = point.parameters[:, 0]
                right = most_likely(dataset.scores(w[None, :-1], w[-1:])) == dataset.labels
                scores.append(float(right.mean()))
                values.append(point.value)
                if abs(values[-2] - point.value) <= _UNCHANGED * point.value:
                    floor = _minimum(objective) if floor is None else floor
                    if point.value <= (1 + _NEAR) * floor:
                        break
            floor = _minimum(objective) if floor is None else floor
        self.w, self.score_history = w, scores
        self.loss_history = [value / dataset.row_count for value in values[1:]]
        self.converged_ = values[-1] <= (1 + _NEAR) * floor
        # Not by sorting: as text, "+1" comes before "-1".
        self._labels: Array = np.asarray(y).ravel()[
            [dataset.labels.argmin(), dataset.labels.argmax()]
        ]
        if not self.converged_:
            # Importing scikit-learn takes longer than most fits do.
            from sklearn.exceptions import ConvergenceWarning

            advice = _advice(values, floor, dataset.row_count, step)
            warnings.warn(advice, ConvergenceWarning, stacklevel=3)
        return self


def _objective(X: Any, y: Any) -> Objective:
    matrix = as_matrix(X, "X")
    dataset = MemoryDataset(matrix, as_codes(y, matrix.row_count, "y"), 2)
    return Objective(dataset, np.zeros((matrix.column_count + 1, 1)), fit_intercept=True)


def _prepare(X: Any, y: Any, alpha: float, max_epochs: int) -> tuple[Point, Objective]:
    check_step_size(alpha, "alpha")
    check_count(max_epochs, "max_epochs", 1)
    objective = _objective(X, y)
    if not objective.dataset.class_totals.all():
        raise InputError("y has only one class. Both are needed.")
    return objective.evaluate(np.zeros_like(objective.ridge)), objective


def _minimum(objective: Objective) -> float:
    """Sought from zero and on centred columns, however far the descent has strayed."""
    centred = replace(objective, dataset=objective.dataset.centred()[0])
    return sound_floor(centred, centred.evaluate(np.zeros_like(objective.ridge)), _NEAR / 100)


def _advice(values: list[float], floor: float, row_count: int, step: str) -> str:
    state = (
        f"The fit did not converge: after {len(values) - 1:,} epochs the loss is "
        f"{values[-1] / row_count:.4g}"
    )
    # Below ln 2 in all, no row can be on the wrong side.
    if floor < np.log(2) and not oscillates(values):
        return (
            f"{state}. The classes can be separated perfectly, so it has no minimum. "
            "LogisticRegression adds a penalty, which gives it one."
        )
    state += f", and its minimum is {floor / row_count:.4g}."
    if oscillates(values):
        return f"{state} It oscillates, so {step} is too large a step. Lower alpha."
    return f"{state} It is still falling. Raise max_epochs or alpha, or scale the columns."
