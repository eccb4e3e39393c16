"""`regularization_path`: the fits at a whole range of penalties."""

import warnings
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from logitkit.arrays import Floats
from logitkit.errors import InputError
from logitkit.estimators.logistic import LogisticRegression
from logitkit.estimators.options import (
    count_or_values,
    named_penalty,
    penalty_shape,
    solver_settings,
)
from logitkit.estimators.training import training_data
from logitkit.kernels.threads import limit_threads
from logitkit.selection.paths import Packed
from logitkit.selection.ranges import Ranges
from logitkit.solvers.fitter import Fitter

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

_MOST_PLOTTED = 500


def regularization_path(
    X: Any,
    y: Any,
    Cs: Any = 100,
    l1_ratio: float = 0.0,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    **options: Any,
) -> "RegularizationPath":
    """Fit at each of `Cs`, each fit starting from the one before.

    `Cs` is the values, or how many to space evenly on a log scale from where all coefficients are
    zero (under ridge, next to zero). `options` are those of `LogisticRegression`.
    """
    if unfit := {"C", "warm_start"} & set(options):
        raise InputError(f"A path takes no {unfit.pop()}: it starts each of Cs from the last.")
    model, Cs = LogisticRegression(l1_ratio=l1_ratio, **options), count_or_values(Cs)
    if model.penalty is None:
        raise InputError("A path needs a penalty. Leave out penalty=None.")
    _, l1_ratio = named_penalty(model.penalty, 1.0, l1_ratio)
    settings = solver_settings(model)
    with limit_threads(model.n_jobs):
        dataset, model.classes_, _ = training_data(
            model, X, y, sample_weight, offset, model.class_weight
        )
        penalty = penalty_shape(model, l1_ratio, dataset)
        if isinstance(Cs, int):
            Cs = np.geomspace(*Ranges(dataset, penalty, settings.fit_intercept).ends(l1_ratio), Cs)
        distinct, positions = np.unique(Cs, return_inverse=True)
        packed, facts, advice = [], [], None
        for solution in Fitter(dataset, penalty, settings).path(distinct.tolist()):
            packed.append(Packed.of(solution))
            facts.append(
                (solution.objective, solution.converged, solution.optimality, solution.iterations)
            )
            advice = advice or (solution.advice and f"At C={solution.C:g}: {solution.advice}")
    path = RegularizationPath(
        model, Cs, [packed[at] for at in positions], np.array(facts)[positions], penalty.scales
    )
    if advice:
        count = f"{np.count_nonzero(~path.converged)} of {len(Cs)} fits did not converge."
        warnings.warn(f"{count} {advice}", ConvergenceWarning, stacklevel=2)
    return path


class RegularizationPath:
    """Each array has one entry per penalty.

    Attributes
    ----------
    Cs, objectives, converged, optimality, n_iter : as for one fit.
    intercepts : (penalties, classes or 1).
    nonzero : how many columns are in use.
    classes : the labels.
    """

    def __init__(
        self,
        model: LogisticRegression,
        Cs: Floats,
        packed: list[Packed],
        facts: Floats,
        scales: Floats | None,
    ) -> None:
        self._scales = scales
        self._model, self._packed, self.Cs, self.classes = model, packed, Cs, model.classes_
        self.objectives, converged, self.optimality, iterations = facts.T
        self.converged, self.n_iter = converged.astype(bool), iterations.astype(np.int32)
        self.intercepts = np.array([each.intercepts for each in packed])

    def __len__(self) -> int:
        return len(self.Cs)

    @cached_property
    def coefs(self) -> Floats:
        """(penalties, classes or 1, features), with the zeros. It is made when first asked for."""
        result = np.zeros((*self.intercepts.shape, self._model.n_features_in_))
        for packed, zeros in zip(self._packed, result, strict=True):
            packed.unpack(zeros)
        return result

    @cached_property
    def nonzero(self) -> Any:
        return np.array([len(np.unique(packed.entries()[0])) for packed in self._packed])

    def estimator(self, index: int) -> LogisticRegression:
        """The fitted model at `Cs[index]`."""
        model, width = copy(self._model), self.intercepts.shape[1]
        model.C, model.intercept_ = float(self.Cs[index]), self.intercepts[index].copy()
        model.coef_ = self._packed[index].unpack(np.zeros((width, model.n_features_in_)))
        model.converged_, model.optimality_ = (
            bool(self.converged[index]),
            float(self.optimality[index]),
        )
        model.n_iter_, model.history_ = self.n_iter[[index]], self.objectives[[index]]
        return model

    def to_frame(self) -> "pl.DataFrame":
        """A row for each intercept and each coefficient that is not zero.

        The columns are `C`, `converged`, `class` if there are over two, `term` and `coefficient`.
        """
        import polars as pl

        width, parts = self.intercepts.shape[1], []
        for index, packed in enumerate(self._packed):
            columns, classes, values = packed.entries()
            parts.append(
                (
                    np.full(width + len(values), index),
                    np.append(np.arange(width), classes),
                    np.append(np.zeros(width, int), columns + 1),
                    np.append(packed.intercepts, values),
                )
            )
        indexes, classes, terms, values = map(np.concatenate, zip(*parts, strict=True))
        used, terms = np.unique(terms, return_inverse=True)
        frame = {"C": self.Cs[indexes], "converged": self.converged[indexes]}
        if width > 1:
            frame["class"] = pl.Series(self.classes.tolist()).gather(classes)
        names = pl.Series(["(intercept)", *self._names(used[1:] - 1)])
        return pl.DataFrame(frame | {"term": names.gather(terms), "coefficient": values})

    def plot(self, ax: "Axes | None" = None, *, top: int = 10, label: Any = None) -> "Axes":
        """Coefficients against C, with the `top` largest named.

        They are per standard deviation if the penalty was. `label` picks one of over two classes.
        """
        from logitkit.plots import coefficient_path

        width, known = self.intercepts.shape[1], self.classes.tolist()
        if label is not None and label not in known[-width:]:
            raise InputError(f"label must be one of {known[-width:]}, not {label!r}.")
        shape = width, self._model.n_features_in_
        peaks = np.zeros(shape)
        for packed in self._packed:
            np.maximum(peaks, np.abs(packed.unpack(np.zeros(shape))), out=peaks)
        scales = np.ones(shape[1]) if self._scales is None else self._scales
        peaks *= scales
        if label is not None:
            peaks[np.arange(width) != known[-width:].index(label)] = 0.0
        places = np.argsort(-peaks, axis=None, kind="stable")[
            : min(np.count_nonzero(peaks), _MOST_PLOTTED) or 1
        ]
        classes, columns = np.divmod(places, shape[1])
        lines = [packed.unpack(np.zeros(shape))[classes, columns] for packed in self._packed]
        names = self._names(columns)
        if width > 1 and label is None:
            names = [f"{name} ({known[own]})" for name, own in zip(names, classes, strict=True)]
        ax = coefficient_path(self.Cs, np.array(lines) * scales[columns], names, top=top, ax=ax)
        if self._scales is not None:
            ax.set_ylabel("coefficient per standard deviation")
        return ax

    def __repr__(self) -> str:
        return (
            f"RegularizationPath: {len(self)} penalties, C from {self.Cs.min():.3g} to "
            f"{self.Cs.max():.3g}, up to {self.nonzero.max():,} columns in use, "
            f"{self.converged.sum()} converged"
        )

    def _names(self, columns: Any) -> list[str]:
        names = getattr(self._model, "feature_names_in_", None)
        return [f"x{column}" if names is None else str(names[column]) for column in columns]
