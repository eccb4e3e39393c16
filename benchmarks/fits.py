"""One row of a single-fit suite: logitkit against every peer on one problem."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

import pandas as pd

import logitkit
from benchmarks.floor import LARGE_BYTES, arrays_of, reading_seconds
from benchmarks.folders import BUILD
from benchmarks.judge import objective
from benchmarks.peers import (
    LBFGS,
    THREAD_POOLS,
    fit_lasso_reference,
    fit_reference,
    lasso_peers,
    ridge_peers,
)
from benchmarks.race import Entry, Race
from benchmarks.report import Row, megabytes, ratio, seconds
from benchmarks.workloads import Workload

DESCRIPTION = """\
Time to come within a relative 1e-6 of the optimal objective: logitkit at its defaults, each peer at
the fewest iterations or loosest tolerance that gets there. Best of 3 runs, or of 9 on small data; a
peer that is clearly behind another runs once. After `>`, the peer had not got there in that time.
Memory is the peak beyond the input. Floors is our time over that of reading X once from memory."""


def measure(workload: Workload, l1_ratio: float, search: bool) -> Row:
    with _only(workload.cores):
        return _measure(workload, l1_ratio, search)


@contextmanager
def _only(cores: int | None) -> Iterator[None]:
    """Hold this process, and the contestants that it forks, to so many cores."""
    if cores is None:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        with THREAD_POOLS.limit(limits=cores):
            yield
    finally:
        os.sched_setaffinity(0, allowed)


def _measure(workload: Workload, l1_ratio: float, search: bool) -> Row:
    (X, y), C = workload.load(), workload.C
    X = workload.form(X)
    size = sum(array.nbytes for array in arrays_of(X))
    repeats = 9 if size < 1e7 and y.max() == 1 else 3
    notes = BUILD / "settings" / f"{'lasso' if l1_ratio else 'ridge'}-{workload.name}-{C:g}.json"
    race = Race(X, y, lambda answer: objective(X, y, C, *answer, l1_ratio), repeats, notes, search)
    reference, rivals = (
        (fit_lasso_reference, lasso_peers) if l1_ratio else (fit_reference, ridge_peers)
    )
    ours, *peers = race.run(
        partial(fit, workload, l1_ratio), partial(reference, C), rivals(X, y, C)
    )
    for peer in peers:
        if peer.error:
            print(f"{peer.name} failed on {workload.name}: {peer.error}", file=sys.stderr)
    finished = [peer for peer in peers if peer.reached]
    best = min(finished, key=lambda peer: peer.seconds, default=Entry("none finished"))
    speedup = best.seconds / ours.seconds if best.reached and ours.reached else None
    cells = {
        "Shape": f"{X.shape[0]:,} x {X.shape[1]:,}",
        "logitkit": seconds(ours.seconds) if ours.reached else "**FAILED**",
        "Fastest peer": _time(best),
        "Which": best.name,
        "Ratio": ratio(speedup) if speedup else "",
        **{peer.name: _time(peer) for peer in peers if peer.name == LBFGS},
        "Floors": f"{ours.seconds / reading_seconds(X):,.0f}" if size > LARGE_BYTES else "",
        "Our gap": f"{ours.gap:.1e}",
        "Our memory": megabytes(ours.memory),
        "Peer's memory": megabytes(best.memory),
        "Size of X": megabytes(size),
    }
    details = {"C": C, "optimum": race.optimum, "entries": [asdict(e) for e in (ours, *peers)]}
    failure = None if ours.reached else f"logitkit stopped {ours.gap:.1e} above the optimum"
    return Row(cells, details, speedup, failure)


def fit(workload: Workload, l1_ratio: float, X, y):
    X = pd.DataFrame(X, copy=False) if workload.as_frame else X
    model = logitkit.LogisticRegression(C=workload.C, l1_ratio=l1_ratio).fit(X, y)
    return model.coef_, model.intercept_


def _time(entry: Entry) -> str:
    if entry.seconds is None:
        return ""
    return ("" if entry.reached else "> ") + seconds(entry.seconds)
