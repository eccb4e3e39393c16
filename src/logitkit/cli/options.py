"""Arguments and options that several commands share."""

import csv
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def split(listed: str | None) -> list[str] | None:
    """The items of "a,b". An item that holds a comma goes in double quotes, as in CSV."""
    if listed is None:
        return None
    rows = csv.reader(listed.splitlines(), skipinitialspace=True)
    return [item for row in rows for item in row if item]


Text = str | None
Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA", help="A file, several files, a folder of parts, or - for standard input."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file saved by `fit --model`.")]
Json = Annotated[bool, option("Print JSON instead of a summary.", None, "--json")]

Threshold = Annotated[
    Text,
    option(
        "Predict the modelled class from this probability up, or choose it on held-out rows: "
        "f1, accuracy, balanced, precision=0.9 or recall=0.9.",
        "P|GOAL",
    ),
]

_READING = {
    "format": Annotated[Text, option("csv, excel, parquet, jsonl, json or libsvm.", "NAME")],
    "separator": Annotated[Text, option("One character, tab or space.", "CHAR")],
    "encoding": Annotated[Text, option("Such as utf-8, utf-16 or cp1252.", "NAME")],
    "decimal": Annotated[Text, option("The decimal mark, . or ,", "CHAR")],
    "header": Annotated[
        bool | None,
        option("Whether the first row names the columns.", None, "--header/--no-header"),
    ],
    "skip_rows": Annotated[int | None, option("Rows above the table, such as titles.", "N")],
    "sheet": Annotated[Text, option("A workbook's sheet, by name or number.", "NAME")],
    "day_first": Annotated[
        bool | None, option("Which comes first in 01/02/2024.", None, "--day-first/--month-first")
    ],
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the reading options in place of a command's last parameter, `**reading`."""
    *own, _ = signature(command).parameters.values()
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _READING.items()
    ]
    vars(command)["__signature__"] = Signature([*own, *shared])
    return command
