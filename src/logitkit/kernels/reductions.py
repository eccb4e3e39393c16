"""Sums over arrays that are padded to whole vectors."""

from logitkit.arrays import Floats
from logitkit.kernels.compiling import subroutine
from logitkit.kernels.vectors import LANES, add, load, multiply_add, repeat, total


@subroutine
def vector_sum(values: Floats) -> float:
    sums = repeat(0.0)
    for at in range(0, len(values), LANES):
        sums = add(sums, load(values, at))
    result: float = total(sums)
    return result


@subroutine
def vector_dot(left: Floats, right: Floats) -> float:
    # Four running sums, because each addition has to wait for the one before it.
    a = b = c = d = repeat(0.0)
    whole = len(left) - len(left) % (4 * LANES)
    for at in range(0, whole, 4 * LANES):
        a = multiply_add(load(left, at), load(right, at), a)
        b = multiply_add(load(left, at + LANES), load(right, at + LANES), b)
        c = multiply_add(load(left, at + 2 * LANES), load(right, at + 2 * LANES), c)
        d = multiply_add(load(left, at + 3 * LANES), load(right, at + 3 * LANES), d)
    for at in range(whole, len(left), LANES):
        a = multiply_add(load(left, at), load(right, at), a)
    result: float = total(add(add(a, b), add(c, d)))
    return result
