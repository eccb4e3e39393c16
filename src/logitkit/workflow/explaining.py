"""Which terms matter most to a model, and to each row's score."""

from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from logitkit.arrays import Floats, Integers, Sparse
from logitkit.data.matrix import Matrix
from logitkit.errors import InputError
from logitkit.problem.loss import most_likely, probabilities
from logitkit.selection.ranking import both_ends
from logitkit.tables.cells import level_keys
from logitkit.tables.design import Design, side_by_side
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.options import ReadOptions
from logitkit.tables.table import Table, quote, quote_some
from logitkit.workflow.messages import Messages
from logitkit.workflow.schema import Schema


def refuse_reading(options: ReadOptions) -> None:
    if options != ReadOptions():
        raise InputError("Reading options apply to rows to explain. Give DATA, or leave them out.")


class Explainer:
    """Lists the `top` terms each way, for the class that `label` names if it is given."""

    def __init__(
        self, schema: Schema, slopes: Floats, intercepts: Floats, top: int | None, label: Any
    ) -> None:
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise InputError(f"--top must be a whole number, 1 or more, not {top!r}.")
        self._schema, self._slopes, self._intercepts, self._top = schema, slopes, intercepts, top
        self._names = pl.Series("class", schema.labels.names)
        self._code = 1 if len(slopes) == 1 else None
        if label is not None:
            key = level_keys(pl.Series([str(label)]))[0]
            if key not in schema.labels.keys:
                raise InputError(
                    f"--label {quote(str(label))} is not one of the model's classes, which are "
                    f"{quote_some(self._names)}."
                )
            self._code = schema.labels.keys.index(key)

    def strongest_terms(self, spreads: Floats) -> pl.DataFrame:
        """For each class, from the most positive effect per standard deviation down."""
        count = self._top or len(spreads)
        codes = np.arange(len(self._slopes)) if self._code is None else np.array([self._code])
        effects = (self._coefficients(code, slice(None)) * spreads for code in codes)
        chosen = [both_ends(own, count) for own in effects]
        codes, positions = np.repeat(codes, list(map(len, chosen))), np.concatenate(chosen)
        coefficients = self._coefficients(codes, positions)
        return pl.DataFrame(
            {
                "class": self._names.gather(codes),
                "term": _term_names(self._schema.encoder, positions),
                "coefficient": coefficients,
                "per_sd": coefficients * spreads[positions],
            }
        )

    def contributions(self, table: Table, messages: Messages) -> pl.DataFrame:
        """The parts of each row's score.

        A number counts by its distance from the training mean. Measured from 0, a column such as a
        year would seem to decide every row, only to be cancelled by the intercept.
        """
        encoder, offsets = self._schema.encoder, self._schema.offsets(table)
        design = encoder.transform(table)
        messages.notes += design.notes
        linear = Matrix(design.dense, design.sparse).scores(self._slopes, self._intercepts)
        if offsets is not None:
            linear += offsets[:, None]
        every_row = np.arange(design.row_count)
        codes = most_likely(linear) if self._code is None else np.full(len(linear), self._code)
        columns, signs = self._places(codes)
        means = np.zeros(encoder.term_count)
        if design.dense is not None:
            means[: len(encoder.numbers)] = [column.fill for column in encoder.numbers]

        def fixed(term: str, values: Floats) -> pl.DataFrame:
            parts = pl.DataFrame({"row": every_row, "contribution": signs * values})
            return parts.with_columns(term=pl.lit(term))

        pieces = [
            fixed("(baseline)", (self._intercepts + self._slopes @ means)[columns]),
            *([] if offsets is None else [fixed("(offset)", offsets)]),
            *self._pushes(design, means, codes),
        ]
        parts = pl.concat(pieces, how="diagonal").sort("row", maintain_order=True)
        rows = parts["row"].to_numpy()
        return parts.select(
            "row",
            self._names.gather(codes[rows]),
            pl.Series("probability", probabilities(linear)[rows, codes[rows]]),
            pl.Series("score", (signs * linear[every_row, columns])[rows]),
            "term",
            "value",
            "contribution",
        )

    def _pushes(self, design: Design, means: Floats, codes: Integers) -> list[pl.DataFrame]:
        """Each row's strongest terms, and the sum of its others."""
        blocks = [] if design.dense is None else [_with_zeros(design.dense)]
        matrix = side_by_side(blocks + ([] if design.sparse is None else [design.sparse]))
        assert matrix is not None
        rows, positions = np.repeat(np.arange(len(codes)), np.diff(matrix.indptr)), matrix.indices
        pushes = (matrix.data - means[positions]) * self._coefficients(codes[rows], positions)
        push, is_shown = pl.col("contribution"), pl.lit(True)
        if self._top is not None:
            place = push.abs().rank("ordinal", descending=True).over("row", push > 0)
            is_shown = place <= self._top
        terms = pl.DataFrame(
            {"row": rows, "position": positions, "value": matrix.data, "contribution": pushes}
        )
        terms = terms.filter(push != 0).with_columns(is_shown=is_shown)
        shown = terms.filter("is_shown").sort("contribution", descending=True, maintain_order=True)
        others = terms.filter(~pl.col("is_shown")).group_by("row").agg(push.sum())
        names = _term_names(self._schema.encoder, shown["position"].to_numpy())
        return [shown.with_columns(term=names), others.with_columns(term=pl.lit("(other terms)"))]

    def _places(self, codes: Any) -> tuple[Any, Any]:
        """Each class's row of the slopes, and its sign: of two, the first has the negated score."""
        return (0 * codes, 2.0 * codes - 1) if len(self._slopes) == 1 else (codes, 1.0)

    def _coefficients(self, codes: Any, positions: Integers | slice) -> Floats:
        rows, signs = self._places(codes)
        coefficients: Floats = signs * self._slopes[rows, positions]
        return coefficients


def _with_zeros(dense: Floats) -> Sparse:
    """CSR that stores every cell: a 0 is as far from the mean as any other number."""
    rows, width = dense.shape
    parts = dense.ravel(), np.tile(np.arange(width), rows), np.arange(rows + 1) * width
    return sparse.csr_array(parts, shape=dense.shape)


def _term_names(encoder: TableEncoder, positions: Integers) -> pl.Series:
    distinct, places = np.unique(positions, return_inverse=True)
    return pl.Series(encoder.terms_at(distinct), dtype=pl.String).gather(places)
