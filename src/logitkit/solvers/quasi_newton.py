"""The default solver. It needs only passes over the rows, so it serves every kind of dataset."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.model import Model
from logitkit.solvers.plan import sample_size
from logitkit.solvers.run import Run

SAMPLE_TOL = 4e-3
SAMPLE_STEPS = 25


class QuasiNewton:
    """Keeps its model from one problem to the next, as along a path."""

    default_max_iter = 10_000

    def __init__(self, model: Model) -> None:
        self._model = model
        self._run: Run | None = None

    def cold_start(self, objective: Objective, base_rates: Floats) -> Floats:
        """The base rates or, on tall data, the fit to a sample, whose Hessian is kept too."""
        size = sample_size(objective.dataset)
        if size is None:
            return base_rates
        small = replace(objective, dataset=objective.dataset.sample(size))
        for point, height in islice(self.iterates(small, base_rates, SAMPLE_TOL), SAMPLE_STEPS):
            if height <= SAMPLE_TOL * point.value:
                assert self._run is not None
                assert self._model.plan is not None
                if not self._model.plan.has_tail and self._run.has_moved():
                    self._run.rebuild()
                return point.parameters
        # The sample is separable, or otherwise no guide.
        return base_rates

    def iterates(
        self, objective: Objective, start: Floats, tol: float
    ) -> Iterator[tuple[Point, float]]:
        run = self._run
        if (
            run is not None
            and start is run.point.parameters
            and objective.dataset is run.objective.dataset
        ):
            run.retarget(objective, tol)
        else:
            point = objective.evaluate(objective.admissible(start), with_moments=True)
            assert point.moments is not None
            if not math.isfinite(point.value + point.moments[1].sum()):
                yield point, math.nan
                return
            run = self._run = Run(objective, point, tol, self._model)
        while True:
            height = run.height()
            yield run.point, height
            if not run.step():
                return

    def cure(self) -> str | None:
        return None
