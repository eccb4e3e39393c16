"""What a fit leaves behind for reports and explanations. None of it is a user's row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.arrays import Floats
from logitkit.selection.assessment import Assessment
from logitkit.selection.trace import Trace
from logitkit.workflow.summary import plain_scores


@dataclass(frozen=True, eq=False)
class Diagnostics:
    spreads: Floats
    """Each term's standard deviation in training."""
    class_shares: Floats
    """The base rates in training, by row weight."""
    held_out: Assessment | None = None
    trace: Trace | None = None

    def state(self) -> dict[str, Any]:
        held_out, trace = self.held_out, self.trace
        return {
            "spreads": self.spreads,
            "class_shares": self.class_shares,
            "held_out": held_out and vars(held_out) | {"scores": plain_scores(held_out.scores)},
            "trace": trace and vars(trace),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], slopes: Floats) -> "Diagnostics":
        spreads, shares = state["spreads"], state["class_shares"]
        held_out, trace = state["held_out"], state["trace"] and Trace(**state["trace"])
        class_count = max(len(slopes), 2)
        fits = spreads.shape == slopes.shape[1:] and shares.shape == (class_count,)
        fits = fits and all(((part >= 0) & (part < np.inf)).all() for part in (spreads, shares))
        if held_out is not None:
            scores = {name: float(np.float64(score)) for name, score in held_out["scores"].items()}
            held_out = Assessment(**held_out | {"scores": scores})
            fits = fits and held_out.confusion[:2].max() < class_count
        if trace is not None:
            fits = fits and ((trace.positions >= 0) & (trace.positions < slopes.size)).all()
        if not fits:
            raise ValueError("the diagnostics do not suit the terms and classes")
        return cls(spreads, shares, held_out, trace)
