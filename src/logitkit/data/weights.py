"""Row and class weights."""

from typing import Literal

import numpy as np

from logitkit.arrays import Floats, Integers


def weigh_classes(
    labels: Integers,
    class_count: int,
    weights: Floats | None,
    class_weights: Literal["balanced"] | Floats,
) -> Floats:
    """Row weights times their class's weight. "balanced" gives every class the same total."""
    if isinstance(class_weights, str):
        totals = np.bincount(labels, weights, class_count)
        class_weights = totals.sum() / (np.count_nonzero(totals) * np.where(totals, totals, 1))
    per_row: Floats = class_weights[labels]
    return per_row if weights is None else per_row * weights
