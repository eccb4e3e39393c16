"""Write tables as CSV that is safe to open in a spreadsheet or to show in a terminal."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from logitkit.errors import InputError
from logitkit.report.escaping import CONTROLS, printable
from logitkit.workflow.atomic import replacing

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^\s*[+-]([0-9][0-9.,]*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?\s*$"


def write_csv(frames: Iterable[pl.DataFrame], output: Path | None) -> None:
    """Write to a file or to standard output, so that a spreadsheet runs no cell as a formula."""
    to_terminal = output is None and sys.stdout.isatty()
    with nullcontext(sys.stdout.buffer) if output is None else replacing(output) as stream:
        for number, frame in enumerate(frames):
            cells = frame.select(_as_text(column, to_terminal) for column in frame)
            names = _as_text(pl.Series(frame.columns), to_terminal)
            header = [pl.DataFrame([names.to_list()], orient="row")] if number == 0 else []
            for part in (*header, *cells.iter_slices(100_000)):
                if output is None:
                    stream.write(part.write_csv(include_header=False).encode())
                else:
                    part.write_csv(stream, include_header=False)


def _as_text(column: pl.Series, to_terminal: bool) -> pl.Series:
    if column.dtype.is_numeric():
        return column
    try:
        column = column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {column.name!r} holds {column.dtype}, which CSV cannot. Do not --keep it."
        ) from None
    is_formula = column.str.contains(_FORMULA) & ~column.str.contains(_SIGNED_NUMBER)
    if is_formula.any():
        column = ("'" + column).zip_with(is_formula, column).alias(column.name)
    if to_terminal and column.str.contains(f"[{CONTROLS}]").any():
        column = pl.Series(column.name, [cell and printable(cell) for cell in column], pl.String)
    return column
