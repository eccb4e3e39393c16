"""A fitted model together with its preprocessing."""

import os
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from logitkit.arrays import Array, Floats, Integers
from logitkit.errors import InputError
from logitkit.problem.loss import most_likely, probabilities
from logitkit.selection.scoring import measure
from logitkit.tables.options import ReadOptions
from logitkit.tables.table import Table, count_of, quote, quote_some
from logitkit.workflow import model_file
from logitkit.workflow.messages import Messages, warn
from logitkit.workflow.schema import Schema
from logitkit.workflow.summary import (
    Evaluation,
    FitSummary,
    describe_penalty,
    describe_scores,
    plain_scores,
)


class Model:
    """What `logitkit.fit` and `logitkit.load` return.

    Methods take `data` in any form that `fit` does, match its columns by name, and accept the
    same reading keywords, such as `separator`. `summary` holds what the fit decided and measured.
    """

    def __init__(
        self, schema: Schema, slopes: Floats, intercepts: Floats, summary: FitSummary
    ) -> None:
        self.schema = schema
        self.slopes = slopes
        self.intercepts = intercepts
        self.summary = summary
        self._threshold: float | None = None

    @property
    def threshold(self) -> float | None:
        """The probability from which the modelled class is predicted; None for the likeliest."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and len(self.slopes) > 1:
            raise InputError(f"A threshold needs two classes, and there are {len(self.slopes)}.")
        if value is not None and not (isinstance(value, Real) and 0 < value < 1):
            raise InputError(f"A threshold is a probability between 0 and 1, not {value!r}.")
        self._threshold = None if value is None else float(value)

    @property
    def classes(self) -> list[Any]:
        """The labels, in the order of `predict_proba`'s columns. Of two, the last is modelled."""
        return list(self.schema.labels.classes)

    def predict(self, data: Any, **reading: Any) -> Array:
        """The most probable label of each row."""
        _, linear, messages = self._score(data, reading)
        warn(messages.notes)
        return np.asarray(self.schema.labels.decode(self._decide(linear)))

    def predict_proba(self, data: Any, **reading: Any) -> Floats:
        """The probability of each class, as an array of rows by `classes`."""
        _, linear, messages = self._score(data, reading)
        warn(messages.notes)
        return probabilities(linear)

    def predict_table(self, data: Any, keep: Sequence[str] = (), **reading: Any) -> pl.DataFrame:
        """The columns named in `keep`, then `prediction` as text, then `p_<class>` per class."""
        table, linear, messages = self._score(data, reading)
        names = self.schema.labels.names
        columns = [table.column(name) for name in ([keep] if isinstance(keep, str) else keep)]
        columns.append(pl.Series("prediction", names, pl.String).gather(self._decide(linear)))
        columns += map(pl.Series, (f"p_{name}" for name in names), probabilities(linear).T)
        [(name, count)] = Counter(column.name for column in columns).most_common(1)
        if count > 1:
            raise InputError(f"--keep would give the output two columns named {quote(name)}.")
        warn(messages.notes)
        return pl.DataFrame(columns)

    def evaluate(self, data: Any, **reading: Any) -> Evaluation:
        """The number of labelled `rows`, and their `scores`: log loss, accuracy and AUC."""
        messages = Messages()
        _, dataset = self.schema.read_labelled(data, ReadOptions(**reading), messages)
        linear = dataset.scores(self.slopes, self.intercepts)
        scores = measure(linear, dataset.labels, dataset.weights)
        warn(messages.notes + messages.warnings)
        return Evaluation(rows=dataset.row_count, scores=plain_scores(scores))

    def coefficients(self) -> pl.DataFrame:
        """Each `term` and its `coefficient`, in the column's own units; per `class` if over two."""
        terms = pl.Series("term", ["(intercept)", *self.schema.encoder.terms])
        values = np.column_stack([self.intercepts, self.slopes])
        if len(values) == 1:
            return pl.DataFrame({"term": terms, "coefficient": values[0]})
        pairs = pl.DataFrame({"class": self.schema.labels.names}).join(
            terms.to_frame(), how="cross", maintain_order="left_right"
        )
        return pairs.with_columns(coefficient=values.ravel())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `logitkit.load` opens."""
        document = {
            **self.schema.state(),
            "coefficients": self.slopes,
            "intercepts": self.intercepts,
            "threshold": self.threshold,
            "summary": self.summary,
        }
        model_file.write(Path(path), document)

    def __repr__(self) -> str:
        summary, names = self.summary, self.schema.labels.names
        kinds = Counter(summary["columns"].values())
        outcome = (
            f"{quote(names[1])} against {quote(names[0])}" if len(names) == 2 else quote_some(names)
        )
        scored = "training" if summary["validation"]["method"] == "none" else "validation"
        lines = [
            f"logitkit.Model of {quote(summary['target'])}: {outcome}",
            f"{count_of(summary['rows'], 'row')}, {count_of(summary['terms'], 'term')}; columns: "
            + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()),
            f"{describe_penalty(summary['C'])}; validation: {summary['validation']['description']}",
            f"{scored} {describe_scores(summary['scores'])}",
            *summary["notes"],
            *summary["warnings"],
        ]
        return "\n  ".join(lines)

    def _decide(self, linear: Floats) -> Integers:
        if self.threshold is None:
            return most_likely(linear)
        return (probabilities(linear)[:, 1] >= self.threshold).astype(np.intp)

    def _score(self, data: Any, reading: dict[str, Any]) -> tuple[Table, Floats, Messages]:
        messages = Messages()
        table = self.schema.read(data, ReadOptions(**reading), messages)
        linear = self.schema.matrix(table, messages).scores(self.slopes, self.intercepts)
        offsets = self.schema.offsets(table)
        return table, linear if offsets is None else linear + offsets[:, None], messages


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` or `logitkit fit --model` wrote. No code in it is run."""
    path = Path(path)
    document = model_file.read(path)
    try:
        return _restore(document)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise model_file.damaged(path, f"its content is not a model's: {error}") from error


def _restore(document: dict[str, Any]) -> Model:
    schema = Schema.from_state(document)
    slopes, intercepts = document["coefficients"], document["intercepts"]
    class_count = len(schema.labels.names)
    # Kernels do not check bounds, so no shape is taken on trust.
    shape = (1 if class_count == 2 else class_count, schema.encoder.term_count)
    for array, expected in ((slopes, shape), (intercepts, shape[:1])):
        if array.shape != expected or array.dtype != np.float64 or not np.isfinite(array).all():
            raise ValueError("the coefficients do not suit the columns and classes")
    model = Model(schema, slopes, intercepts, document["summary"])
    model.threshold = document["threshold"]
    repr(model)  # A summary that cannot be shown is refused now, with the file's name.
    return model
