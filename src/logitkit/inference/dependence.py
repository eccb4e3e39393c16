"""Parameters that the data cannot tell from a combination of earlier ones."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from logitkit.arrays import Booleans, Floats, Integers

# A column is dependent when the earlier ones leave less than this share of its sum of squares.
_LEAST_SHARE = 1e-10
_NO_INFORMATION = 1e-200
# With columns of equal length, a smaller part of a combination is rounding.
NEGLIGIBLE_PART = 1e-6


@dataclass(frozen=True, eq=False)
class Dependence:
    independent: Booleans
    flat: Floats
    """(parameters, dependent ones): for each, a direction that changes no probability.

    It is 1 in its own parameter and 0 in the other dependent ones.
    """


def find_dependence(information: Floats, order: Integers) -> Dependence:
    """Of each dependent set, the parameter that comes last in `order` is the one marked."""
    size, diagonal = len(order), information.diagonal()
    informed = diagonal > _NO_INFORMATION
    scales = np.where(informed, diagonal, 1.0) ** -0.5
    scaled = (information * (scales * informed) * (scales * informed)[:, None])[
        np.ix_(order, order)
    ]
    if smallest_pivot(scaled) > _LEAST_SHARE:
        return Dependence(np.ones(size, dtype=bool), np.zeros((size, 0)))
    # LAPACK's pivoted factorisation would choose by size, and not keep the user's first columns.
    lower, kept = np.zeros((size, size)), np.zeros(size, dtype=bool)
    for at in range(size):
        rest = scaled[at:, at] - lower[at:, :at] @ lower[at, :at]
        kept[at] = rest[0] > _LEAST_SHARE
        if kept[at]:
            lower[at:, at] = rest / np.sqrt(rest[0])
    parts = solve_triangular(lower[kept][:, kept].T, lower[~kept][:, kept].T)
    flat = np.zeros((size, size - kept.sum()))
    flat[order[kept]] = -np.where(np.abs(parts) > NEGLIGIBLE_PART, parts, 0.0)
    flat[order[~kept], np.arange(flat.shape[1])] = 1.0
    flat *= scales[:, None] / scales[order[~kept]]
    return Dependence(kept[np.argsort(order)], flat[:, np.argsort(order[~kept])])


def smallest_pivot(information: Floats) -> float:
    """The least share of a parameter's curvature that is its own; 0 for a singular matrix."""
    if not len(information):
        return 1.0
    lower, failed = lapack.dpotrf(information, lower=True)
    if failed or information.diagonal().min() <= _NO_INFORMATION:
        return 0.0
    return float((lower.diagonal() ** 2 / information.diagonal()).min())


def changed_by(directions: Floats, combinations: Floats) -> Booleans:
    """(combinations, directions): whether moving along the direction changes the combination."""
    sizes = np.abs(combinations) @ np.abs(directions)
    result: Booleans = np.abs(combinations @ directions) > NEGLIGIBLE_PART * sizes
    return result
