"""A model's scores on labelled rows, as plain JSON values."""

from collections.abc import Sequence

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.selection.assessment import score_classes, tally_confusion
from logitkit.selection.scoring import measure_fully
from logitkit.selection.thresholds import decide
from logitkit.workflow.summary import ClassEvaluation, Evaluation, finite, plain_scores


def evaluate_scores(
    linear: Floats,
    labels: Integers,
    weights: Floats | None,
    names: Sequence[str],
    threshold: float | None,
) -> Evaluation:
    predicted = decide(linear, threshold)
    scores = measure_fully(linear, labels, weights)
    scores["accuracy"] = float(np.average(predicted == labels, weights=weights))
    _, precisions, recalls = score_classes(tally_confusion(labels, predicted, weights), len(names))
    sizes = np.bincount(labels, minlength=len(names))
    classes = [
        ClassEvaluation(name=name, rows=size, precision=finite(precision), recall=finite(recall))
        for name, size, precision, recall in zip(
            names, sizes.tolist(), precisions.tolist(), recalls.tolist(), strict=True
        )
    ]
    return Evaluation(
        rows=len(labels), threshold=threshold, scores=plain_scores(scores), classes=classes
    )
