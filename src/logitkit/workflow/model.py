"""A fitted model together with its preprocessing."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from logitkit.arrays import Array, Floats
from logitkit.data.dataset import score_width
from logitkit.data.parts import in_order
from logitkit.errors import InputError
from logitkit.problem.loss import probabilities
from logitkit.selection.assessment import Predictions
from logitkit.selection.thresholds import Goal, choose_threshold, decide, read_goal
from logitkit.tables.chunks import Loader, read_chunks
from logitkit.tables.files import list_parts, name_source
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import stack
from logitkit.tables.single_row import RowEncoder
from logitkit.tables.table import Table, count_of, quote, quote_some
from logitkit.workflow import explaining, model_file
from logitkit.workflow.atomic import replacing
from logitkit.workflow.diagnostics import Diagnostics
from logitkit.workflow.evaluating import Evaluator
from logitkit.workflow.messages import Messages, warn
from logitkit.workflow.schema import Schema, no_usable_rows
from logitkit.workflow.summary import Evaluation, FitSummary, describe_penalty, describe_scores

if TYPE_CHECKING:
    from logitkit.report.record import FitRecord

Result = TypeVar("Result")

_CHUNK_BYTES = 2**23
_CHUNKS_AT_ONCE = 8


class Model:
    """What `logitkit.fit` and `logitkit.load` return.

    Methods take `data` in any form that `fit` does, match its columns by name, and accept the
    same reading keywords, such as `separator`. `summary` holds what the fit decided and measured.
    """

    def __init__(
        self,
        schema: Schema,
        slopes: Floats,
        intercepts: Floats,
        summary: FitSummary,
        diagnostics: Diagnostics,
    ) -> None:
        self.schema = schema
        self.slopes = slopes
        self.intercepts = intercepts
        self.summary = summary
        self.diagnostics = diagnostics
        self.mistakes: pl.DataFrame | None = None
        self._threshold: float | None = None

    @property
    def threshold(self) -> float | None:
        """The probability from which the modelled class is predicted; None for the likeliest."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None:
            require_two_classes(len(self.classes))
        if value is not None and not (isinstance(value, Real) and 0 < value < 1):
            raise InputError(f"A threshold is a probability between 0 and 1, not {value!r}.")
        self._threshold = None if value is None else float(value)

    def choose_threshold(self, goal: float | str) -> float:
        """Set and return `threshold`: a probability, or the best on the fit's held-out rows.

        A goal is "f1", "accuracy", "balanced" (the mean of the two classes' recalls), or a level
        to reach, such as "precision=0.9" or "recall=0.9".
        """
        require_two_classes(len(self.classes))
        wanted = read_goal(goal)
        if isinstance(wanted, Goal):
            wanted = choose_threshold(wanted, self.diagnostics.held_out)
        self.threshold = wanted
        return wanted

    @property
    def classes(self) -> list[Any]:
        """The labels, in the order of `predict_proba`'s columns. Of two, the last is modelled."""
        return list(self.schema.labels.classes)

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's label: the most probable, unless there is a `threshold`."""
        linear, notes = self._linear(data, reading)
        warn(notes)
        return np.asarray(self.schema.labels.decode(decide(linear, self.threshold)))

    def predict_proba(self, data: Any, **reading: Any) -> Floats:
        """The probability of each class, as an array of rows by `classes`."""
        linear, notes = self._linear(data, reading)
        warn(notes)
        return probabilities(linear)

    def predict_table(self, data: Any, keep: Sequence[str] = (), **reading: Any) -> pl.DataFrame:
        """The columns named in `keep`, then `prediction` as text, then `p_<class>` per class."""
        messages = Messages()
        frames = list(self._chunkwise(partial(self._predicted, keep), data, reading, messages))
        warn(messages.notes)
        return frames[0] if len(frames) == 1 else stack(frames, "The first")

    def predict_chunks(
        self, data: Any, keep: Sequence[str] = (), **reading: Any
    ) -> Iterator[pl.DataFrame]:
        """`predict_table` some rows at a time, in memory that does not grow with a file's size."""
        messages = Messages()
        yield from self._chunkwise(partial(self._predicted, keep), data, reading, messages)
        warn(messages.notes)

    def evaluate(self, data: Any, **reading: Any) -> Evaluation:
        """The number of labelled `rows`, their `scores`, and precision and recall in `classes`."""
        messages, evaluator = Messages(), Evaluator(self.schema.labels.names, self.threshold)
        data = list_parts(data) or data
        for predictions in self._chunkwise(self._labelled, data, reading, messages):
            if predictions is not None:
                evaluator.add(predictions)
        if not evaluator.rows:
            raise no_usable_rows(name_source(data), messages)
        warn(messages.notes + messages.warnings)
        return evaluator.result()

    def explain(
        self, data: Any = None, *, top: int | None = 10, label: Any = None, **reading: Any
    ) -> pl.DataFrame:
        """The `top` strongest terms each way, or all for None: of the model, or of each row.

        With `data`, each row's `contribution`s add up to its `score`. Of two classes that is the
        log odds of the modelled one, and of more the predicted class's score. `label` names
        another class to explain.
        """
        explainer = explaining.Explainer(self.schema, self.slopes, self.intercepts, top, label)
        if data is None:
            explaining.refuse_reading(ReadOptions(**reading))
            return explainer.strongest_terms(self.diagnostics.spreads)
        messages = Messages()
        table = self.schema.read(data, ReadOptions(**reading), messages)
        parts = explainer.contributions(table, messages)
        warn(messages.notes)
        return parts

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the account of the fit as one HTML page that needs no other file."""
        from logitkit.report.fit_page import fit_page

        page = fit_page(self._record())
        with replacing(Path(path)) as stream:
            stream.write(page.encode())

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
            "diagnostics": self.diagnostics.state(),
        }
        model_file.write(Path(path), document)

    def __repr__(self) -> str:
        summary, names = self.summary, self.schema.labels.names
        kinds = Counter(summary["columns"].values())
        outcome = (
            f"{quote(names[1])} against {quote(names[0])}" if len(names) == 2 else quote_some(names)
        )
        scored = "training" if summary["validation"]["method"] == "none" else "validation"
        penalty = describe_penalty(summary["C"], summary["l1_ratio"])
        lines = [
            f"logitkit.Model of {quote(summary['target'])}: {outcome}",
            f"{count_of(summary['rows'], 'row')}, {count_of(summary['terms'], 'term')}; columns: "
            + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()),
            f"{penalty}; validation: {summary['validation']['description']}",
            f"{scored} {describe_scores(summary['scores'])}",
            *([] if self.threshold is None else [f"threshold {self.threshold:g}"]),
            *summary["notes"],
            *summary["warnings"],
        ]
        return "\n  ".join(lines)

    def _repr_html_(self) -> str:
        from logitkit.report.notebook import notebook_card

        return notebook_card(self._record())

    def _record(self) -> "FitRecord":
        from logitkit.workflow.reporting import record_fit

        parts = self.schema, self.slopes, self.intercepts, self.summary, self.diagnostics
        return record_fit(*parts, self.threshold, self.mistakes)

    @cached_property
    def _row_encoder(self) -> RowEncoder:
        return RowEncoder(self.schema.encoder)

    def _linear(self, data: Any, reading: dict[str, Any]) -> tuple[Floats, list[str]]:
        is_plain = not reading and self.schema.offset is None
        if is_plain and (row := self._row_encoder.encode(data)) is not None:
            return (self.slopes[:, row.positions] @ row.values + self.intercepts)[None], row.notes
        messages = Messages()
        parts = list(self._chunkwise(self._score, data, reading, messages))
        return parts[0] if len(parts) == 1 else np.concatenate(parts), messages.notes

    def _chunkwise(
        self,
        use: Callable[[Table, Messages], Result],
        data: Any,
        reading: dict[str, Any],
        messages: Messages,
    ) -> Iterator[Result]:
        """`use` on each chunk of the data, in order. Their messages are added up in `messages`."""

        def work(load: Loader) -> tuple[Result, Messages]:
            table = load()
            own = Messages(list(table.notes))
            return use(table, own), own

        # With many classes, a row's probabilities take more room than its cells.
        size = max(_CHUNK_BYTES // (1 + len(self.slopes) // 8), _CHUNK_BYTES // 64)
        loaders = read_chunks(data, ReadOptions(**reading), self.schema.encoder.inputs, size)
        for result, own in in_order(work, loaders, _CHUNKS_AT_ONCE):
            total = messages + own
            messages.notes, messages.warnings = total.notes, total.warnings
            yield result

    def _score(self, table: Table, messages: Messages) -> Floats:
        linear = self.schema.matrix(table, messages).scores(self.slopes, self.intercepts)
        offsets = self.schema.offsets(table)
        return linear if offsets is None else linear + offsets[:, None]

    def _predicted(self, keep: Sequence[str], table: Table, messages: Messages) -> pl.DataFrame:
        linear, names = self._score(table, messages), self.schema.labels.names
        columns = [table.column(name) for name in ([keep] if isinstance(keep, str) else keep)]
        codes = decide(linear, self.threshold)
        columns.append(pl.Series("prediction", names, pl.String).gather(codes))
        columns += map(pl.Series, (f"p_{name}" for name in names), probabilities(linear).T)
        [(name, count)] = Counter(column.name for column in columns).most_common(1)
        if count > 1:
            raise InputError(f"--keep would give the output two columns named {quote(name)}.")
        return pl.DataFrame(columns)

    def _labelled(self, table: Table, messages: Messages) -> Predictions | None:
        rows = self.schema.encode_labelled(table, messages)[1]
        if rows is None:
            return None
        return Predictions(rows.scores(self.slopes, self.intercepts), rows.labels, rows.weights)


def require_two_classes(class_count: int) -> None:
    if class_count != 2:
        raise InputError(f"A threshold needs two classes, and there are {class_count}.")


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
    shape = (score_width(class_count), schema.encoder.term_count)
    for array, expected in ((slopes, shape), (intercepts, shape[:1])):
        if array.shape != expected or array.dtype != np.float64 or not np.isfinite(array).all():
            raise ValueError("the coefficients do not suit the columns and classes")
    diagnostics = Diagnostics.from_state(document["diagnostics"], slopes)
    model = Model(schema, slopes, intercepts, document["summary"], diagnostics)
    model.threshold = document["threshold"]
    repr(model)  # A summary that cannot be shown is refused now, with the file's name.
    return model
