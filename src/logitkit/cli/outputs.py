"""Files that the command writes."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from logitkit.cli.terminal import CONTROLS, printable
from logitkit.errors import InputError
from logitkit.workflow.atomic import cannot_write, replacing

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^\s*[+-]([0-9][0-9.,]*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?\s*$"


def check_output(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if output is None:
        return
    if output == Path("-"):
        raise InputError("A model or a report cannot go to standard output. Give a file's name.")
    try:
        is_folder, has_folder = output.is_dir(), output.parent.is_dir()
    except OSError as error:  # Such as a folder that the user may not enter.
        raise cannot_write(output, error) from error
    if is_folder:
        raise InputError(f"Cannot write {output}: it is a folder. Give a file's name.")
    if not has_folder:
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    for source in inputs:
        if source is not None and output.is_file() and _holds(source, output):
            raise InputError(f"Writing {output} would overwrite an input. Choose another name.")


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[str | Path | None]) -> None:
    """As `check_output` for each, and refuse two that are the same file."""
    seen = set()
    for output in filter(None, outputs):
        check_output(output, inputs)
        if output.resolve() in seen:
            raise InputError(f"Two outputs would both be written to {output}. Choose two names.")
        seen.add(output.resolve())


def _holds(source: str | Path, output: Path) -> bool:
    if source == "-":
        return os.path.samestat(os.fstat(0), output.stat())
    path = Path(source)
    # Path's own tests raise for a path that is out of reach, which is for the reader to report.
    files = path.rglob("*") if os.path.isdir(path) else [path]  # noqa: PTH112
    return any(os.path.exists(file) and file.samefile(output) for file in files)  # noqa: PTH110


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
