"""What a fit decided and measured, as plain JSON values.

The same record is `Model.summary`, the output of `logitkit fit --json` and part of the model file.
"""

import math
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from logitkit.arrays import Floats
from logitkit.selection.scoring import Scores

if TYPE_CHECKING:  # The search imports the solvers, which a saved model does not need.
    from logitkit.selection.search import Point

PlainScores: TypeAlias = dict[str, float | None]


SCORE_NAMES = {
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "auc": "AUC",
    "macro_auc": "macro AUC",
    "average_precision": "average precision",
    "macro_average_precision": "macro average precision",
    "brier": "Brier score",
}


class PathPoint(TypedDict):
    C: float | None
    l2: float
    l1_ratio: float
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
    class_weight: str | None
    C: float | None
    l2: float
    l1_ratio: float
    one_standard_error: bool
    objective: float
    converged: bool
    scores: PlainScores
    train_scores: PlainScores
    validation: Validation
    path: list[PathPoint]
    notes: list[str]
    warnings: list[str]


class ClassEvaluation(TypedDict):
    name: str
    rows: int
    precision: float | None
    recall: float | None


class Evaluation(TypedDict):
    rows: int
    threshold: float | None
    scores: PlainScores
    classes: list[ClassEvaluation]


def finite(value: float) -> float | None:
    """JSON has no infinity or NaN, so no penalty and an undefined score are None."""
    return value if math.isfinite(value) else None


def plain_scores(scores: Scores) -> PlainScores:
    return {name: finite(value) for name, value in scores.items()}


def plain_point(point: "Point") -> PathPoint:
    return PathPoint(
        C=finite(point.C),
        l2=l2_of(point.C),
        l1_ratio=point.l1_ratio,
        objective=point.objective,
        converged=point.converged,
        train=plain_scores(point.train),
        validation=plain_scores(point.validation),
        fold_scores=[plain_scores(scores) for scores in point.fold_scores],
    )


def l2_of(C: float) -> float:
    # Rounded, so that an l2 which the user gave comes back as it was typed.
    return float(f"{0.5 / C:.14g}")


def chosen_path(summary: FitSummary) -> list[PathPoint]:
    """The points that share the chosen `l1_ratio`."""
    return [point for point in summary["path"] if point["l1_ratio"] == summary["l1_ratio"]]


def describe_penalty(C: float | None, l1_ratio: float = 0.0) -> str:
    if C is None:
        return "no penalty"
    if l1_ratio == 0:
        return f"ridge, C = {C:g} (l2 = {l2_of(C):g})"
    kind = "lasso" if l1_ratio == 1 else f"elastic net, l1 ratio {l1_ratio:g}"
    return f"{kind}, C = {C:g}"


def describe_choice(summary: FitSummary) -> str:
    """The penalty, and why it was chosen."""
    penalty, path = describe_penalty(summary["C"], summary["l1_ratio"]), summary["path"]
    if len(path) < 2:
        return penalty
    why = "for"
    if summary["one_standard_error"]:
        why = "as the strongest within one standard error of"
    return f"{penalty}, chosen {why} the lowest validation log loss"


def count_used(slopes: Floats) -> int:
    """The number of terms with a coefficient that is not zero."""
    return int(slopes.any(axis=0).sum())


def describe_scores(scores: PlainScores) -> str:
    return ", ".join(
        f"{SCORE_NAMES[name]} {value:.4f}" for name, value in scores.items() if value is not None
    )
