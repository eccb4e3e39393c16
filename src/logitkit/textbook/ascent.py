"""Gradient ascent on the summed log likelihood minus l2_penalty * |w|^2.

Column 0 of `feature_matrix` is the constant, and its coefficient is not penalised.
"""

import math
import warnings
from collections.abc import Callable
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.errors import InputError, LogitkitWarning
from logitkit.kernels.threads import serial_blas
from logitkit.problem.loss import probabilities
from logitkit.problem.objective import Objective
from logitkit.solvers.descent import oscillates
from logitkit.solvers.gradient_descent import fixed_steps
from logitkit.solvers.settings import check_count, check_step_size
from logitkit.textbook.inputs import as_codes, as_matrix, as_numbers, as_vector
from logitkit.textbook.packing import pack

# Packing costs about as much as this many iterations.
_WORTH_PACKING = 20


def predict_probability(feature_matrix: Any, coefficients: Any) -> Floats:
    """Each row's probability of the label +1."""
    matrix = as_matrix(feature_matrix, "feature_matrix")
    weights = as_vector(coefficients, matrix.column_count, "coefficients", "column")
    return probabilities(matrix.scores(weights[None], np.zeros(1)))[:, 1]


def feature_derivative_with_L2(
    errors: Any, feature: Any, coefficient: float, l2_penalty: float, feature_is_constant: bool
) -> float:
    """The derivative by one coefficient. An error is 1 or 0 minus the row's probability."""
    _check_penalty(l2_penalty)
    column = as_numbers(feature, "feature").ravel()
    derivative = as_vector(errors, len(column), "errors", "row") @ column
    return float(derivative - (0.0 if feature_is_constant else 2 * l2_penalty * coefficient))


def compute_log_likelihood_with_L2(
    feature_matrix: Any, sentiment: Any, coefficients: Any, l2_penalty: float
) -> float:
    """The summed log likelihood, minus the penalty."""
    objective = _objective(_dataset(feature_matrix, sentiment), l2_penalty)
    return -objective.evaluate(_parameters(objective, coefficients, "coefficients")).value


def print_progress(iteration: int, log_likelihood: float) -> None:
    print(f"iteration {iteration:3}: penalised log likelihood = {log_likelihood:.8f}")


def logistic_regression_with_L2(
    feature_matrix: Any,
    sentiment: Any,
    initial_coefficients: Any,
    step_size: float,
    l2_penalty: float,
    max_iter: int,
    report: Callable[[int, float], object] | None = print_progress,
) -> Floats:
    """The coefficients after exactly `max_iter` steps on the summed log likelihood.

    `report` gets the iteration and the penalised log likelihood after its update, for iterations
    0 to 15 and then ever more rarely. It prints them, unless it is None or another function.
    """
    check_step_size(step_size, "step_size")
    check_count(max_iter, "max_iter", 0)
    dataset = _dataset(feature_matrix, sentiment)
    objective = _objective(pack(dataset) if max_iter > _WORTH_PACKING else dataset, l2_penalty)
    start = _parameters(objective, initial_coefficients, "initial_coefficients")
    with serial_blas, np.errstate(over="ignore", invalid="ignore"):
        point = objective.evaluate(start)
        values, steps = [point.value], fixed_steps(objective, point, step_size, divisor=1.0)
        for iteration, point in enumerate(islice(steps, max_iter)):
            values.append(point.value)
            if report is not None and _is_reported(iteration):
                report(iteration, -point.value)
    if oscillates(values):
        warnings.warn(
            f"The log likelihood fell at some steps, so the step size {step_size:g} is too large "
            f"for l2_penalty={l2_penalty:g} on these rows. Lower it.",
            LogitkitWarning,
            stacklevel=2,
        )
    return point.parameters[:-1, 0]


def _is_reported(iteration: int) -> bool:
    """Up to 15, then every 10th to 100, every 100th to 1,000, and so on to every 10,000th."""
    return iteration <= 15 or iteration % min(10 ** int(math.log10(iteration)), 10_000) == 0


def _dataset(feature_matrix: Any, sentiment: Any) -> MemoryDataset:
    matrix = as_matrix(feature_matrix, "feature_matrix")
    return MemoryDataset(matrix, as_codes(sentiment, matrix.row_count, "sentiment"), 2)


def _objective(dataset: MemoryDataset, l2_penalty: float) -> Objective:
    """Column 0 stands in for the engine's own intercept, which stays at zero."""
    _check_penalty(l2_penalty)
    ridge = np.zeros((dataset.column_count + 1, 1))
    ridge[1:-1] = 2 * l2_penalty
    return Objective(dataset, ridge, fit_intercept=False)


def _parameters(objective: Objective, coefficients: Any, name: str) -> Floats:
    weights = as_vector(coefficients, objective.dataset.column_count, name, "column")
    return np.append(weights, 0.0)[:, None]


def _check_penalty(l2_penalty: object) -> None:
    if not (isinstance(l2_penalty, Real) and 0 <= float(l2_penalty) < math.inf):
        raise InputError(f"l2_penalty must be a finite number, zero or more, not {l2_penalty!r}.")
