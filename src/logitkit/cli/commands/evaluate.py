"""`logitkit evaluate`."""

import typer

from logitkit.cli import options
from logitkit.cli.terminal import held_warnings, print_json, progress_bar


def evaluate(
    context: typer.Context,
    model: options.ModelFile,
    data: options.Data,
    as_json: options.Json = False,
    threshold: options.Threshold = None,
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
    from logitkit.workflow.model import load

    with held_warnings():
        with progress_bar("Evaluating"):
            fitted = load(model)
            if threshold is not None:
                fitted.choose_threshold(threshold)
            result = fitted.evaluate(data, **options.reading(context))
        if as_json:
            print_json(result)
        else:
            from logitkit.cli.summary import print_evaluation

            print_evaluation(result)
