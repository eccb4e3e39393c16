"""From what the user gave to complete rows, with an account of all that was left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.arrays import Booleans
from logitkit.errors import InputError
from logitkit.inference.sample import Terms
from logitkit.tables.encoder import ColumnKind
from logitkit.tables.options import ColumnOptions
from logitkit.tables.table import Table, count_of, quote, quote_some
from logitkit.workflow.infer.coding import Coding, PlainCoding
from logitkit.workflow.infer.options import check_size, find_references
from logitkit.workflow.infer.outcomes import OutcomeColumns, OutcomeReader, Outcomes, plain_number
from logitkit.workflow.infer.variables import Cells, VariableReader, Variables
from logitkit.workflow.messages import Messages

_MOST_NAMED = 5


@dataclass(frozen=True)
class Request:
    columns: OutcomeColumns
    options: ColumnOptions
    formula: str | None
    positive: Any
    reference: Mapping[str, Any] | None
    intercept: bool


@dataclass(frozen=True, eq=False)
class Study:
    columns: OutcomeColumns
    outcomes: Outcomes
    coding: Coding
    cells: Cells
    terms: Terms
    rows_left_out: int


def study_table(table: Table, request: Request, messages: Messages) -> Study:
    outcome_reader = OutcomeReader(table, request.columns, request.positive)
    columns, options, formula = outcome_reader.columns, request.options, None
    references = find_references(table, request.reference)
    if request.formula is not None:
        from logitkit.workflow.infer.formula import Formula, FormulaCoding

        if not request.intercept:
            raise InputError("To leave the intercept out of a formula, end it with - 1.")
        formula = Formula(request.formula, table, columns.names)
        options = formula.column_options(table, options)
    reader = VariableReader(table, options, columns.names)
    keep = _rows_to_keep(table, outcome_reader, reader.missing, messages)
    kept = table.filter(keep)
    try:
        outcomes = outcome_reader.read(kept, references, messages)
    except InputError as error:
        # The rows that were left out may be the cause, and no warning is shown beside an error.
        raise InputError(" ".join([*messages.warnings, str(error)])) from None
    references.pop(columns.target, None)
    variables, cells = reader.read(keep, references)
    coding: Coding
    if formula is None:
        coding = PlainCoding(variables, request.intercept)
        _account_for_columns(table, variables, reader.texts, messages)
    else:
        coding = FormulaCoding(formula, variables, cells)
    check_size(len(coding.names), len(outcomes.classes))
    return Study(columns, outcomes, coding, cells, coding.encode(cells, kept), int((~keep).sum()))


def study_arrays(terms: Terms, table: Table, request: Request, messages: Messages) -> Study:
    """`table` holds the target and the other arrays that have an entry per row."""
    names = array_names(terms.matrix.column_count)
    reader = OutcomeReader(table, request.columns, request.positive)
    missing = {"X": rows_with_nan(terms)}
    keep = _rows_to_keep(table, reader, missing, messages)
    references = find_references(table, request.reference)
    for name in references.keys() - {reader.columns.target}:
        raise InputError(
            f"reference names {quote(name)}, but beside a matrix only the target has levels."
        )
    outcomes = reader.read(table.filter(keep), references, messages)
    check_size(len(names), len(outcomes.classes))
    kinds = tuple(ColumnKind(name, "numeric", "numbers") for name in names)
    coding = PlainCoding(Variables(kinds, tuple(map(plain_number, names))), request.intercept)
    kept = terms if keep.all() else terms.take(np.flatnonzero(keep))
    no_cells = Cells(np.empty((0, 0)), [])
    return Study(reader.columns, outcomes, coding, no_cells, kept, int((~keep).sum()))


def array_names(count: int) -> list[str]:
    return [f"column{number}" for number in range(1, count + 1)]


def rows_with_nan(terms: Terms) -> Booleans:
    """Infinity is refused, since it is a value and not the lack of one."""
    matrix = terms.matrix
    suspects = np.isnan(matrix.scores(np.zeros((1, matrix.column_count)), np.zeros(1))[:, 0])
    if suspects.any():
        rows = np.flatnonzero(suspects)
        cells = terms.take(rows).centred(np.zeros(matrix.column_count))
        for row, column in np.argwhere(np.isinf(cells))[:1]:
            raise InputError(
                f"X contains infinity at row {rows[row]}, column {column} (counting from 0)."
            )
    return suspects


def _rows_to_keep(
    table: Table, reader: OutcomeReader, missing: Mapping[str, Booleans], messages: Messages
) -> Booleans:
    gaps = {name: rows for name, rows in (reader.missing | dict(missing)).items() if rows.any()}
    incomplete = np.zeros(table.row_count, dtype=bool)
    for rows in gaps.values():
        incomplete |= rows
    counts = sorted(((int(rows.sum()), name) for name, rows in gaps.items()), reverse=True)
    worst = ", ".join(f"{quote(name)} ({count:,})" for count, name in counts[:_MOST_NAMED])
    if len(counts) > _MOST_NAMED:
        worst += f" and {count_of(len(counts) - _MOST_NAMED, 'other column')}"
    if incomplete.all():
        raise InputError(
            f"{table.name} has no complete row. Cells are missing in {worst}. Leave out the "
            "worst columns with --ignore."
        )
    if incomplete.any():
        messages.warnings.append(
            f"Left out {incomplete.sum():,} of {count_of(table.row_count, 'row')} as incomplete, "
            f"the first being {table.name_row(int(incomplete.argmax()))}. Cells are missing in "
            f"{worst}."
        )
    weightless = reader.weightless & ~incomplete
    if weightless.any():
        rows_out = count_of(int(weightless.sum()), "row")
        messages.notes.append(f"Left out {rows_out} with a weight of 0 or no trials.")
    if (incomplete | weightless).all():
        raise InputError(f"Every complete row of {table.name} has a weight of 0 or no trials.")
    return ~(incomplete | weightless)


def _account_for_columns(
    table: Table, variables: Variables, texts: list[str], messages: Messages
) -> None:
    if texts and not variables.inputs:
        raise InputError(
            f"{table.name} has only free text ({quote_some(texts)}), whose words are too many to "
            "test. Use fit, or give --categorical if its cells are levels."
        )
    if texts:
        messages.warnings.append(
            f"Left out the free text in {quote_some(texts)}: its words are too many to test. If "
            "the cells are levels, give --categorical."
        )
    reasons: dict[str, list[str]] = {}
    for column in variables.columns:
        if column.kind == "ignored" and column.name not in texts and column.reason != "as asked":
            reasons.setdefault(column.reason, []).append(column.name)
    single = [column.name for column in variables.levels if len(column.keys) == 1]
    reasons |= {"the same in every complete row": single} if single else {}
    messages.notes += [f"Left out {quote_some(names)}: {why}." for why, names in reasons.items()]
    messages.notes += [
        f"The dates in {quote(column.name)} enter as years since "
        f"{np.datetime64(int(column.origin), 'D')}, their mean."
        for column in variables.dates
    ]
