"""What a fit decided and measured, as plain JSON values.

The same record is `Model.summary`, the output of `logitkit fit --json` and part of the model file.
"""

import math
from typing import TypeAlias, TypedDict

from logitkit.selection.scoring import Scores
from logitkit.selection.search import Point

PlainScores: TypeAlias = dict[str, float | None]


class PathPoint(TypedDict):
    C: float | None
    l2: float
    objective: float
    converged: bool
    train: PlainScores
    validation: PlainScores
    fold_scores: list[PlainScores]


class Validation(TypedDict):
    method: str
    rows: int
    description: str


class FitSummary(TypedDict):
    target: str
    rows: int
    classes: list[str]
    class_rows: list[int]
    columns: dict[str, str]
    terms: int
    standardized: bool
    C: float | None
    l2: float
    objective: float
    converged: bool
    scores: PlainScores
    train_scores: PlainScores
    validation: Validation
    path: list[PathPoint]
    notes: list[str]
    warnings: list[str]


class Evaluation(TypedDict):
    rows: int
    scores: PlainScores


def finite(value: float) -> float | None:
    """JSON has no infinity or NaN, so no penalty and an undefined score are None."""
    return value if math.isfinite(value) else None


def plain_scores(scores: Scores) -> PlainScores:
    return {name: finite(value) for name, value in scores.items()}


def plain_point(point: Point) -> PathPoint:
    return PathPoint(
        C=finite(point.C),
        l2=l2_of(point.C),
        objective=point.objective,
        converged=point.converged,
        train=plain_scores(point.train),
        validation=plain_scores(point.validation),
        fold_scores=[plain_scores(scores) for scores in point.fold_scores],
    )


def l2_of(C: float) -> float:
    # Rounded, so that an l2 which the user gave comes back as it was typed.
    return float(f"{0.5 / C:.14g}")


def describe_penalty(C: float | None) -> str:
    return "no penalty" if C is None else f"C = {C:g} (l2 = {l2_of(C):g})"


def describe_scores(scores: PlainScores) -> str:
    names = {"log_loss": "log loss", "auc": "AUC"}
    return ", ".join(
        f"{names.get(name, name)} {value:.4f}"
        for name, value in scores.items()
        if value is not None
    )
