"""Which penalties a search tries. A grid names the next C from the losses measured so far."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, Self

import numpy as np

from logitkit.arrays import Floats

# A change in validation loss is not worth another fit below this share of it, plus this amount.
_RELATIVE_CHANGE = 1e-3
_ABSOLUTE_CHANGE = 1e-4
_MOST_POINTS = 40
_LASSO_STEPS_PER_DECADE = 6
_MOST_LASSO_POINTS = 100
_MOST_EXTRA_DECADES = 8


class Grid(Protocol):
    def next_Cs(self, losses: Mapping[float, float]) -> list[float]:
        """Those to try next, in rising order; none to stop. `losses` has each C tried so far."""

    def advice(self, best_C: float) -> str | None:
        """A warning, if a better penalty may lie outside the grid."""


class GivenGrid:
    """Every one of the user's values, from the strongest penalty to the weakest."""

    def __init__(self, Cs: Iterable[float]) -> None:
        self.Cs = sorted(set(Cs))

    def next_Cs(self, losses: Mapping[float, float]) -> list[float]:
        return self.Cs[len(losses) :]

    def advice(self, best_C: float) -> str | None:
        if len(self.Cs) == 1 or math.isinf(best_C) or self.Cs[0] < best_C < self.Cs[-1]:
            return None
        end, beyond = ("strongest", "stronger") if best_C == self.Cs[0] else ("weakest", "weaker")
        return (
            f"The best penalty, C = {best_C:g} (l2 = {0.5 / best_C:g}), is the {end} of those "
            f"given, so a {beyond} one may be better still. Extend the list, or give none."
        )


@dataclass(frozen=True)
class RidgeGrid:
    """Walks by powers of ten until the loss turns or levels off, then tries once near the best.

    Where columns differ in scale, the loss can pause or rise before the penalty has let the
    small columns in. So a rise ends the walk only from `turns_from` on, and a level stretch only
    from `levels_from` on.
    """

    first: float
    turns_from: float
    levels_from: float

    @classmethod
    def for_columns(cls, variances: Floats, total_weight: float) -> "RidgeGrid":
        """A grid for columns with these variances, in the units on which the penalty falls.

        The ridge is a normal prior of variance C on each coefficient, under which a row's score
        has variance C times the columns' total. Useful models have that near one or above.
        """
        variances = varying(variances)
        return cls(
            first=_round(10 ** math.floor(-math.log10(variances.sum()))),
            turns_from=0.1 / (len(variances) * float(np.median(variances))),
            levels_from=10 / (total_weight * float(variances.min())),
        )

    def next_Cs(self, losses: Mapping[float, float]) -> list[float]:
        C = self._next(losses)
        return [] if C is None else [C]

    def _next(self, losses: Mapping[float, float]) -> float | None:
        Cs = sorted(losses)
        if len(Cs) < 2:
            return _round(self.first * 10 ** len(Cs))
        if len(Cs) >= _MOST_POINTS:
            return None
        curve = [losses[C] for C in Cs]
        best = int(np.argmin(curve))
        slight = _slight(curve[best])
        turned = curve[-1] > curve[best] + slight and Cs[-1] >= self.turns_from
        level = curve[-1] > curve[-2] - slight and Cs[-1] >= self.levels_from
        if not (turned or level):
            return _round(Cs[-1] * 10)
        if len(Cs) == 2 or (best == 0 and curve[1] > curve[0] + slight):
            return _round(Cs[0] / 10)
        if any(weaker < 9 * stronger for stronger, weaker in pairwise(Cs)):
            return None
        middle = min(max(best, 1), len(Cs) - 2)
        return _between(Cs[middle], curve[middle - 1 : middle + 2], slight)

    def advice(self, best_C: float) -> None:
        """There is none: the grid goes on for as long as there is something to gain."""


@dataclass(frozen=True)
class LassoGrid:
    """Walks in small steps from where all coefficients are zero, until the loss turns or levels.

    `turns_from` and `levels_from` are as for `RidgeGrid`.
    """

    first: float
    turns_from: float
    levels_from: float

    @classmethod
    def for_columns(cls, variances: Floats, total_weight: float, empty_C: float) -> "LassoGrid":
        """A column of noise enters near the C at which C^2 * its variance * the weight is 4."""
        variances = varying(variances)
        typical, least = total_weight * np.array([np.median(variances), variances.min()])
        return cls(empty_C, 0.3 / math.sqrt(typical), 10 / math.sqrt(least))

    def next_Cs(self, losses: Mapping[float, float]) -> list[float]:
        Cs, stride = sorted(losses), _LASSO_STEPS_PER_DECADE // 2
        curve = [losses[C] for C in Cs]
        if len(Cs) >= _MOST_LASSO_POINTS:
            return []
        if len(Cs) > stride:
            slight = _slight(min(curve))
            turned = min(curve[-2:]) > min(curve) + slight and Cs[-1] >= self.turns_from
            level = curve[-1] > curve[-1 - stride] - slight and Cs[-1] >= self.levels_from
            if turned or level:
                return []
        # Round values, so that the grids of several l1_ratios meet.
        step = math.floor(_LASSO_STEPS_PER_DECADE * math.log10(self.first)) + len(Cs)
        count = 2 if Cs else stride + 1
        powers = np.arange(step, step + count) / _LASSO_STEPS_PER_DECADE
        return [float(f"{10**power:.1e}") for power in powers]

    def advice(self, best_C: float) -> None:
        """There is none: the grid goes on for as long as there is something to gain."""


class SpacedGrid(GivenGrid):
    """Values a constant factor apart, and more beyond either end while that gains."""

    @classmethod
    def between(cls, first: float, last: float, count: int) -> Self:
        """A single value is the middle one."""
        return cls(
            np.geomspace(first, last, count).tolist() if count > 1 else [(first * last) ** 0.5]
        )

    def next_Cs(self, losses: Mapping[float, float]) -> list[float]:
        if len(losses) < len(self.Cs) or len(self.Cs) == 1:
            return super().next_Cs(losses)
        Cs, factor = sorted(losses), min(self.Cs[1] / self.Cs[0], 10)
        if Cs[-1] / Cs[0] > 10**_MOST_EXTRA_DECADES * self.Cs[-1] / self.Cs[0]:
            return []
        # Gains are judged over a factor of three or so, however fine the grid is.
        span = min(math.ceil(math.log(3) / math.log(factor)), len(Cs) - 1)
        best = min(Cs, key=losses.__getitem__)
        for end, inner, step in ((Cs[-1], Cs[-1 - span], factor), (Cs[0], Cs[span], 1 / factor)):
            if best == end and losses[end] < losses[inner] - _slight(losses[end]):
                return [end * step]
        return []

    def advice(self, best_C: float) -> None:
        """There is none: the grid goes on for as long as there is something to gain."""


def varying(variances: Floats) -> Floats:
    """Without the constant columns. If all are constant, any grid will do."""
    return variances[variances > 0] if variances.any() else np.ones(1)


def _slight(loss: float) -> float:
    return _RELATIVE_CHANGE * abs(loss) + _ABSOLUTE_CHANGE


def _between(C: float, losses: Sequence[float], slight: float) -> float | None:
    """A round C near the foot of the parabola through the losses at C / 10, C and 10 C."""
    before, at, after = losses
    bend, slope = before - 2 * at + after, (after - before) / 2
    if not abs(slope) < bend < math.inf or at - slope**2 / (2 * bend) > min(losses) - slight:
        return None
    nearest = _round(C * 10 ** (-slope / bend))
    return None if nearest in (_round(C / 10), C, _round(C * 10)) else nearest


def _round(C: float) -> float:
    return float(f"{C:.0e}")
