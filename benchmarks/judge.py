"""Scores any contestant's coefficients, sharing no code with any of them."""

import numpy as np
from scipy import sparse

TARGET_GAP = 1e-6


def objective(X, y, C: float, coefficients, intercepts, l1_ratio: float = 0.0) -> float:
    """Summed log loss plus the penalty. `coefficients` has one row, or one row per class."""
    coefficients = np.atleast_2d(np.asarray(coefficients, dtype=np.float64))
    # einsum leaves BLAS asleep: its idle threads would spin while the next fit is timed.
    products = X @ coefficients.T if sparse.issparse(X) else np.einsum("ij,kj", X, coefficients)
    scores = products + np.ravel(intercepts)
    if len(coefficients) == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    losses = np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(y)), y]
    penalty = (1 - l1_ratio) / 2 * np.sum(coefficients**2) + l1_ratio * np.abs(coefficients).sum()
    return float(losses.sum() + penalty / C)


def relative_gap(value: float, optimum: float) -> float:
    """How far above the optimum a value lies; infinitely far for a fit that broke down."""
    return (value - optimum) / optimum if np.isfinite(value) else np.inf
