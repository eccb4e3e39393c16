"""Several weighted sums of the rows of a wide dense matrix, from one reading of it.

For a few sums, BLAS takes twice as long: it first copies the matrix into its own layout.
"""

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel
from logitkit.kernels.dense import BLOCK
from logitkit.kernels.vectors import LANES, add, load, multiply, multiply_add, repeat, store


@kernel
def add_row_combinations(
    dense: Array, shares: Floats, first: int, last: int, result: Floats
) -> None:
    """result += shares.T @ dense, from column `first` to `last`.

    `shares` ends with a block of zeros, since rows are taken a block at a time.
    """
    final, whole = len(dense) - 1, last - (last - first) % LANES
    for row in range(0, len(dense), BLOCK):
        s, t = dense[row], dense[min(row + 1, final)]
        u, v = dense[min(row + 2, final)], dense[min(row + 3, final)]
        w, x = dense[min(row + 4, final)], dense[min(row + 5, final)]
        y, z = dense[min(row + 6, final)], dense[min(row + 7, final)]
        own = shares[row:]
        for at in range(first, whole, LANES):
            a, b, c, d = load(s, at), load(t, at), load(u, at), load(v, at)
            e, f, g, h = load(w, at), load(x, at), load(y, at), load(z, at)
            for number in range(len(result)):
                upper = multiply_add(a, repeat(own[0, number]), load(result[number], at))
                lower = multiply(b, repeat(own[1, number]))
                upper = multiply_add(c, repeat(own[2, number]), upper)
                lower = multiply_add(d, repeat(own[3, number]), lower)
                upper = multiply_add(e, repeat(own[4, number]), upper)
                lower = multiply_add(f, repeat(own[5, number]), lower)
                upper = multiply_add(g, repeat(own[6, number]), upper)
                lower = multiply_add(h, repeat(own[7, number]), lower)
                store(result[number], at, add(upper, lower))
    for at in range(whole, last):
        for row in range(len(dense)):
            for number in range(len(result)):
                result[number, at] += shares[row, number] * dense[row, at]
