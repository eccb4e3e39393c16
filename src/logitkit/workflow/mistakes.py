"""The held-out rows that a fit got wrong with the most confidence."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from logitkit.arrays import Integers
from logitkit.problem.loss import log_probabilities, probabilities
from logitkit.selection.assessment import Predictions
from logitkit.selection.ranking import largest
from logitkit.selection.thresholds import decide
from logitkit.tables.table import Table
from logitkit.workflow.schema import Schema

_MOST_MISTAKES = 20


def quote_mistakes(
    schema: Schema,
    table: Table,
    rows: Integers,
    folds: Sequence[Predictions],
    threshold: float | None,
) -> pl.DataFrame:
    """`rows` are the predictions' positions in `table`. Only the cells in use are quoted."""
    linear = np.concatenate([fold.linear for fold in folds])
    labels, predicted = np.concatenate([fold.labels for fold in folds]), decide(linear, threshold)
    wrong = np.flatnonzero(predicted != labels)
    # The loss still tells rows apart when their probabilities have all rounded to 1.
    losses = -log_probabilities(linear[wrong])[np.arange(len(wrong)), labels[wrong]]
    worst = wrong[largest(losses, _MOST_MISTAKES)]
    names = pl.Series(schema.labels.names)
    cells = pl.DataFrame([table.column(name).gather(rows[worst]) for name in schema.encoder.inputs])
    return pl.DataFrame(
        {
            "where": pl.Series([table.name_row(row) for row in rows[worst]], dtype=pl.String),
            "label": names.gather(labels[worst]),
            "prediction": names.gather(predicted[worst]),
            "probability": probabilities(linear[worst])[np.arange(len(worst)), predicted[worst]],
            "cells": cells.to_struct(),
        }
    )
