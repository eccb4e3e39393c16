"""Gather the parts of a model into the record that its pages are made from."""

import math

import numpy as np
import polars as pl

from logitkit.arrays import Floats
from logitkit.report.record import FitRecord, LossPath
from logitkit.workflow.diagnostics import Diagnostics
from logitkit.workflow.schema import Schema
from logitkit.workflow.summary import FitSummary, chosen_path, count_used, describe_choice


def record_fit(
    schema: Schema,
    slopes: Floats,
    intercepts: Floats,
    summary: FitSummary,
    diagnostics: Diagnostics,
    threshold: float | None,
    mistakes: pl.DataFrame | None,
) -> FitRecord:
    path = chosen_path(summary)
    losses = LossPath(
        np.array([point["C"] or math.inf for point in path]),
        np.array([point["train"]["log_loss"] for point in path], float),
        np.array([[fold["log_loss"] for fold in point["fold_scores"]] for point in path], float).T,
    )
    trained = next((at["train"] for at in path if at["C"] == summary["C"]), summary["train_scores"])
    roles = {summary["target"]: "target", schema.weight: "weight", schema.offset: "offset"}
    return FitRecord(
        target=summary["target"],
        classes=summary["classes"],
        class_rows=summary["class_rows"],
        class_shares=diagnostics.class_shares,
        encoder=schema.encoder,
        roles={name: role for name, role in roles.items() if name is not None},
        is_weighted=schema.weight is not None,
        is_balanced=summary["class_weight"] is not None,
        slopes=slopes,
        intercepts=intercepts,
        spreads=diagnostics.spreads,
        threshold=threshold,
        C=summary["C"] or math.inf,
        l1_ratio=summary["l1_ratio"],
        penalty=describe_choice(summary),
        used_terms=count_used(slopes),
        converged=summary["converged"],
        scores=summary["scores"],
        training_loss=trained["log_loss"] or 0.0,
        validation=summary["validation"]["description"],
        validation_method=summary["validation"]["method"],
        validation_rows=summary["validation"]["rows"],
        path=losses,
        trace=diagnostics.trace,
        held_out=diagnostics.held_out,
        mistakes=mistakes,
        notes=summary["notes"],
        warnings=summary["warnings"],
    )
