"""Which class a model predicts at each point of the plane."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from scipy import sparse

from logitkit.arrays import Array, Floats
from logitkit.errors import InputError
from logitkit.plots.canvas import add_legend, prepare

_GRID_POINTS = 600
_MARKERS = "os^Dv"


def decision_regions(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The predictions of any model of two numeric columns, with the rows of `X` on top.

    `X` is an array or a pandas or polars frame. Rows are coloured by `y`, or else by prediction.
    """
    points = np.asarray(X.toarray() if sparse.issparse(X) else X, float)
    if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
        raise InputError(f"X must have two columns of finite numbers. Its shape is {points.shape}.")
    labels = np.asarray(model.predict(X) if y is None else y)
    if labels.shape != (len(points),):
        raise InputError(f"y has shape {labels.shape}, but X has {len(points)} rows.")
    names = list(getattr(X, "columns", ("first column", "second column")))
    across, up = _span(points[:, 0]), _span(points[:, 1])
    grid: Any = np.column_stack([part.ravel() for part in np.meshgrid(across, up)])
    if hasattr(X, "columns"):
        grid = type(X)(dict(zip(names, grid.T, strict=True)))
    predicted = np.asarray(model.predict(grid))
    classes, codes = np.unique(np.concatenate([labels, predicted]), return_inverse=True)
    colours = _colours(len(classes))

    ax = prepare(ax, *names)
    ax.grid(False)
    ax.imshow(
        codes[len(points) :].reshape(_GRID_POINTS, _GRID_POINTS),
        cmap=ListedColormap(0.22 * colours + 0.78),
        vmin=-0.5,
        vmax=len(classes) - 0.5,
        extent=(across[0], across[-1], up[0], up[-1]),
        origin="lower",
        aspect="auto",
        interpolation_stage="rgba",
    )
    drawn = [
        ax.scatter(
            points[codes[: len(points)] == code, 0],
            points[codes[: len(points)] == code, 1],
            s=26,
            color=colour,
            marker=_MARKERS[code % len(_MARKERS)],
            edgecolors="white",
            linewidths=0.5,
        )
        for code, colour in enumerate(colours)
    ]
    columns = len(classes) // 18 + 1
    add_legend(ax, drawn, classes.tolist(), loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)
    return ax


def _span(values: Floats) -> Floats:
    margin = 0.08 * np.ptp(values) or 1.0
    return np.linspace(values.min() - margin, values.max() + margin, _GRID_POINTS)


def _colours(count: int) -> Array:
    if count <= 10:
        return colormaps["tab10"](np.arange(count))
    return colormaps["turbo"](np.linspace(0.05, 0.95, count))
