"""`logitkit explain`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from logitkit.cli import options
from logitkit.cli.options import Text, option
from logitkit.cli.terminal import held_warnings, print_json, progress_bar
from logitkit.errors import InputError


@options.reads_tables
def explain(
    model: options.ModelFile,
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATA]", help="Rows to explain, as for `predict`."),
    ] = None,
    top: Annotated[str, option("How many terms each way; 10 by default.", "N|all")] = "10",
    label: Annotated[Text, option("Explain this class's score.", "CLASS")] = None,
    output: Annotated[Path | None, option("Write CSV here; - is standard output.", "FILE")] = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """List a model's strongest terms, or those that pushed each row's score up and down."""
    from logitkit.cli.csv_writing import write_csv
    from logitkit.cli.explanations import print_contributions, print_terms
    from logitkit.cli.outputs import check_output
    from logitkit.workflow.model import load

    if as_json and output is not None:
        raise InputError("Give --json or --output, not both.")
    if top != "all" and not top.isdecimal():
        raise InputError(f"--top must be a whole number or all, not {top!r}.")
    file = None if output == Path("-") else output
    check_output(file, [model, *(data or ())])
    with held_warnings():
        with progress_bar("Explaining"):
            count = None if top == "all" else int(top)
            frame = load(model).explain(data or None, top=count, label=label, **reading)
        if data:
            frame = frame.with_columns(frame["row"] + 1)
        if output is not None:
            write_csv([frame], file)
        elif as_json:
            print_json(frame.to_dicts())
        else:
            (print_contributions if data else print_terms)(frame)
