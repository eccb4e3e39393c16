"""`logitkit fit`."""

from pathlib import Path
from typing import Annotated, Any

from logitkit.cli import options
from logitkit.cli.options import Text, option, split
from logitkit.cli.terminal import held_warnings, print_json, progress_bar
from logitkit.errors import InputError


@options.reads_tables
def fit(
    data: options.Data,
    target: Annotated[str, option("The column to predict.", "COL")],
    model: Annotated[Path | None, option("Save the model here.", "FILE")] = None,
    report: Annotated[Path | None, option("Write a report here, as one HTML page.", "FILE")] = None,
    mistakes: Annotated[
        bool, option("Quote the most confident mistakes in the report.", None, "--mistakes")
    ] = False,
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
    l1_ratio: Annotated[
        Text, option("0 is ridge and 1 the lasso; the best of several is chosen.", "R")
    ] = None,
    one_standard_error: Annotated[
        bool,
        option(
            "Choose the strongest penalty within one standard error of the best.",
            None,
            "--one-standard-error",
        ),
    ] = False,
    standardize: Annotated[
        bool, option("Penalise numeric columns per standard deviation, as by default, or per unit.")
    ] = True,
    validation: Annotated[
        Text, option("Validate on this file, or this share of DATA; 0 for none.", "FILE|FRACTION")
    ] = None,
    folds: Annotated[int | None, option("Validate on this many stratified folds.", "K")] = None,
    group: Annotated[Text, option("Keep rows that share this value in one fold.", "COL")] = None,
    seed: Annotated[int, option("Seeds the folds and the split.", "N")] = 0,
    threshold: options.Threshold = None,
    solver: Annotated[str, option("auto, as by default, gd or sgd.", "NAME")] = "auto",
    step_size: Annotated[float | None, option("A fixed step for gd or sgd.", "S")] = None,
    batch_size: Annotated[int | None, option("The rows in each step of sgd.", "N")] = None,
    max_iter: Annotated[int | None, option("The most iterations for each fit.", "N")] = None,
    memory: Annotated[
        Text, option("Keep larger data on disk. The default is half of what is free.", "SIZE")
    ] = None,
    scratch: Annotated[
        Path | None, option("Where on disk, if not the temporary folder.", "DIR")
    ] = None,
    cluster: Annotated[Text, option("Read and fit on Dask workers.", "ADDRESS|local")] = None,
    **reading: Any,
) -> None:
    """Fit a model to a labelled table, choosing its penalty by validation."""
    from logitkit.cli.outputs import check_outputs
    from logitkit.workflow import fitting

    check_outputs([model, report], [*data, validation, vocabulary])
    if mistakes and report is None:
        raise InputError("--mistakes are quoted in the report. Add --report FILE.")
    if cluster is not None:
        import logging

        # asyncio would log a traceback for each of Dask's waits that Ctrl-C abandons.
        logging.getLogger("asyncio").setLevel(logging.CRITICAL)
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
                l1_ratio=split(l1_ratio),
                one_standard_error=one_standard_error,
                standardize=standardize,
                validation=_fraction_or_file(validation),
                folds=folds,
                group=group,
                seed=seed,
                threshold=threshold,
                mistakes=mistakes,
                solver=solver,
                step_size=step_size,
                batch_size=batch_size,
                max_iter=max_iter,
                memory=memory,
                scratch=scratch,
                cluster=cluster,
                progress=progress,
                **reading,
            )
            # The model comes first, so that a report that fails does not cost a long fit.
            if model is not None:
                fitted.save(model)
            if report is not None:
                progress("Writing the report", None)
                try:
                    fitted.report(report)
                except InputError as error:
                    if model is None:
                        raise
                    raise InputError(f"{error} The model was saved as {model}.") from error
        if as_json:
            print_json({**fitted.summary, "threshold": fitted.threshold})
        else:
            from logitkit.cli.summary import print_summary

            print_summary(fitted, model, report)


def _fraction_or_file(validation: str | None) -> float | str | None:
    if validation == "":
        raise InputError("--validation is empty. Give a file or a fraction.")
    try:
        return None if validation is None else float(validation)
    except ValueError:
        return validation
