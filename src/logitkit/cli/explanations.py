"""Explanations as lines of text. Names come last, so that no length or script upsets a column."""

import sys
from functools import cache

import polars as pl

from logitkit.report.escaping import printable


def print_terms(terms: pl.DataFrame) -> None:
    if terms.is_empty():
        print("Every coefficient is zero.")
    for number, own in enumerate(terms.partition_by("class")):
        print("\n" * bool(number) + f"Towards (+) and away from (-) {printable(own['class'][0])}")
        print(f"{'per SD':>10}  {'coefficient':>12}  term")
        for _, term, coefficient, effect in own.iter_rows():
            print(f"{effect:>+10.4f}  {coefficient:>+#12.4g}  {printable(term)}")


def print_contributions(parts: pl.DataFrame) -> None:
    shown, write, last = cache(printable), sys.stdout.write, None
    for row, name, probability, score, term, value, contribution in parts.iter_rows():
        if row != last:
            write("" if last is None else "\n")
            write(f"Row {row}: {shown(name)} has probability {probability:.4f}\n")
            write(f"{score:>+10.4f}  score, the sum of\n")
            last = row
        amount = "" if value is None or (value == 1 and "=" in term) else f" ({value:.6g})"
        write(f"{contribution:>+10.4f}  {shown(term)}{amount}\n")
