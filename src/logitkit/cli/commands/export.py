"""`logitkit export`."""

import re
import sys
from pathlib import Path
from typing import Annotated

from logitkit.cli import options
from logitkit.cli.options import Text, option, split
from logitkit.errors import InputError
from logitkit.report.escaping import CONTROLS


def export(
    model: options.ModelFile,
    to: Annotated[str, option("sql (for SQLite, DuckDB and PostgreSQL) or onnx.", "sql|onnx")],
    output: Annotated[Path | None, option("Write here, not to standard output.", "FILE")] = None,
    table: Annotated[Text, option("The table that the SQL reads, if not data.", "NAME")] = None,
    keep: Annotated[Text, option("Columns for the SQL to copy, such as an id.", "A,B")] = None,
) -> None:
    """Write a model, with its preprocessing, as SQL or ONNX."""
    from logitkit.cli.outputs import check_output
    from logitkit.export.onnx import to_onnx
    from logitkit.export.sql import to_sql
    from logitkit.workflow.atomic import replacing
    from logitkit.workflow.model import load

    output = None if output == Path("-") else output
    check_output(output, [model])
    to_terminal = output is None and sys.stdout.isatty()
    if to.lower() == "sql":
        query = to_sql(load(model), "data" if table is None else table, split(keep) or ())
        # Strings are escaped, but the engines share no way to escape a name.
        if to_terminal and re.search(f"[{CONTROLS}]", query.replace("\n", "")):
            raise InputError(
                "A name holds control characters, unfit for a terminal. Give --output."
            )
        content = query.encode()
    elif to.lower() != "onnx":
        raise InputError(f"--to can be sql or onnx, not {to!r}.")
    elif table is not None or keep is not None:
        raise InputError("--table and --keep are for --to sql. Leave them out.")
    elif to_terminal:
        raise InputError("An ONNX file is not text. Give --output model.onnx.")
    else:
        content = to_onnx(load(model))

    if output is None:
        sys.stdout.buffer.write(content)
    else:
        with replacing(output) as stream:
            stream.write(content)
