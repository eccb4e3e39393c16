"""The two passes of Firth's penalised likelihood for two classes.

A profile interval takes many passes over few rows, where NumPy's calls would cost more than the
arithmetic. `cells` is (tiles, terms, HEIGHT): rows run along the lanes, terms are padded with
zeros to a multiple of TERMS, and the rows that fill the last tile have a weight of zero.
"""

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.loss import loss_terms
from logitkit.kernels.vectors import LANES, add, load, multiply, multiply_add, repeat, store, total

HEIGHT = 128
# Terms are multiplied this many at a time.
TERMS = 4


@kernel
def add_information(
    cells: Floats,
    labels: Array,
    weights: Floats,
    offsets: Floats,
    theta: Floats,
    first: int,
    last: int,
    skews: Floats,
    sums: Floats,
) -> float:
    """Return the loss of some tiles, and fill in their rows' third derivatives, `skews`.

    The information's lower triangle is added to the start of `sums`, the gradient to its last row.
    """
    size, loss = cells.shape[1], 0.0
    space, scaled = np.empty((4, HEIGHT)), np.empty((TERMS, HEIGHT))
    scores, losses, residuals, curvatures = space[0], space[1], space[2], space[3]
    for at in range(first, last):
        tile, own_labels, own_weights = cells[at], labels[at], weights[at]
        for row in range(HEIGHT):
            scores[row] = offsets[at, row]
        for term in range(len(theta)):
            slope = repeat(theta[term])
            for row in range(0, HEIGHT, LANES):
                values = load(tile, term * HEIGHT + row)
                store(scores, row, multiply_add(values, slope, load(scores, row)))
        loss_terms(scores, own_labels, own_weights, HEIGHT, 1, losses, residuals, curvatures)
        tile_loss = 0.0
        for row in range(HEIGHT):
            tile_loss += losses[row]
            chance = own_labels[row] + residuals[row] / max(own_weights[row], 1e-300)
            skews[at, row] = curvatures[row] * (1.0 - 2.0 * chance)
        loss += tile_loss
        _add_products(tile, residuals, sums[size])
        for term in range(0, size, TERMS):
            for place in range(0, TERMS * HEIGHT, LANES):
                values = load(tile, term * HEIGHT + place)
                store(scaled, place, multiply(values, load(curvatures, place % HEIGHT)))
            for other in range(0, term + TERMS, 2):
                _add_block(scaled, tile, term, other, sums)
    return loss


@kernel
def add_pull(
    cells: Floats, skews: Floats, root: Floats, first: int, last: int, pull: Floats
) -> None:
    """Add the gradient of the log determinant. `root` is the inverse of the Cholesky factor."""
    size, factors = cells.shape[1], np.empty(HEIGHT)
    for at in range(first, last):
        tile = cells[at]
        for row in range(0, HEIGHT, 2 * LANES):
            upper = lower = repeat(0.0)
            for term in range(0, size, TERMS):
                a = b = c = d = e = f = g = h = repeat(0.0)
                for other in range(term + TERMS):
                    near = load(tile, other * HEIGHT + row)
                    far = load(tile, other * HEIGHT + row + LANES)
                    entry = repeat(root[term, other])
                    a, e = multiply_add(entry, near, a), multiply_add(entry, far, e)
                    entry = repeat(root[term + 1, other])
                    b, f = multiply_add(entry, near, b), multiply_add(entry, far, f)
                    entry = repeat(root[term + 2, other])
                    c, g = multiply_add(entry, near, c), multiply_add(entry, far, g)
                    entry = repeat(root[term + 3, other])
                    d, h = multiply_add(entry, near, d), multiply_add(entry, far, h)
                for whitened in (a, b, c, d):
                    upper = multiply_add(whitened, whitened, upper)
                for whitened in (e, f, g, h):
                    lower = multiply_add(whitened, whitened, lower)
            store(factors, row, multiply(upper, load(skews, at * HEIGHT + row)))
            store(factors, row + LANES, multiply(lower, load(skews, at * HEIGHT + row + LANES)))
        _add_products(tile, factors, pull)


@subroutine
def _add_products(tile: Floats, values: Floats, sums: Floats) -> None:
    """sums += tile @ values."""
    for term in range(len(tile)):
        a = b = repeat(0.0)
        for row in range(0, HEIGHT, 2 * LANES):
            a = multiply_add(load(tile, term * HEIGHT + row), load(values, row), a)
            b = multiply_add(load(tile, term * HEIGHT + row + LANES), load(values, row + LANES), b)
        sums[term] += total(add(a, b))


@subroutine
def _add_block(scaled: Floats, tile: Floats, term: int, other: int, sums: Floats) -> None:
    """The products of the four scaled terms from `term` with the two from `other`."""
    a = b = c = d = e = f = g = h = repeat(0.0)
    for row in range(0, HEIGHT, LANES):
        left, right = load(tile, other * HEIGHT + row), load(tile, (other + 1) * HEIGHT + row)
        values = load(scaled, row)
        a, e = multiply_add(values, left, a), multiply_add(values, right, e)
        values = load(scaled, HEIGHT + row)
        b, f = multiply_add(values, left, b), multiply_add(values, right, f)
        values = load(scaled, 2 * HEIGHT + row)
        c, g = multiply_add(values, left, c), multiply_add(values, right, g)
        values = load(scaled, 3 * HEIGHT + row)
        d, h = multiply_add(values, left, d), multiply_add(values, right, h)
    for one, two in ((a, e), (b, f), (c, g), (d, h)):
        sums[term, other] += total(one)
        sums[term, other + 1] += total(two)
        term += 1
