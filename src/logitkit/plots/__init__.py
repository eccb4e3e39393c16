"""Pictures of fits. Each function takes an optional `ax` and returns the axes it drew on."""

from logitkit.plots.losses import loss_curves
from logitkit.plots.paths import coefficient_path, validation_curve
from logitkit.plots.regions import decision_regions

__all__ = ["coefficient_path", "decision_regions", "loss_curves", "validation_curve"]
