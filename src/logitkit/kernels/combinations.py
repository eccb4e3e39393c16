"""Several weighted sums of the rows of a wide dense matrix, from one reading of it.

For a few sums, BLAS takes twice as long: it first copies the matrix into its own layout.
"""

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel

# This many sums stay in the first-level cache while the rows go by.
_BAND_NUMBERS = 3072


@kernel
def add_row_combinations(
    dense: Array, shares: Floats, first: int, last: int, result: Floats
) -> None:
    """result += shares.T @ dense, from column `first` to `last`.

    `shares` ends with three rows of zeros, since rows are taken four at a time.
    """
    count, final = len(result), len(dense) - 1
    step = max(_BAND_NUMBERS // count, 512)
    for start in range(first, last, step):
        stop = min(start + step, last)
        for row in range(0, len(dense), 4):
            a, b = dense[row][start:stop], dense[min(row + 1, final)][start:stop]
            c, d = dense[min(row + 2, final)][start:stop], dense[min(row + 3, final)][start:stop]
            for number in range(count):
                sums = result[number][start:stop]
                by_a, by_b = shares[row, number], shares[row + 1, number]
                by_c, by_d = shares[row + 2, number], shares[row + 3, number]
                for at in range(len(sums)):
                    sums[at] = sums[at] + by_a * a[at] + by_b * b[at] + by_c * c[at] + by_d * d[at]
