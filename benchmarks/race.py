"""One problem, solved by logitkit at its defaults and by each peer at the least effort it needs."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.judge import TARGET_GAP, relative_gap
from benchmarks.search import Trial, least_effort
from benchmarks.worker import ContestantError, Worker

# Seconds that a fit is always given, and never given more than.
LEAST_PATIENCE, MOST_PATIENCE = 0.15, 30.0
CLEARLY_SLOWER = 1.3


@dataclass(frozen=True)
class Peer:
    name: str
    fit: Callable  # (X, y, effort) -> an answer for the judge
    first_effort: int
    patience: float = CLEARLY_SLOWER  # Abandoned at this multiple of the fastest peer's time.


@dataclass
class Entry:
    """One contestant's result. Unless it `reached` the target, `seconds` is only a lower bound."""

    name: str
    seconds: float | None = None
    reached: bool = False
    gap: float | None = None
    objective: float | None = None
    effort: int | None = None
    repeats: int = 1
    memory: int | None = None
    error: str | None = None


class Race:
    """`judge` turns an answer into its objective; `notes` keeps what was found for the next run."""

    def __init__(self, X, y, judge: Callable, repeats: int, notes: Path, search: bool):
        self._X, self._y, self._judge, self._repeats, self._path = X, y, judge, repeats, notes
        saved = json.loads(notes.read_text()) if notes.exists() else {}
        # Notes about other data are of no use.
        self._data = f"{X.shape} {X.sum():.8g} {y.sum()}"
        saved = saved if saved.get("data") == self._data else {}
        self.optimum = saved.get("optimum", math.inf)
        self._efforts = {} if search else saved.get("efforts", {})

    def run(self, ours: Callable, reference: Callable, peers: Sequence[Peer]) -> list[Entry]:
        """Our entry, then the peers'. `ours` and `reference`, a very tight fit, take (X, y)."""
        if self.optimum == math.inf:
            with self._worker(reference) as worker:
                self._score(worker.run().result)
        entries = [self._enter_ours(ours)]
        for peer in peers:
            fastest = min((e.seconds for e in entries[1:] if e.reached), default=math.inf)
            try:
                entries.append(self._enter_peer(peer, fastest))
            except ContestantError as error:
                entries.append(Entry(peer.name, error=str(error)))
        for entry in entries:
            if entry.objective is not None:
                entry.gap = relative_gap(entry.objective, self.optimum)
                entry.reached = entry.gap <= TARGET_GAP
        self._path.parent.mkdir(parents=True, exist_ok=True)
        notes = {"data": self._data, "optimum": self.optimum, "efforts": self._efforts}
        self._path.write_text(json.dumps(notes))
        return entries

    def _enter_ours(self, ours: Callable) -> Entry:
        with self._worker(ours) as worker:
            worker.run()  # Compiles whatever only the full data need, for the next process.
        with self._worker(ours) as worker:
            return self._time("logitkit", worker, self._repeats)

    def _enter_peer(self, peer: Peer, fastest: float) -> Entry:
        patience = min(max(peer.patience * fastest, LEAST_PATIENCE), MOST_PATIENCE)
        known = self._efforts.get(peer.name, {"effort": peer.first_effort, "reached": False})
        with self._worker(peer.fit, 1) as worker:

            def attempt(effort: int) -> Trial:
                run = worker.run(effort, limit=1.5 * patience, trim=False)
                if run is None:
                    return Trial(effort, 1.5 * patience, None)
                gap = relative_gap(self._score(run.result), self.optimum)
                return Trial(effort, run.seconds, gap)

            trial = attempt(known["effort"]) if known["reached"] else None
            if trial is None or not trial.reached:
                trial = least_effort(attempt, known["effort"], patience)
            self._efforts[peer.name] = {"effort": trial.effort, "reached": trial.reached}
            if not trial.reached:
                return Entry(peer.name, trial.seconds, gap=trial.gap, effort=trial.effort)
            out_of_reach = trial.seconds > max(CLEARLY_SLOWER * fastest, LEAST_PATIENCE)
            entry = self._time(
                peer.name, worker, 1 if out_of_reach else self._repeats, trial.effort
            )
            # A threaded peer ends somewhere else each time. Having got there once is enough.
            entry.objective = min(entry.objective, self.optimum * (1 + trial.gap))
            entry.reached = True
            return entry

    def _time(self, name: str, worker: Worker, repeats: int, *effort: int) -> Entry:
        run = worker.best_of(repeats, *effort)
        value = self._score(run.result)
        reached = relative_gap(value, self.optimum) <= TARGET_GAP
        entry = Entry(name, run.seconds, reached, objective=value, repeats=repeats)
        entry.memory, entry.effort = run.memory, next(iter(effort), None)
        return entry

    def _score(self, answer) -> float:
        value = self._judge(answer)
        self.optimum = min(self.optimum, value)
        return value

    def _worker(self, fit: Callable, *warm_up_effort: int) -> Worker:
        every_class = np.unique(self._y, return_index=True)[1]
        rows = np.union1d(every_class, np.arange(min(len(self._y), 500)))
        return Worker(
            partial(fit, self._X, self._y),
            warm_up=lambda: fit(self._X[rows], self._y[rows], *warm_up_effort),
        )
