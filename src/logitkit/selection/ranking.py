"""The few largest of many numbers, without sorting them all."""

import numpy as np

from logitkit.arrays import Floats, Integers


def largest(values: Floats, count: int) -> Integers:
    """The positions of at most `count` positive values, the largest first."""
    top = np.flatnonzero(values > 0)
    if len(top) > count:
        top = np.sort(top[np.argpartition(-values[top], count)[:count]])
    return top[np.argsort(-values[top], kind="stable")]
