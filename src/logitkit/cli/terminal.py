"""Write to a terminal: users' text as plain text, and progress and warnings on standard error."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from logitkit.report.escaping import printable


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def held_warnings() -> Iterator[None]:
    """Show warnings after the results, where they are seen, and not at all beside an error."""
    from logitkit.errors import LogitkitWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LogitkitWarning)
        yield
    sys.stdout.flush()
    for warning in caught:
        tell(f"Warning: {warning.message}")


@contextmanager
def progress_bar(first_step: str) -> Iterator[Callable[[str, float | None], None]]:
    """Give a function that shows the current step and the share done, if anyone is watching."""
    from logitkit.kernels.compiling import on_compile

    @cache
    def explain_the_wait() -> None:
        tell("Compiling for this machine. It takes some seconds, once per install.")

    with on_compile(explain_the_wait):
        if not sys.stderr.isatty():
            yield lambda step, share: None
            return

        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = BarColumn(30), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        with Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(first_step, total=None)
            yield lambda step, share: bar.update(
                task, description=step, completed=share, total=None if share is None else 1
            )
