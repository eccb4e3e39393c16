"""The `logitkit` program: its commands, and how it ends on an error."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from logitkit.cli.terminal import tell
from logitkit.errors import InputError

app = typer.Typer(
    help="Logistic regression that is right by default, and fast.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for name in ("demo", "fit", "predict", "evaluate", "explain", "infer", "export"):
    app.command()(getattr(import_module(f"logitkit.cli.commands.{name}"), name))


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        # This process is ours and short. Collecting would search the libraries' many objects
        # again and again, while they are imported and at exit, for next to no garbage.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack the data's script.
    try:
        app(arguments, prog_name="logitkit")
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        tell("Error: The data does not fit in memory. Use fewer rows or columns.")
        sys.exit(1)
