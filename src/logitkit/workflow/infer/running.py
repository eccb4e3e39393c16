"""`logitkit.infer`."""

from collections.abc import Mapping
from typing import Any

from logitkit.errors import InputError
from logitkit.inference.analysis import Analysis
from logitkit.kernels.threads import serial_blas
from logitkit.tables.options import ColumnOptions, Names, ReadOptions, listed
from logitkit.tables.reading import read_table
from logitkit.workflow.infer import findings, summary
from logitkit.workflow.infer.arrays import (
    attach,
    empty_table,
    is_matrix,
    matrix_table,
    matrix_terms,
)
from logitkit.workflow.infer.coding import Fitted
from logitkit.workflow.infer.options import NO_PENALTY, PENALTY_OPTIONS, Method
from logitkit.workflow.infer.outcomes import OutcomeColumns
from logitkit.workflow.infer.result import Inference
from logitkit.workflow.infer.study import Request, Study, study_arrays, study_table
from logitkit.workflow.messages import Messages, warn


def infer(
    data: Any,
    target: Any = None,
    *,
    formula: str | None = None,
    features: Names = None,
    ignore: Names = None,
    categorical: Names = None,
    numeric: Names = None,
    reference: Mapping[str, Any] | None = None,
    positive: Any = None,
    trials: Any = None,
    weight: Any = None,
    offset: Any = None,
    intercept: bool = True,
    firth: bool = False,
    intervals: str | None = None,
    confidence: float = 0.95,
    robust: bool = False,
    cluster: Any = None,
    effects: bool = True,
    **reading: Any,
) -> Inference:
    """Fit a logistic regression without a penalty, and say how sure each coefficient is.

    `data` is a path, a table or a matrix. `target`, `trials`, `weight`, `offset` and `cluster` are
    each a column's name or an array with a value per row. `formula` is R-style, such as
    `"admit ~ gre * C(rank) + log(gpa)"`; it is evaluated as Python, so it must be your own.

    `reference` maps a categorical column, or the target, to its reference level. Weights are
    frequencies, and with `trials` the target counts successes. `intervals` is "wald" or "profile",
    which is the default for `firth`. `effects=False` skips the average marginal effects.

    Incomplete rows, collinear terms and separation are reported with a `LogitkitWarning`. The
    keywords are the options of `logitkit infer`, including those for reading.
    """
    if reading.keys() & PENALTY_OPTIONS or hasattr(data, "predict_proba"):
        raise InputError(NO_PENALTY)
    method = Method(bool(firth), intervals, confidence, bool(robust), cluster is not None)
    options = ColumnOptions(
        features=None if features is None else listed(features),
        ignore=listed(ignore),
        categorical=listed(categorical),
        numeric=listed(numeric),
    )
    read_options = ReadOptions(**reading)
    if formula is not None and isinstance(target, str | None):
        from logitkit.workflow.infer.formula import formula_target

        target = formula_target(formula, target)
    elif formula is not None and formula.rpartition("~")[0].strip():
        raise InputError("The target is given as an array, so the formula must begin with ~.")
    if target is None:
        raise InputError("Give --target, the column to explain, or a --formula such as 'y ~ a'.")
    if isinstance(target, str) and " ~ " in target:
        raise InputError("The target looks like a formula. Give it as --formula, or formula=.")

    roles = {"target": target, "trials": trials, "weight": weight}
    roles |= {"offset": offset, "cluster": cluster}
    named = [values for values in roles.values() if isinstance(values, str)]
    names_columns = features is not None or any(vars(options).values())
    terms = matrix_terms(data) if is_matrix(data) else None
    if terms is None:
        table = read_table(data, read_options, expected=named)
    elif named or formula or names_columns or read_options != ReadOptions():
        table, terms = read_table(matrix_table(terms).frame, read_options), None
    else:
        table = empty_table(terms.matrix.row_count)
    table, names = attach(table, roles)
    columns = OutcomeColumns(**names)  # type: ignore[arg-type]
    request = Request(columns, options, formula, positive, reference, bool(intercept))
    messages = Messages(notes=list(table.notes))
    if terms is None:
        study = study_table(table, request, messages)
    else:
        study = study_arrays(terms, table, request, messages)
    del table
    with serial_blas:
        result = _analyse(study, formula, method, effects, messages)
    warn(messages.warnings)
    return result


def _analyse(
    study: Study, formula: str | None, method: Method, effects: bool, messages: Messages
) -> Inference:
    outcomes, coding = study.outcomes, study.coding
    sample = outcomes.sample(study.terms, coding.intercept)
    analysis = Analysis(sample, coding.order, method.firth)
    units = None if method.errors == "model" else outcomes.units(analysis.parameter_count)
    estimate = analysis.estimate(units)
    covariance = summary.coefficient_covariance(study, estimate)
    marginal = None
    if effects and analysis.separation is None:
        fitted = Fitted(estimate, sample, study.cells, outcomes)
        marginal = summary.effect_records(study, fitted, method)
    record: summary.Record = {
        **vars(study.columns),
        "formula": formula,
        "classes": list(outcomes.classes),
        "class_counts": sample.dataset.class_totals.tolist(),
        "rows": len(outcomes.repeats),
        "rows_left_out": study.rows_left_out,
        "columns": {column.name: column.kind for column in coding.variables.columns},
        "references": {column.name: column.spellings[0] for column in coding.variables.levels},
        "method": "firth" if method.firth else "maximum likelihood",
        "standard_errors": method.errors,
        "clusters": None if units is None or not method.clustered else len(units.repeats),
        "intervals": "profile" if method.profiles else "wald",
        "confidence": float(method.confidence),
        "converged": analysis.best.converged or analysis.separation is not None,
        **summary.fit_figures(study, analysis, estimate, method),
        "terms": summary.term_records(study, analysis, estimate, covariance, method),
        "joint_tests": list(summary.joint_records(study, analysis, estimate, method)),
        "marginal_effects": marginal,
        "separation": findings.separation_record(study, analysis),
        "collinear": findings.collinear_records(study, analysis),
    }
    messages.warnings += findings.cautions(record)
    record |= {"notes": messages.notes, "warnings": messages.warnings}
    return Inference(record, covariance, estimate, coding)
