"""`logitkit.fit`: from a labelled table to a model with a validated penalty."""

import os
from collections.abc import Sequence
from typing import Any

from logitkit.errors import InputError
from logitkit.problem.penalty import Penalty
from logitkit.selection.search import standard_scores
from logitkit.selection.thresholds import Goal, read_goal
from logitkit.solvers.settings import SolverSettings
from logitkit.tables.options import ColumnOptions, Names, ReadOptions, listed
from logitkit.workflow.messages import Messages, warn
from logitkit.workflow.mistakes import quote_mistakes
from logitkit.workflow.model import Model, require_two_classes
from logitkit.workflow.penalties import PenaltyChoices, Values, standardising
from logitkit.workflow.placing import placed
from logitkit.workflow.preparing import prepare_in_blocks, prepare_in_memory
from logitkit.workflow.request import Request
from logitkit.workflow.schema import Roles
from logitkit.workflow.summary import (
    FitSummary,
    finite,
    l2_of,
    plain_point,
    plain_scores,
)
from logitkit.workflow.tuning import Progress, tune
from logitkit.workflow.validation import DEFAULT_FOLDS, ValidationOptions

_REWEIGHTED = (
    "The classes were given equal weight, so the probabilities and these scores describe a "
    "reweighted population in which every class is equally common, not the real one."
)


def fit(
    data: Any,
    target: str,
    *,
    features: Names = None,
    ignore: Names = None,
    text: Names = None,
    categorical: Names = None,
    numeric: Names = None,
    vocabulary: str | os.PathLike[str] | Sequence[str] | None = None,
    positive: Any = None,
    weight: str | None = None,
    offset: str | None = None,
    class_weight: str | None = None,
    C: Values = None,
    l2: Values = None,
    l1_ratio: Values = None,
    one_standard_error: bool = False,
    standardize: bool = True,
    validation: Any = None,
    folds: int | None = None,
    group: str | None = None,
    seed: int = 0,
    threshold: float | str | None = None,
    mistakes: bool = False,
    solver: str = "auto",
    step_size: float | None = None,
    batch_size: int | None = None,
    max_iter: int | None = None,
    memory: str | float | None = None,
    scratch: str | os.PathLike[str] | None = None,
    cluster: Any = None,
    progress: Progress = lambda step, share: None,
    **reading: Any,
) -> Model:
    """Fit a logistic regression of `target` on the other columns of `data`.

    `data` is a path, several paths, a folder of parts, or a pandas, polars, Arrow or Dask table.
    The penalty with the lowest validation log loss is chosen from `C` or `l2`, or from an
    automatic grid. By default small data is validated by five stratified folds and large data by
    a stratified 80/20 split, and the model is then refitted on all rows. `validation` may instead
    be the share to hold out, 0 for none, or more data, which is never trained on.

    `l1_ratio` is 0 for ridge, 1 for the lasso, or several values to choose from.
    `one_standard_error` takes the strongest penalty that scores within one of the best.

    `threshold` is as for `Model.choose_threshold`. `mistakes` keeps the most confident held-out
    mistakes, with their cells, as `Model.mistakes` and for `Model.report`. They are never saved.

    Data that would not fit in `memory`, such as "4GB", is kept in files in the folder `scratch`.
    `cluster` is "local", a Dask scheduler's address or a client, whose workers then hold the rows.

    The keywords are the options of `logitkit fit`, including those for reading, such as
    `separator`. `progress` is called with each step's description and the share done, or None.
    """
    read_options = ReadOptions(**reading)
    column_options = ColumnOptions(
        features=None if features is None else listed(features),
        ignore=listed(ignore),
        text=listed(text),
        categorical=listed(categorical),
        numeric=listed(numeric),
        vocabulary=_terms(vocabulary),
    )
    settings = SolverSettings(
        solver=solver, step_size=step_size, batch_size=batch_size, max_iter=max_iter, seed=seed
    )
    choices = PenaltyChoices.read(C, l2, l1_ratio, one_standard_error)
    if one_standard_error and validation is None and folds is None:
        folds = DEFAULT_FOLDS
    plan = ValidationOptions(validation, folds, group, seed)
    if plan.is_off and not choices.is_settled:
        raise InputError("--validation 0 leaves nothing to choose a penalty by. Give one with --C.")
    needs_held_out = threshold is not None and isinstance(read_goal(threshold), Goal)
    if plan.is_off and (needs_held_out or mistakes):
        option = "--mistakes" if mistakes else f"--threshold {threshold}"
        raise InputError(f"{option} needs held-out rows, and --validation 0 leaves none.")
    if class_weight not in (None, "balanced"):
        raise InputError(f"--class-weight can only be 'balanced', not {class_weight!r}.")

    progress("Reading", None)
    roles, messages = Roles(target, weight, offset, group), Messages()
    request = Request(
        read_options, roles, positive, column_options, plan, bool(class_weight), mistakes, progress
    )
    sources = [data, validation] if plan.has_own_rows else [data]
    with placed(sources, read_options, memory, cluster, scratch) as (sources, backend):
        if backend is None:
            prepared = prepare_in_memory(sources, request, messages)
        else:
            _refuse_what_needs_memory(settings, mistakes)
            prepared = prepare_in_blocks(backend, sources, request, messages)
        schema, dataset, witness = prepared.schema, prepared.dataset, prepared.witness
        if threshold is not None:
            require_two_classes(dataset.class_count)
        weighted_spreads = witness.spreads if prepared.real.is_weighted else None
        penalty = standardising(schema.encoder, weighted_spreads) if standardize else Penalty()
        tuned = tune(dataset, witness.folds, penalty, settings, choices, progress)
        solution = tuned.solution
        train_scores = plain_scores(standard_scores(dataset, solution))
        diagnostics = witness.diagnostics(solution.C)
        # The folds and their witness refer to each other, which would keep rows on the workers.
        witness.folds.clear()
    messages.notes += [_REWEIGHTED] if class_weight else []
    messages.warnings += tuned.warnings
    summary = FitSummary(
        target=schema.labels.column,
        rows=dataset.row_count,
        classes=list(schema.labels.names),
        class_rows=dataset.class_sizes.tolist(),
        columns={column.name: column.kind for column in schema.encoder.columns},
        terms=dataset.column_count,
        standardized=bool(standardize),
        class_weight=class_weight,
        C=finite(solution.C),
        l2=l2_of(solution.C),
        l1_ratio=solution.l1_ratio,
        one_standard_error=bool(one_standard_error),
        objective=float(solution.objective),
        converged=bool(solution.converged),
        scores=train_scores if tuned.chosen is None else plain_scores(tuned.chosen.validation),
        train_scores=train_scores,
        validation=prepared.validation,
        path=[plain_point(point) for point in tuned.points],
        notes=messages.notes,
        warnings=messages.warnings,
    )
    model = Model(schema, solution.coefficients, solution.intercepts, summary, diagnostics)
    if threshold is not None:
        model.choose_threshold(threshold)
    if (quotable := prepared.quotable) is not None:
        model.mistakes = quote_mistakes(schema, quotable, *witness.held_out, model.threshold)
    warn(messages.warnings)
    return model


def _refuse_what_needs_memory(settings: SolverSettings, mistakes: bool) -> None:
    for option, is_given in (("--solver sgd", settings.solver == "sgd"), ("--mistakes", mistakes)):
        if is_given:
            raise InputError(
                f"{option} needs all rows in this process's memory, and these would be on disk or "
                "on a cluster. Leave it out, or fit on one machine with a larger --memory."
            )


def _terms(vocabulary: str | os.PathLike[str] | Sequence[str] | None) -> Sequence[str] | None:
    if not isinstance(vocabulary, str | os.PathLike):
        return vocabulary
    from logitkit.text.settings import read_vocabulary

    return read_vocabulary(os.fspath(vocabulary))
