"""How well probabilities rank rows, and whether they mean what they say."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from logitkit.errors import InputError
from logitkit.plots.canvas import add_legend, prepare

_MARGIN = 0.02


def roc_curve(
    false_positive_rates: ArrayLike,
    true_positive_rates: ArrayLike,
    *,
    name: str = "model",
    ax: Axes | None = None,
) -> Axes:
    """The two rates at each threshold, beside the diagonal of guessing."""
    ax = prepare(ax, "false positive rate", "true positive rate (recall)")
    _draw(ax, false_positive_rates, true_positive_rates, (0, 1), [name, "guessing"])
    return ax


def precision_recall_curve(
    recalls: ArrayLike,
    precisions: ArrayLike,
    base_rate: float,
    *,
    name: str = "model",
    ax: Axes | None = None,
) -> Axes:
    """Precision and recall at each threshold. Guessing has the precision `base_rate`."""
    ax = prepare(ax, "recall", "precision")
    _draw(ax, recalls, precisions, (base_rate, base_rate), [name, "guessing"])
    return ax


def calibration_curve(
    predicted: ArrayLike, observed: ArrayLike, sizes: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """Each bin's mean probability against the share that came true, with dots as large as bins."""
    ax = prepare(ax, "predicted probability", "share that came true")
    _draw(ax, predicted, observed, (0, 1), ["model", "perfect"])
    sizes = np.asarray(sizes, float)
    if sizes.shape != np.shape(predicted):
        raise InputError(f"There are {sizes.size} sizes for {np.size(predicted)} bins.")
    ax.scatter(predicted, observed, s=10 + 130 * sizes / sizes.max(), zorder=3, clip_on=False)
    # Rare events would otherwise huddle in one corner.
    top = min(1.0, 1.1 * np.max([predicted, observed])) or 1.0
    limits = (-_MARGIN * top, (1 + _MARGIN) * top)
    ax.set(xlim=limits, ylim=limits)
    return ax


def _draw(
    ax: Axes, across: ArrayLike, up: ArrayLike, reference: tuple[float, float], names: list[str]
) -> None:
    if np.ndim(across) != 1 or np.shape(across) != np.shape(up) or not np.size(up):
        raise InputError(
            f"A curve needs two lists of one length, not of shapes {np.shape(across)} and "
            f"{np.shape(up)}."
        )
    drawn = ax.plot(across, up, linewidth=2)
    drawn += ax.plot((0, 1), reference, color="0.5", linestyle="--", linewidth=1)
    ax.set(xlim=(-_MARGIN, 1 + _MARGIN), ylim=(-_MARGIN, 1 + _MARGIN))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    add_legend(ax, drawn, names)
