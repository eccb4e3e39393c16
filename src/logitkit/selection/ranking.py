"""The few largest of many numbers, without sorting them all."""

import numpy as np

from logitkit.arrays import Floats, Integers


def largest(values: Floats, count: int) -> Integers:
    """The positions of at most `count` positive values, the largest first."""
    top = np.flatnonzero(values > 0)
    if len(top) > count:
        top = np.sort(top[np.argpartition(-values[top], count)[:count]])
    return top[np.argsort(-values[top], kind="stable")]


def both_ends(values: Floats, count: int) -> Integers:
    """At most `count` positive values' positions and as many negative ones', in falling order."""
    return np.append(largest(values, count), largest(-values, count)[::-1])
