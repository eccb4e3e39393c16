"""`logitkit infer`."""

import shutil
from pathlib import Path
from typing import Annotated, Any

from logitkit.cli import options
from logitkit.cli.options import Text, option, split
from logitkit.cli.terminal import held_warnings, print_json, progress_bar
from logitkit.errors import InputError


@options.reads_tables
def infer(
    data: options.Data,
    target: Annotated[Text, option("The column to explain.", "COL")] = None,
    formula: Annotated[
        Text, option("The model in R's style, such as 'y ~ a * C(b) + log(c)'.", "TEXT")
    ] = None,
    report: Annotated[
        Path | None, option("Write the table and a forest plot as one HTML page.", "FILE")
    ] = None,
    as_json: options.Json = False,
    features: Annotated[Text, option("Use only these columns.", "A,B")] = None,
    ignore: Annotated[Text, option("Leave these columns out.", "A,B")] = None,
    categorical: Annotated[Text, option("Treat these columns as categories.", "A,B")] = None,
    numeric: Annotated[Text, option("Treat these as numbers, other cells as gaps.", "A,B")] = None,
    reference: Annotated[
        list[str] | None, option("Reference levels, or the reference class.", "COL=LEVEL,...")
    ] = None,
    positive: Annotated[Text, option("Which of two classes to model.", "LABEL")] = None,
    trials: Annotated[Text, option("The target counts successes out of these.", "COL")] = None,
    weight: Annotated[Text, option("How many times each row was seen.", "COL")] = None,
    offset: Annotated[Text, option("A column to add to the log odds.", "COL")] = None,
    intercept: Annotated[bool, option("Whether there is an intercept, as by default.")] = True,
    firth: Annotated[
        bool, option("Firth's bias-reduced fit, finite on separated data.", None, "--firth")
    ] = False,
    intervals: Annotated[
        Text, option("wald, as by default, or profile, as with --firth.", "KIND")
    ] = None,
    confidence: Annotated[float, option("The intervals' level; 0.95 by default.", "P")] = 0.95,
    robust: Annotated[bool, option("Sandwich standard errors.", None, "--robust")] = False,
    cluster: Annotated[Text, option("Cluster the standard errors by this column.", "COL")] = None,
    effects: Annotated[bool, option("Give average marginal effects, as by default.")] = True,
    **reading: Any,
) -> None:
    """Estimate odds ratios, with standard errors, intervals and tests."""
    from logitkit.cli.outputs import check_output
    from logitkit.report.inference_text import inference_text
    from logitkit.workflow.infer import running

    check_output(report, data)
    with held_warnings():
        with progress_bar("Fitting"):
            result = running.infer(
                data,
                target,
                formula=formula,
                features=split(features),
                ignore=split(ignore),
                categorical=split(categorical),
                numeric=split(numeric),
                reference=_levels(reference or []),
                positive=positive,
                trials=trials,
                weight=weight,
                offset=offset,
                intercept=intercept,
                firth=firth,
                intervals=intervals,
                confidence=confidence,
                robust=robust,
                cluster=cluster,
                effects=effects,
                **reading,
            )
            if report is not None:
                result.report(report)
        if as_json:
            print_json(result.summary)
        else:
            width = shutil.get_terminal_size((120, 24)).columns
            print(inference_text(result.summary, width, with_warnings=False))


def _levels(given: list[str]) -> dict[str, str]:
    levels: dict[str, str] = {}
    for item in (item for listed in given for item in split(listed) or []):
        column, sign, level = item.partition("=")
        if not sign or column in levels:
            raise InputError(
                f"--reference takes COL=LEVEL once for each column, such as rank=4, not {item!r}."
            )
        levels[column] = level
    return levels
