"""Scores into probabilities. One column of scores is the log odds of the second class."""

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.kernels.loss import fill_probabilities
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count

# What one probability costs, in visits to a number.
_WORK = 4
_CACHED_NUMBERS = 1 << 15


def probabilities(scores: Floats) -> Floats:
    """(rows, classes), from scores of shape (rows, 1) or (rows, classes)."""
    rows, width = scores.shape
    result = np.empty((rows, max(width, 2)))

    def fill(part: tuple[int, int]) -> None:
        step = _CACHED_NUMBERS // width + 1
        for start in range(*part, step):
            run = slice(start, min(start + step, part[1]))
            own = np.array(scores[run], np.float64, order="C")
            fill_probabilities(own[:, 0] if width == 1 else own, result[run])

    in_parallel(fill, even_ranges(rows, thread_count(result.size * _WORK)))
    return result


def log_probabilities(scores: Floats) -> Floats:
    """The logarithms of `probabilities`, finite however extreme the scores are."""
    if scores.shape[1] == 1:
        return -np.logaddexp(0.0, scores * [1.0, -1.0])
    result: Floats = scores - scores.max(axis=1, keepdims=True)
    result -= np.log(np.exp(result).sum(axis=1, keepdims=True))
    return result


def most_likely(scores: Floats) -> Integers:
    """The code of each row's most likely class."""
    codes: Integers = (
        (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(1)
    )
    return codes
