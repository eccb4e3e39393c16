"""Use the softmax's one freedom to lower the penalty.

Adding the same amount to a column's coefficient in every class changes no probability.
"""

import numpy as np

from logitkit.arrays import Floats


def levelled(
    values: Floats, ridge: Floats, lasso: Floats, bounds: tuple[Floats, Floats] | None
) -> Floats:
    """Each row of `values` moved to its least penalty. The other arrays have one column."""
    width = values.shape[1]
    # Between two neighbouring values, the penalty is least at the mean plus a pull that depends
    # on how many values lie on each side. The median of all these candidates is the minimum.
    excess = np.arange(width, -width - 1, -2) / width
    with np.errstate(divide="ignore", invalid="ignore"):
        pulls = np.where((lasso > 0) & (excess != 0), lasso * excess / ridge, 0.0)
    # The lasso alone is level between the two middle values, and the row may as well stay put.
    stays = (ridge == 0) & (lasso > 0)
    means = np.where(stays, 0.0, values.mean(axis=1, keepdims=True))
    shifts = np.sort(np.hstack([values, means + pulls]), axis=1)[:, width : width + 1]
    lower, upper = (-np.inf, np.inf) if bounds is None else bounds
    least = values.max(axis=1, keepdims=True) - upper
    most = values.min(axis=1, keepdims=True) - lower
    result: Floats = np.clip(values - np.clip(shifts, least, most), lower, upper)
    return result
