"""Check the paths that a command is to write."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from logitkit.errors import InputError
from logitkit.workflow.atomic import cannot_write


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
