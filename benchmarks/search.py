"""Finds the least effort (iterations, or steps of tolerance) at which a peer reaches the target."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.judge import TARGET_GAP

RESOLUTION = 0.05
MOST_EFFORT = 20_000


@dataclass(frozen=True)
class Trial:
    effort: int
    seconds: float
    gap: float | None  # None when the fit was stopped at its time limit.

    @property
    def reached(self) -> bool:
        return self.gap is not None and self.gap <= TARGET_GAP


def least_effort(attempt: Callable[[int], Trial], effort: int, patience: float) -> Trial:
    """Climb from `effort` to a trial that suffices, then close in until 5% less effort fails.

    If the trial returned has not reached the target, the peer needs longer than that trial took:
    it fell short after about `patience` seconds, was stopped, or no longer improves.
    """
    earlier = short = Trial(0, 0.0, 1.0)
    enough = None
    while True:
        trial = attempt(effort)
        if trial.reached or trial.gap is None:
            enough = trial
        else:
            earlier, short = short, trial
        if enough is not None and enough.effort - short.effort <= _step(enough):
            return enough
        # A peer that is still far off needs less benefit of the doubt.
        allowed = patience * (0.8 if short.gap > 100 * TARGET_GAP else 1)
        if short.seconds > allowed or (enough is None and _has_stalled(earlier, short)):
            return short
        effort = _climb(earlier, short, allowed) if enough is None else _between(short, enough)


def _step(trial: Trial) -> int:
    return max(1, int(RESOLUTION * trial.effort))


def _has_stalled(earlier: Trial, short: Trial) -> bool:
    return short.effort >= MOST_EFFORT or (
        short.gap == earlier.gap and short.effort - earlier.effort > 40
    )


def _climb(earlier: Trial, short: Trial, patience: float) -> int:
    """Aim just past the target or just past the end of our patience, whichever comes first."""
    growth = 2 if short.effort < 10 else 4  # Newton's later iterations cost ever more.
    guesses = [growth * short.effort, 1.15 * short.effort * patience / short.seconds]
    if short.gap < earlier.gap < math.inf:
        guesses.append(1.1 * _crossing(earlier, short))
    return max(short.effort + _step(short), int(min(guesses)))


def _between(short: Trial, enough: Trial) -> int:
    if enough.reached and short.gap < math.inf:
        guess = _crossing(short, enough)
    else:  # Too much effort wastes a whole time limit, so guess low.
        guess = short.effort + (enough.effort - short.effort) / 4
    return min(max(round(guess), short.effort + _step(short)), enough.effort - _step(enough))


def _crossing(first: Trial, second: Trial) -> float:
    """The effort that reaches the target, if the gap shrinks geometrically through two trials."""
    share = math.log(first.gap / TARGET_GAP) / math.log(first.gap / max(second.gap, 1e-12))
    return first.effort + share * (second.effort - first.effort)
