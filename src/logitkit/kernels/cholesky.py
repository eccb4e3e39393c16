"""A Cholesky factor from which variables can be dropped, which LAPACK does not offer.

Each function works on the upper triangle of the first `count` rows and columns.
"""

import math

from logitkit.arrays import Floats
from logitkit.kernels.compiling import subroutine

# Added to the diagonal, relatively, since collinear columns make the matrix singular.
DAMPING = 1e-11


@subroutine
def factorise(matrix: Floats, count: int) -> None:
    for row in range(count):
        own = matrix[row][row:count]
        diagonal = own[0]
        # Four earlier rows at a time, so that this one is loaded and stored less often.
        for earlier in range(0, row - 3, 4):
            a, b = matrix[earlier][row:count], matrix[earlier + 1][row:count]
            c, d = matrix[earlier + 2][row:count], matrix[earlier + 3][row:count]
            by_a, by_b, by_c, by_d = a[0], b[0], c[0], d[0]
            for at in range(len(own)):
                own[at] -= by_a * a[at] + by_b * b[at] + (by_c * c[at] + by_d * d[at])
        for earlier in range(row - row % 4, row):
            a = matrix[earlier][row:count]
            by_a = a[0]
            for at in range(len(own)):
                own[at] -= by_a * a[at]
        pivot = math.sqrt(abs(own[0]) + DAMPING * diagonal)
        scale = 1.0 / pivot
        for at in range(len(own)):
            own[at] *= scale
        own[0] = pivot


@subroutine
def solve(factor: Floats, count: int, vector: Floats) -> None:
    for row in range(count):
        value = vector[row] = vector[row] / factor[row, row]
        own, rest = factor[row][row + 1 : count], vector[row + 1 :]
        for at in range(len(own)):
            rest[at] -= value * own[at]
    for row in range(count - 1, -1, -1):
        own, rest, known = factor[row][row + 1 : count], vector[row + 1 :], 0.0
        for at in range(len(own)):
            known += own[at] * rest[at]
        vector[row] = (vector[row] - known) / factor[row, row]


@subroutine
def drop(factor: Floats, count: int, dropped: int) -> None:
    """Cut a variable loose from the others, by rotating its row into those below."""
    for row in range(dropped):
        factor[row, dropped] = 0.0
    for row in range(dropped + 1, count):
        own, extra = factor[row][row:count], factor[dropped][row:count]
        length = math.sqrt(own[0] * own[0] + extra[0] * extra[0])
        cosine, sine = own[0] / length, extra[0] / length
        for at in range(len(own)):
            own[at], extra[at] = (
                cosine * own[at] + sine * extra[at],
                cosine * extra[at] - sine * own[at],
            )
        extra[0] = 0.0
