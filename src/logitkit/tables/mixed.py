"""Real numbers in a column that also holds text, and so must become text.

As "2.125", a number would be 2125 wherever the decimal mark is a comma. It is written "2125e-3"
instead, which is the same number under either mark, and the same level as "2.125".
"""

from decimal import Decimal

import numpy as np
import polars as pl


def cell_text(cell: object) -> str:
    text = str(cell)
    if "." not in text or not isinstance(cell, float | np.floating | Decimal):
        return text
    mantissa, _, exponent = text.lower().partition("e")
    whole, _, fraction = mantissa.rstrip("0").partition(".")
    digits, power = int(whole + fraction), int(exponent or 0) - len(fraction)
    return f"{digits}e{power:+}" if power else str(digits)


def number_texts(numbers: pl.Series) -> pl.Series:
    # NaN, which marks a missing cell, is the one value that differs from itself.
    texts = [None if cell is None or cell != cell else cell_text(cell) for cell in numbers]
    return pl.Series(numbers.name, texts, pl.String)


def with_numbers(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """`texts`, written afresh in the rows where `numbers` is not null."""
    return number_texts(numbers).zip_with(numbers.is_not_null(), texts).alias(texts.name)
