"""exp and log as branch-free polynomials, so that loops over them are vectorised.

The C library's versions take one number at a time and would cost more than the rest of a pass
over a narrow table. These are accurate to a few units in the last place on their stated ranges.
"""

import math

from logitkit.kernels.compiling import inlined
from logitkit.kernels.vectors import exponent, polynomial, shift_into_exponent

_LOG2_E = 1 / math.log(2)
# ln 2 in two parts, the first short enough that multiples of it are exact.
_LN2_HIGH = 0.693147180369123816490
_LN2_LOW = 1.90821492927058770002e-10
# Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
_ROUNDER = 1.5 * 2**52 + 1023
_LOWEST_POWER = -708.0

_exp_series = polynomial([1 / math.factorial(power) for power in range(14)])
_atanh_series = polynomial([2 / (2 * power + 1) for power in range(16)])


@inlined
def exp_negative(power: float) -> float:
    """exp(power) for power <= 0. NaN stays NaN, and results under 1e-307 are zero."""
    rounded = power * _LOG2_E + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = power - doublings * _LN2_HIGH - doublings * _LN2_LOW
    result: float = _exp_series(rest) * shift_into_exponent(rounded)
    return 0.0 if power < _LOWEST_POWER else result


@inlined
def log_one_plus(value: float) -> float:
    """log(1 + value) for value in [0, 1], as 2 atanh(value / (2 + value))."""
    ratio = value / (2.0 + value)
    result: float = ratio * _atanh_series(ratio * ratio)
    return result


@inlined
def log_one_plus_any(value: float) -> float:
    """log(1 + value) for any value from 0 up."""
    doublings: float = exponent(1.0 + value)
    rest = (1.0 + value) * shift_into_exponent(_ROUNDER - doublings) - 1.0
    return log_one_plus(rest if doublings else value) + doublings * math.log(2)
