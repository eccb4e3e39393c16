import sys
import time

import numpy as np
import pytest

from benchmarks.processes import run_process
from benchmarks.race import Peer, Race
from benchmarks.report import Row, markdown
from benchmarks.worker import ContestantError, Worker

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="memory is measured through /proc"),
    # Other tests leave threads in this process; the functions forked here take no locks.
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def test_memory_counts_what_the_call_adds_even_if_freed_and_nothing_else():
    with Worker(lambda: np.ones(5_000_000).size, warm_up=lambda: np.ones(20_000_000)) as worker:
        assert worker.run().memory == pytest.approx(40e6, rel=0.2)


def test_a_process_is_not_charged_for_its_parents_memory():
    run = run_process(sys.executable, "-S", "-c", "print(len(b'x' * 30_000_000))")
    assert run.result == "30000000\n"
    assert 30e6 < run.memory < 55e6


def test_a_worker_carries_on_after_a_stopped_call_and_an_error():
    with Worker(time.sleep, warm_up=lambda: None) as worker:
        assert worker.run(600, limit=0.01) is None
        with pytest.raises(ContestantError, match="non-negative"):
            worker.run(-1)
        assert worker.run(0) is not None


def race(folder, ours, reference, *peers):
    """A race in which each answer is its own objective."""
    contest = Race(np.ones((4, 1)), np.arange(4) % 2, float, 2, folder / "notes.json", search=False)
    return contest.run(lambda X, y: ours, lambda X, y: reference, peers)


def test_peers_are_timed_where_they_reach_the_target_and_a_broken_one_is_named(tmp_path):
    halving = Peer("halving", lambda X, y, effort: 1 + 0.5**effort, 4)
    ours, good, broken = race(tmp_path, 1.0, 1.0, halving, Peer("broken", lambda *_: 1 / 0, 1))
    assert ours.reached
    assert (good.reached, good.effort) == (True, 20)
    assert "ZeroDivisionError" in broken.error


def test_we_fail_if_anybody_finds_a_lower_objective_now_or_earlier(tmp_path):
    ours, _ = race(tmp_path, 1.01, 1.01, Peer("better", lambda *_: 1.0, 1))
    assert not ours.reached
    assert race(tmp_path, 1.01, 1.01)[0].gap == pytest.approx(0.01)


def test_a_failed_row_is_shown_and_left_out_of_the_mean():
    rows = {"a": Row({}, speedup=2), "b": Row({}, speedup=8), "c": Row({}, {}, 99, "wrong")}
    text = markdown("suite", "", rows, {})
    assert "Geometric mean of 2 ratios: 4.0x" in text
    assert "**FAILED** c: wrong" in text
