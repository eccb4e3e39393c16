"""Turn the options that the estimators share into the engine's penalty and settings."""

import math
import sys
import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from logitkit.arrays import Floats
from logitkit.data.dataset import Dataset
from logitkit.errors import InputError, LogitkitWarning
from logitkit.problem.penalty import Penalty
from logitkit.selection.spread import column_variances
from logitkit.solvers.settings import SolverSettings

# They name methods, not problems, and "auto" reaches the optimum that each of them aims for.
_SCIKIT_LEARN_SOLVERS = ("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
_NAMED_RATIOS = {"l2": 0.0, "l1": 1.0}
_SIGNS = {"positive": (0.0, None), "negative": (None, 0.0)}


def solver_settings(estimator: Any) -> SolverSettings:
    if not isinstance(estimator.fit_intercept, bool | np.bool_):
        raise InputError(f"fit_intercept must be True or False, not {estimator.fit_intercept!r}.")
    if estimator.dual or estimator.intercept_scaling != 1:
        warnings.warn(
            "dual and intercept_scaling have no effect: the intercept is never penalised, and the "
            "method is chosen from the data. Leave them out.",
            LogitkitWarning,
            stacklevel=4,
        )
    if not (estimator.n_jobs is None or isinstance(estimator.n_jobs, Integral)):
        raise InputError(f"n_jobs must be a whole number or None, not {estimator.n_jobs!r}.")
    solver = "auto" if estimator.solver in _SCIKIT_LEARN_SOLVERS else estimator.solver
    seed = estimator.random_state
    if seed is not None and not isinstance(seed, Integral):
        seed = check_random_state(seed).randint(2**31)
    return SolverSettings(
        solver=solver,
        tol=number(estimator.tol, "tol"),
        max_iter=_iteration_limit(estimator.max_iter),
        fit_intercept=bool(estimator.fit_intercept),
        step_size=estimator.step_size,
        batch_size=estimator.batch_size,
        seed=None if seed is None else int(seed),
        on_iteration=_print_iteration if estimator.verbose else None,
    )


def named_penalty(name: Any, C: Any, l1_ratio: Any) -> tuple[float, float]:
    """C and l1_ratio, as scikit-learn's older `penalty=` spells them."""
    if name == "elasticnet" and l1_ratio is None:
        raise InputError("penalty='elasticnet' needs an l1_ratio, such as 0.5.")
    C, ratio = number(C, "C"), 0.0 if l1_ratio is None else number(l1_ratio, "l1_ratio")
    if name in ("deprecated", "elasticnet"):
        return C, ratio
    if name not in (None, *_NAMED_RATIOS):
        raise InputError(f"penalty must be 'l1', 'l2', 'elasticnet' or None, not {name!r}.")
    meant = (math.inf, 0.0) if name is None else (C, _NAMED_RATIOS[name])
    if C not in (1.0, meant[0]) or ratio not in (0.0, meant[1]):
        warnings.warn(
            f"penalty={name!r} overrules C={C} and l1_ratio={ratio}. Give only C and l1_ratio.",
            LogitkitWarning,
            stacklevel=3,
        )
    return meant


def penalty_shape(estimator: Any, l1_ratio: float, dataset: Dataset) -> Penalty:
    """Call after the estimator has seen X, since columns may be given by name."""
    factors = lower = upper = None
    if estimator.penalty_factor is not None:
        factors = _per_column(estimator, estimator.penalty_factor, 1.0, "penalty_factor")
    if estimator.bounds is not None:
        lows, highs = _limits(estimator.bounds)
        lower = _per_column(estimator, lows, -math.inf, "bounds")
        upper = _per_column(estimator, highs, math.inf, "bounds")
    scales = None
    if estimator.standardize:
        variances = column_variances(dataset)
        scales = np.sqrt(np.where(variances > 0, variances, 1.0))
    return Penalty(l1_ratio, factors, scales, lower, upper)


def count_or_values(Cs: Any) -> int | Floats:
    if isinstance(Cs, Integral) and int(Cs) > 0:
        return int(Cs)
    values = np.asarray(Cs)
    if (
        values.ndim != 1
        or values.dtype.kind not in "iuf"
        or not (len(values) and (values > 0).all())
    ):
        raise InputError(f"Cs must be a count, or a list of numbers above zero, not {Cs!r}.")
    return values.astype(np.float64)


def number(value: Any, name: str) -> float:
    if not isinstance(value, Real | np.bool_):
        raise InputError(f"{name} must be a number, not {value!r}.")
    return float(value)


def _iteration_limit(max_iter: Any) -> int | None:
    """A float such as 1e4 will do."""
    if max_iter is None:
        return None
    if not number(max_iter, "max_iter").is_integer():
        raise InputError(f"max_iter must be a whole number or None, not {max_iter!r}.")
    return int(max_iter)


def _limits(bounds: Any) -> tuple[Any, Any]:
    """The lower and the upper limits, each in a form that `_per_column` takes."""

    def pair(given: Any) -> tuple[Any, Any]:
        low, high = _SIGNS[given] if isinstance(given, str) else given
        return low, high

    try:
        if isinstance(bounds, Mapping):
            lows = {column: pair(own)[0] for column, own in bounds.items()}
            return lows, {column: pair(own)[1] for column, own in bounds.items()}
        # SciPy's form. With two columns, only its types tell it from (lower, upper).
        if isinstance(bounds, list) and all(isinstance(own, tuple | str) for own in bounds):
            return pair(zip(*map(pair, bounds), strict=True))
        return pair(bounds)
    except (KeyError, TypeError, ValueError):
        raise InputError(
            "bounds must be (lower, upper), 'positive' or 'negative', or a list or dict of those "
            f"by column, not {bounds!r}."
        ) from None


def _per_column(estimator: Any, given: Any, default: float, name: str) -> Floats:
    """One number per column, from one for all, a sequence, or a dict by position or name."""
    count = estimator.n_features_in_
    if hasattr(given, "keys") and all(isinstance(key, str) for key in given.keys()):  # noqa: SIM118
        given = dict(given)  # A pandas Series of names need not be in the columns' order.
    if isinstance(given, Mapping):
        names = {text: at for at, text in enumerate(getattr(estimator, "feature_names_in_", ()))}
        values: Any = [default] * count
        for column, value in given.items():
            position = names.get(column, column)
            if not (isinstance(position, Integral) and -count <= int(position) < count):
                raise InputError(f"{name} names the column {column!r}, which X does not have.")
            values[position] = value
    else:
        values = given if np.iterable(given) and not isinstance(given, str) else [given] * count
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} values, but X has {count} columns.")
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        return values.astype(np.float64)
    return np.array([default if value is None else number(value, name) for value in values])


def _print_iteration(iteration: int, objective: float, gap: float) -> None:
    print(f"iteration {iteration}: objective {objective:.10g}, gap {gap:.1e}", file=sys.stderr)
