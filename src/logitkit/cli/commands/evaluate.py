"""`logitkit evaluate`."""

from typing import Any

from logitkit.cli import options
from logitkit.cli.terminal import held_warnings, print_json, progress_bar


@options.reads_tables
def evaluate(
    model: options.ModelFile,
    data: options.Data,
    as_json: options.Json = False,
    threshold: options.Threshold = None,
    **reading: Any,
) -> None:
    """Score a model on a labelled table."""
    from logitkit.workflow.model import load

    with held_warnings():
        with progress_bar("Evaluating"):
            fitted = load(model)
            if threshold is not None:
                fitted.choose_threshold(threshold)
            result = fitted.evaluate(data, **reading)
        if as_json:
            print_json(result)
        else:
            from logitkit.cli.summary import print_evaluation

            print_evaluation(result)
