"""The result of `logitkit.infer`."""

import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitkit.arrays import Floats
from logitkit.errors import InputError
from logitkit.inference.estimate import Estimate
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table
from logitkit.tables.roles import read_offsets
from logitkit.tables.table import count_of
from logitkit.workflow.atomic import replacing
from logitkit.workflow.infer.arrays import (
    attach,
    empty_table,
    is_matrix,
    matrix_table,
    matrix_terms,
)
from logitkit.workflow.infer.coding import Coding, PlainCoding
from logitkit.workflow.infer.options import check_confidence, critical_value
from logitkit.workflow.infer.study import rows_with_nan
from logitkit.workflow.infer.summary import Record
from logitkit.workflow.messages import warn

_KINDS = {"class": pl.String, "term": pl.String, "status": pl.String, "df": pl.Int64}
_WALD = ["estimate", "std_error", "z", "p_value", "ci_low", "ci_high"]


class Inference:
    """Estimates with their uncertainty. Print it for the table."""

    def __init__(
        self, summary: Record, covariance: Floats, estimate: Estimate, coding: Coding
    ) -> None:
        self.summary = summary
        """Every result as plain data, as `logitkit infer --json` prints it."""
        self.covariance = covariance
        """Of the estimates, in the order of `to_frame`; NaN where there is no estimate."""
        self._estimate, self._coding = estimate, coding

    def to_frame(self) -> pl.DataFrame:
        """A row for each term, and for each `class` if there are more than two."""
        return _frame(self.summary["terms"], [])

    def joint_tests(self) -> pl.DataFrame:
        """For each categorical column, the test that all of its coefficients are zero."""
        return _frame(self.summary["joint_tests"], ["term", "statistic", "df", "p_value"])

    def marginal_effects(self) -> pl.DataFrame:
        """The mean change in probability for one more unit, or for a level over the reference."""
        if self.summary["separation"] is not None:
            raise InputError("Separated data gives no marginal effects. Use firth=True.")
        if self.summary["marginal_effects"] is None:
            raise InputError("Marginal effects were turned off with effects=False.")
        return _frame(self.summary["marginal_effects"], ["term", *_WALD])

    def predict(
        self, data: Any, *, confidence: float | None = None, offset: Any = None, **reading: Any
    ) -> pl.DataFrame:
        """The modelled class's `probability` in each row, with `ci_low` and `ci_high`.

        With more than two classes the columns are `p_<class>`, `ci_low_<class>` and
        `ci_high_<class>`. A row with a missing cell or an unseen level gets nulls. `offset` is a
        column's name or an array; by default it is the column that the fit had.
        """
        confidence = self.summary["confidence"] if confidence is None else confidence
        check_confidence(confidence)
        coding, variables = self._coding, self._coding.variables
        terms = matrix_terms(data) if is_matrix(data) else None
        if terms is None:
            table = read_table(data, ReadOptions(**reading), expected=variables.inputs)
        elif self._takes_matrix(terms.matrix.column_count) and not reading:
            table = empty_table(terms.matrix.row_count)
        else:
            table, terms = read_table(matrix_table(terms).frame, ReadOptions(**reading)), None
        if self.summary["offset"] is None and offset is not None:
            raise InputError("The model was fitted without an offset, so it takes none.")
        table, names = attach(
            table, {"offset": self.summary["offset"] if offset is None else offset}
        )
        if offset is None and names["offset"] and table.match(names["offset"]) is None:
            raise InputError(
                f"The model needs an offset: the column {names['offset']!r}, or offset=."
            )
        offsets = None if names["offset"] is None else read_offsets(table, names["offset"])[:, None]
        results = np.full((3, table.row_count, len(self.summary["classes"])), np.nan)
        if terms is None:
            cells = variables.read(table)
            if (known := cells.complete).any():
                terms = coding.encode(cells.filter(known), table.filter(known))
        else:
            known = ~rows_with_nan(terms)
            terms = terms if known.all() else terms.take(np.flatnonzero(known))
        if terms is not None:
            offsets = None if offsets is None else offsets[known]
            results[:, known] = self._estimate.predict(terms, offsets, critical_value(confidence))
        lacking = {
            "a missing cell or an unseen level": int((~known).sum()),
            "a probability that separation leaves open": int(np.isnan(results[0, known, 0]).sum()),
        }
        warn(
            [
                f"No prediction for {count_of(n, 'row')} with {why}."
                for why, n in lacking.items()
                if n
            ]
        )
        return self._prediction_frame(results)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the table and a forest plot as one HTML page that needs no other file."""
        from logitkit.report.inference_page import inference_page

        page = inference_page(self.summary)
        with replacing(Path(path)) as stream:
            stream.write(page.encode())

    def __repr__(self) -> str:
        from logitkit.report.inference_text import inference_text

        return inference_text(self.summary, shutil.get_terminal_size((120, 24)).columns)

    def _repr_html_(self) -> str:
        from logitkit.report.inference_page import inference_fragment

        return inference_fragment(self.summary)

    def _takes_matrix(self, column_count: int) -> bool:
        """Whether a matrix's columns are the terms themselves."""
        coding = self._coding
        plain = isinstance(coding, PlainCoding) and len(coding.names) == len(
            coding.variables.numbers
        )
        if plain and len(coding.variables.columns) == len(coding.names) != column_count:
            raise InputError(f"X has {column_count} columns, and the model {len(coding.names)}.")
        return plain and len(coding.variables.columns) == len(coding.names)

    def _prediction_frame(self, results: Floats) -> pl.DataFrame:
        classes = self.summary["classes"]
        if len(classes) == 2:
            columns = dict(zip(("probability", "ci_low", "ci_high"), results[..., 1], strict=True))
        else:
            columns = {
                f"{prefix}_{name}": results[part, :, at]
                for at, name in enumerate(classes)
                for part, prefix in enumerate(("p", "ci_low", "ci_high"))
            }
        return pl.DataFrame(columns, nan_to_null=True)


def _frame(records: list[Record], columns: list[str]) -> pl.DataFrame:
    names = list(records[0]) if records else columns
    return pl.DataFrame(records, schema={name: _KINDS.get(name, pl.Float64) for name in names})
