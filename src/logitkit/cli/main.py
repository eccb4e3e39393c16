"""The commands. Each passes its options on as keywords and prints what comes back."""

import atexit
import gc
import io
import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from logitkit.cli import options
from logitkit.cli.options import option, split
from logitkit.cli.terminal import held_warnings, progress_bar, tell
from logitkit.errors import InputError

app = typer.Typer(
    help="Logistic regression that is right by default, and fast.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Text = str | None


@app.command()
def fit(
    context: typer.Context,
    data: options.Data,
    target: Annotated[str, option("The column to predict.", "COL")],
    model: Annotated[Path | None, option("Save the model here.", "FILE")] = None,
    as_json: options.Json = False,
    features: Annotated[Text, option("Use only these columns.", "A,B")] = None,
    ignore: Annotated[Text, option("Leave these columns out.", "A,B")] = None,
    text: Annotated[Text, option("Treat these columns as free text.", "A,B")] = None,
    categorical: Annotated[Text, option("Treat these columns as categories.", "A,B")] = None,
    numeric: Annotated[
        Text, option("Treat these as numbers, other cells as missing.", "A,B")
    ] = None,
    vocabulary: Annotated[
        Path | None, option("The terms to take from text: one a line, or a JSON list.", "FILE")
    ] = None,
    positive: Annotated[Text, option("Which of two classes to model.", "LABEL")] = None,
    weight: Annotated[Text, option("A column of row weights.", "COL")] = None,
    offset: Annotated[Text, option("A column to add to the log odds.", "COL")] = None,
    class_weight: Annotated[Text, option("Give each class the same weight.", "balanced")] = None,
    C: Annotated[Text, option("Penalties to try; inf is none.", "LIST", "--C")] = None,
    l2: Annotated[Text, option("The same, as l2 = 1 / (2 C); 0 is none.", "LIST")] = None,
    standardize: Annotated[
        bool, option("Penalise numeric columns per standard deviation, as by default, or per unit.")
    ] = True,
    validation: Annotated[
        Text, option("Validate on this file, or this share of DATA; 0 for none.", "FILE|FRACTION")
    ] = None,
    folds: Annotated[int | None, option("Validate on this many stratified folds.", "K")] = None,
    group: Annotated[Text, option("Keep rows that share this value in one fold.", "COL")] = None,
    seed: Annotated[int, option("Seeds the folds and the split.", "N")] = 0,
    solver: Annotated[str, option("By default, chosen from the data.", "NAME")] = "auto",
    max_iter: Annotated[int | None, option("The most iterations for each fit.", "N")] = None,
    format: options.Format = None,
    separator: options.Separator = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
) -> None:
    """Fit a model to a labelled table, choosing its penalty by validation."""
    from logitkit.cli.outputs import check_output
    from logitkit.workflow import fitting

    check_output(model, [*data, validation, vocabulary])
    with held_warnings():
        with progress_bar("Reading") as progress:
            fitted = fitting.fit(
                data,
                target,
                features=split(features),
                ignore=split(ignore),
                text=split(text),
                categorical=split(categorical),
                numeric=split(numeric),
                vocabulary=vocabulary,
                positive=positive,
                weight=weight,
                offset=offset,
                class_weight=class_weight,
                C=split(C),
                l2=split(l2),
                standardize=standardize,
                validation=_fraction_or_file(validation),
                folds=folds,
                group=group,
                seed=seed,
                solver=solver,
                max_iter=max_iter,
                progress=progress,
                **options.reading(context),
            )
        if model is not None:
            fitted.save(model)
        if as_json:
            _print_json(fitted.summary)
        else:
            from logitkit.cli.summary import print_summary

            print_summary(fitted, model)


@app.command()
def predict(
    context: typer.Context,
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[Path | None, option("Write here, not to standard output.", "FILE")] = None,
    keep: Annotated[Text, option("Columns of DATA to copy, such as an id.", "A,B")] = None,
    format: options.Format = None,
    separator: options.Separator = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
) -> None:
    """Write each row's predicted class and probabilities as CSV."""
    from logitkit.cli.outputs import check_output, write_csv
    from logitkit.workflow.model import load

    output = None if output == Path("-") else output
    check_output(output, [model, *data])
    with held_warnings():
        with progress_bar("Predicting"):
            frame = load(model).predict_table(data, split(keep) or (), **options.reading(context))
        write_csv(frame, output)


@app.command()
def evaluate(
    context: typer.Context,
    model: options.ModelFile,
    data: options.Data,
    as_json: options.Json = False,
    format: options.Format = None,
    separator: options.Separator = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
) -> None:
    """Score a model on a labelled table."""
    from logitkit.tables.table import count_of
    from logitkit.workflow.model import load
    from logitkit.workflow.summary import describe_scores

    with held_warnings():
        with progress_bar("Evaluating"):
            result = load(model).evaluate(data, **options.reading(context))
        if as_json:
            _print_json(result)
        else:
            print(f"{count_of(result['rows'], 'row')}: {describe_scores(result['scores'])}")


@app.command()
def demo() -> None:
    """Fit the breast-cancer table that ships with scikit-learn."""
    from contextlib import chdir
    from tempfile import TemporaryDirectory

    from logitkit.cli.demo import CREDIT, write_breast_cancer

    arguments = ["fit", "breast_cancer.csv", "--target", "diagnosis"]
    print(f"{CREDIT}\n\n$ logitkit {shlex.join(arguments)}\n", flush=True)
    with TemporaryDirectory() as folder, chdir(folder):
        write_breast_cancer(Path(arguments[1]))
        app(arguments, standalone_mode=False)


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


def _fraction_or_file(validation: str | None) -> float | str | None:
    if validation == "":
        raise InputError("--validation is empty. Give a file or a fraction.")
    try:
        return None if validation is None else float(validation)
    except ValueError:
        return validation


def _print_json(result: Any) -> None:
    print(json.dumps(result, indent=2))
