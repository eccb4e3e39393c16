"""The paths of the strongest coefficients, kept while a search goes by."""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.selection.ranking import largest

_WATCHED = 5_000
_KEPT = 60


@dataclass(frozen=True, eq=False)
class Trace:
    Cs: Floats
    positions: Integers
    """Of the coefficients that were kept, in the flattened (1 or classes, terms) array."""
    effects: Floats
    """(Cs, positions): each coefficient times its term's spread."""

    def __post_init__(self) -> None:
        shaped = self.effects.shape == (*self.Cs.shape, *self.positions.shape)
        if not (shaped and self.positions.dtype == np.int64 and np.isfinite(self.effects).all()):
            raise ValueError("the coefficient path does not fit together")


class Tracer:
    """Keeps some thousands of numbers for each penalty, however many coefficients there are."""

    def __init__(self, spreads: Floats) -> None:
        self._spreads = spreads
        self._watched = np.empty(0, np.int64)
        self._seen: dict[float, Floats] = {}
        self._missed: Booleans | None = None

    def add(self, C: float, coefficients: Floats) -> None:
        effects = (coefficients * self._spreads).ravel()
        sizes = np.abs(effects)
        sizes[self._watched] = 0
        # A coefficient can join late only if it was 0 until now, as under the lasso.
        if self._missed is not None:
            sizes[self._missed] = 0
        joining = largest(sizes, _WATCHED)
        sizes[joining] = 0
        self._missed = sizes > 0 if self._missed is None else self._missed | (sizes > 0)
        self._watched = np.append(self._watched, joining)
        self._seen[C] = effects[self._watched]

    def trace(self, chosen: float) -> Trace:
        """The coefficients that are strongest at the chosen penalty."""
        Cs = sorted(self._seen)
        effects = np.zeros((len(Cs), len(self._watched)))
        for row, C in zip(effects, Cs, strict=True):
            row[: len(self._seen[C])] = self._seen[C]
        # Those that are 0 there follow, in order of their size elsewhere.
        order = np.lexsort((np.abs(effects).max(axis=0), np.abs(effects[Cs.index(chosen)])))
        kept = order[::-1][:_KEPT]
        return Trace(np.array(Cs, float), self._watched[kept], effects[:, kept])
