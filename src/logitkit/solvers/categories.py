"""Runs of columns that add up to one in every row, as the levels of a category do.

Raising all levels and lowering the intercept changes no score, so only the ridge curves that
direction. A diagonal takes it for thousands of times stiffer, and L-BFGS then crawls along it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Array, Floats, Integers
from logitkit.problem.objective import Objective, Point

_ROUNDING = 1e-10


@dataclass(frozen=True)
class Categories:
    # The levels' columns, and where each category begins among them and how many it has.
    columns: Integers
    starts: Integers
    sizes: Integers
    # Each level's ridge.
    ridge: Floats

    def around(self, invert: Callable[[Array], Array], gradient: Array) -> Array:
        """An inverse Hessian that is exact along the flat directions, and `invert` across them."""
        curvatures = np.add.reduceat(self.ridge, self.starts)
        along = (np.add.reduceat(gradient[self.columns], self.starts) - gradient[-1]) / curvatures
        across = gradient.copy()
        across[self.columns] -= self.ridge * np.repeat(along, self.sizes, axis=0)
        result = invert(across)
        along -= np.add.reduceat(self.ridge * result[self.columns], self.starts) / curvatures
        result[self.columns] += np.repeat(along, self.sizes, axis=0)
        result[-1] -= along.sum(axis=0)
        return result


def find_categories(objective: Objective, point: Point) -> Categories | None:
    """From the sums of one pass: a category's curvatures and residuals add up to the intercept's.

    Where rows' scores differ, both hardly ever agree by chance, and if they do, it only costs time.
    """
    assert point.moments is not None
    if not (objective.fit_intercept and point.parameters[:-1].any()):
        return None
    (sums, squares), ridge = point.moments[..., 0], objective.ridge[:, 0]
    is_level = (np.abs(sums - squares) <= _ROUNDING * squares) & (ridge > 0)
    stretches = np.add.reduceat(sums * is_level, np.append(0, np.flatnonzero(~is_level)))
    if not stretches.max() > (1 - _ROUNDING) * sums[-1]:
        return None
    # Any other column counts as two, so that no run includes it.
    shares = np.append(0.0, np.where(is_level, sums / sums[-1], 2.0)[:-1].cumsum())
    residuals = np.append(0.0, (point.gradient[:, 0] - ridge * point.parameters[:, 0]).cumsum())
    ends = np.searchsorted(shares, shares + 1 - _ROUNDING).clip(max=len(shares) - 1)
    excess = residuals[ends] - residuals[:-1] - (residuals[-1] - residuals[-2])
    fits = np.maximum(np.abs(shares[ends] - shares - 1), np.abs(excess) / sums[-1]) < _ROUNDING
    runs: list[range] = []
    for first in np.flatnonzero(fits):
        if not runs or first >= runs[-1].stop:
            runs.append(range(first, ends[first]))
    if not runs:
        return None
    columns = np.concatenate([np.arange(run.start, run.stop) for run in runs])
    sizes = np.array([len(run) for run in runs])
    return Categories(columns, sizes.cumsum() - sizes, sizes, objective.ridge[columns])
