"""Gradient ascent on the summed log likelihood minus l2_penalty * |w|^2.

Column 0 of `feature_matrix` is the constant, and its coefficient is not penalised.
"""

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.dataset import MemoryDataset
from logitkit.data.separate import separate_loss_sums
from logitkit.errors import InputError, LogitkitWarning
from logitkit.kernels.threads import serial_blas
from logitkit.problem.loss import probabilities
from logitkit.solvers.descent import oscillates, refuse_divergence
from logitkit.solvers.settings import check_count, check_step_size
from logitkit.textbook.inputs import as_codes, as_matrix, as_numbers, as_vector
from logitkit.textbook.packing import pack

# Packing costs about as much as this many iterations.
_WORTH_PACKING = 20


@dataclass(frozen=True)
class Ascent:
    """The outcome of one run."""

    l2_penalty: float
    coefficients: Floats
    # Penalised, after the update of each reported iteration.
    log_likelihoods: dict[int, float]


def predict_probability(feature_matrix: Any, coefficients: Any) -> Floats:
    """Each row's probability of the label +1."""
    matrix = as_matrix(feature_matrix, "feature_matrix")
    weights = as_vector(coefficients, matrix.column_count, "coefficients", "column")
    return probabilities(matrix.scores(weights[None], np.zeros(1)))[:, 1]


def feature_derivative_with_L2(
    errors: Any, feature: Any, coefficient: float, l2_penalty: float, feature_is_constant: bool
) -> float:
    """The derivative by one coefficient. An error is 1 or 0 minus the row's probability."""
    l2_penalty = _checked_penalty(l2_penalty)
    column = as_numbers(feature, "feature").ravel()
    derivative = as_vector(errors, len(column), "errors", "row") @ column
    return float(derivative - (0.0 if feature_is_constant else 2 * l2_penalty * coefficient))


def compute_log_likelihood_with_L2(
    feature_matrix: Any, sentiment: Any, coefficients: Any, l2_penalty: float
) -> float:
    """The summed log likelihood, minus the penalty."""
    dataset = _dataset(feature_matrix, sentiment)
    weights = as_vector(coefficients, dataset.column_count, "coefficients", "column")
    likelihood = _Likelihood(dataset, len(weights))
    return float(likelihood.at(weights[:, None], [_checked_penalty(l2_penalty)])[0][0])


def _print_progress(iteration: int, log_likelihood: float) -> None:
    print(f"iteration {iteration:3}: penalised log likelihood = {log_likelihood:.8f}")


def logistic_regression_with_L2(
    feature_matrix: Any,
    sentiment: Any,
    initial_coefficients: Any,
    step_size: float,
    l2_penalty: float,
    max_iter: int,
    report: Callable[[int, float], object] | None = _print_progress,
) -> Floats:
    """The coefficients after exactly `max_iter` steps on the summed log likelihood.

    `report` gets the iteration and the penalised log likelihood after its update, for iterations
    0 to 15 and then ever more rarely. It prints them, unless it is None or another function.
    """
    (ascent,) = _ascend(
        feature_matrix, sentiment, initial_coefficients, step_size, [l2_penalty], max_iter, report
    )
    return ascent.coefficients


def compare_penalties(
    feature_matrix: Any,
    sentiment: Any,
    initial_coefficients: Any,
    step_size: float,
    l2_penalties: Iterable[float],
    max_iter: int,
) -> list[Ascent]:
    """The run of `logistic_regression_with_L2` for each penalty, in passes that they share."""
    return _ascend(
        feature_matrix, sentiment, initial_coefficients, step_size, l2_penalties, max_iter, None
    )


def _ascend(
    feature_matrix: Any,
    sentiment: Any,
    initial_coefficients: Any,
    step_size: float,
    l2_penalties: Iterable[float],
    max_iter: int,
    report: Callable[[int, float], object] | None,
) -> list[Ascent]:
    check_step_size(step_size, "step_size")
    check_count(max_iter, "max_iter", 0)
    dataset = _dataset(feature_matrix, sentiment)
    start = as_vector(initial_coefficients, dataset.column_count, "initial_coefficients", "column")
    penalties = [_checked_penalty(l2_penalty) for l2_penalty in l2_penalties]
    if not penalties:
        raise InputError("l2_penalties is empty. Give at least one.")
    likelihood = _Likelihood(pack(dataset) if max_iter > _WORTH_PACKING else dataset, len(start))
    coefficients = np.tile(start[:, None], len(penalties))
    with serial_blas, np.errstate(over="ignore", invalid="ignore"):
        values, gradients = likelihood.at(coefficients, penalties)
        history, usual = [values], dataset.row_count - values.min()
        for iteration in range(max_iter):
            coefficients += step_size * gradients
            values, gradients = likelihood.at(coefficients, penalties)
            refuse_divergence(-values.min(), usual, step_size)
            history.append(values)
            if report is not None and _is_reported(iteration):
                report(iteration, float(values[0]))
    runs = []
    for l2_penalty, own, final in zip(penalties, np.array(history).T, coefficients.T, strict=True):
        if oscillates((-own).tolist()):
            warnings.warn(
                f"The log likelihood fell at some steps, so the step size {step_size:g} is too "
                f"large for l2_penalty={l2_penalty:g} on these rows. Lower it.",
                LogitkitWarning,
                stacklevel=3,
            )
        reported = {at: float(own[at + 1]) for at in filter(_is_reported, range(max_iter))}
        runs.append(Ascent(l2_penalty, final.copy(), reported))
    return runs


class _Likelihood:
    """The penalised log likelihood and its gradient, for a column of coefficients per penalty."""

    def __init__(self, dataset: MemoryDataset, count: int) -> None:
        self._dataset, self._places = dataset, np.arange(count)
        if dataset.column_count < count:
            # The constant has been left out, and the engine's intercept comes last.
            self._places = np.roll(self._places, 1)

    def at(self, coefficients: Floats, penalties: list[float]) -> tuple[Floats, Floats]:
        parameters = np.zeros((self._dataset.column_count + 1, len(penalties)))
        parameters[self._places] = coefficients
        losses, sums = self._dataset.add_up(partial(separate_loss_sums, parameters=parameters))
        pull = coefficients * penalties
        pull[0] = 0.0
        return -losses - (pull * coefficients).sum(axis=0), -sums[self._places] - 2 * pull


def _is_reported(iteration: int) -> bool:
    """Up to 15, then every 10th to 100, every 100th to 1,000, and so on to every 10,000th."""
    return iteration <= 15 or iteration % min(10 ** int(math.log10(iteration)), 10_000) == 0


def _dataset(feature_matrix: Any, sentiment: Any) -> MemoryDataset:
    matrix = as_matrix(feature_matrix, "feature_matrix")
    return MemoryDataset(matrix, as_codes(sentiment, matrix.row_count, "sentiment"), 2)


def _checked_penalty(l2_penalty: object) -> float:
    if not (isinstance(l2_penalty, Real) and 0 <= float(l2_penalty) < math.inf):
        raise InputError(f"l2_penalty must be a finite number, zero or more, not {l2_penalty!r}.")
    return float(l2_penalty)
