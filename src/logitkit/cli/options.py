"""Arguments and options that several commands share."""

import csv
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

Format = Annotated[str | None, option("csv, excel, parquet, jsonl, json or libsvm.", "NAME")]
Separator = Annotated[str | None, option("One character, tab or space.", "CHAR")]
Encoding = Annotated[str | None, option("Such as utf-8, utf-16 or cp1252.", "NAME")]
Decimal = Annotated[str | None, option("The decimal mark, . or ,", "CHAR")]
Header = Annotated[
    bool | None, option("Whether the first row names the columns.", None, "--header/--no-header")
]
SkipRows = Annotated[int | None, option("Rows above the table, such as titles.", "N")]
Sheet = Annotated[str | None, option("A workbook's sheet, by name or number.", "NAME")]
DayFirst = Annotated[
    bool | None, option("Which comes first in 01/02/2024.", None, "--day-first/--month-first")
]


def reading(context: typer.Context) -> dict[str, Any]:
    """The reading options of the running command, as keywords."""
    from dataclasses import fields

    from logitkit.tables.options import ReadOptions

    return {field.name: context.params[field.name] for field in fields(ReadOptions)}
