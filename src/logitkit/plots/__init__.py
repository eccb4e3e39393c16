"""Pictures of fits. Each function takes an optional `ax` and returns the axes it drew on."""

from logitkit.plots.confusion import confusion_matrix
from logitkit.plots.curves import calibration_curve, precision_recall_curve, roc_curve
from logitkit.plots.forest import forest
from logitkit.plots.losses import loss_curves
from logitkit.plots.paths import coefficient_path, validation_curve
from logitkit.plots.regions import decision_regions
from logitkit.plots.terms import strongest_terms

__all__ = [
    "calibration_curve",
    "coefficient_path",
    "confusion_matrix",
    "decision_regions",
    "forest",
    "loss_curves",
    "precision_recall_curve",
    "roc_curve",
    "strongest_terms",
    "validation_curve",
]
