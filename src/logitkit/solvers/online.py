"""SGD on rows that arrive one part at a time."""

from dataclasses import dataclass, replace

import numpy as np

from logitkit.arrays import Floats
from logitkit.data.batches import run_epoch
from logitkit.data.dataset import MemoryDataset
from logitkit.data.finite import describe_non_finite, refuse_non_finite
from logitkit.data.narrowing import Narrowing, narrowed
from logitkit.errors import InputError
from logitkit.kernels.threads import serial_blas
from logitkit.problem.coordinates import Coordinates
from logitkit.problem.penalty import Penalty
from logitkit.solvers.choice import refuse_unless_smooth
from logitkit.solvers.descent import is_finite, refuse_divergence
from logitkit.solvers.memory import refuse_oversized
from logitkit.solvers.settings import SolverSettings
from logitkit.solvers.sgd import AutomaticSteps, batch_size, fixed_rule
from logitkit.solvers.spread import Spread


@dataclass
class Stream:
    """What SGD remembers between parts. The objective is that of all the rows seen so far."""

    random: np.random.Generator
    rows: int = 0
    weight: float = 0.0
    parts: int = 0
    # Of the columns as given, over the parts so far, which hold `measured_weight`.
    spread: Spread | None = None
    measured_weight: float = 0.0

    def learn(
        self,
        dataset: MemoryDataset,
        penalty: Penalty,
        C: float,
        settings: SolverSettings,
        start: tuple[Floats, Floats] | None,
    ) -> tuple[Floats, Floats, float]:
        """The coefficients and intercepts after one epoch on a part, and its mean loss."""
        if not C > 0:
            raise InputError(f"C must be above zero, not {C!r}. Use inf for no penalty.")
        refuse_unless_smooth(settings, penalty)
        refuse_oversized(dataset)
        used = narrowed(dataset, None if start is None else start[0].T)
        with serial_blas, np.errstate(over="ignore", invalid="ignore", under="ignore"):
            part, centre = used.dataset, np.zeros(used.dataset.column_count)
            if settings.fit_intercept and settings.step_size is None:
                part, centre = part.centred()
            coordinates = Coordinates(centre, settings.fit_intercept)
            full = penalty.objective(dataset, C, settings.fit_intercept)
            objective = replace(full, dataset=part, ridge=used.narrow(full.ridge))
            parameters = np.zeros((len(centre) + 1, part.width))
            own_weight, size = float(part.class_totals.sum()), batch_size(settings, part)
            rows, weight = self.rows + part.row_count, self.weight + own_weight
            if start is not None:
                parameters = coordinates.parameters(used.narrow(start[0].T).T, start[1])
            if settings.step_size is None:
                zero = objective.evaluate(np.zeros_like(parameters), with_moments=True)
                if not is_finite(zero):
                    refuse_non_finite(dataset)
                spread = self._note(Spread.measure(objective, zero).moved(centre), own_weight, used)
                # Rows that went through `fit` were not measured, and are taken to be alike.
                scale = weight / self.measured_weight
                spread = Spread(scale * spread.total, spread.means - centre, scale * spread.squares)
                steps = AutomaticSteps(objective, spread, size, rows)
                parameters, loss = steps.epoch(parameters, self.random, own_weight / weight)
            else:
                rule = fixed_rule(objective, settings.step_size, size)
                rule = replace(rule, ridge=own_weight / weight * rule.ridge)
                parameters, loss = run_epoch(part.block, parameters, rule, self.random)
                size_reached = loss / own_weight + float(np.abs(parameters).max())
                if not np.isfinite(size_reached) and describe_non_finite(
                    dataset.matrix, dataset.block.rows
                ):
                    refuse_non_finite(dataset)
                refuse_divergence(size_reached, 1.0, settings.step_size)
        self.rows, self.weight, self.parts = rows, weight, self.parts + 1
        coefficients, intercepts = coordinates.coefficients(parameters)
        return used.widen(coefficients.T).T, intercepts, loss / own_weight

    def _note(self, spread: Spread, weight: float, used: Narrowing) -> Spread:
        """The spread of all parts so far, in the columns that are used."""
        if (old := self.spread) is not None:
            earlier = Spread(old.total, used.narrow(old.means), used.narrow(old.squares))
            spread = earlier.merged(spread)
        self.spread = Spread(spread.total, used.widen(spread.means), used.widen(spread.squares))
        self.measured_weight += weight
        return spread
