"""Run GIL-free kernels side by side on the cores that this process may use.

numba's own thread pools are not used: each is unsafe either after a fork or when several Python
threads call it at once.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Waking a thread costs about 50 microseconds, in which a core visits this many numbers.
WORK_PER_THREAD = 150_000

_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@cache
def available_cores() -> int:
    """The cores allowed by CPU affinity, container quota and OMP_NUM_THREADS.

    joblib sets OMP_NUM_THREADS in its workers, so a parallel grid search is not oversubscribed.
    """
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores: int = cpu_count()
    return min(cores, int(asked)) if asked.isdigit() and int(asked) > 0 else cores


def thread_count(work: float = float("inf")) -> int:
    """How many threads are worth using on a job that visits `work` numbers."""
    if work < 2 * WORK_PER_THREAD:
        return 1
    return int(min(_thread_limit.get() or available_cores(), work / WORK_PER_THREAD))


@contextmanager
def limit_threads(n_jobs: int | None) -> Iterator[None]:
    """Use at most `n_jobs` threads here. None changes nothing; -1 is all cores, -2 all but one."""
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(1, available_cores() + 1 + n_jobs)
    token = _thread_limit.set(n_jobs or _thread_limit.get())
    try:
        yield
    finally:
        _thread_limit.reset(token)


def even_ranges(length: int, parts: int) -> list[tuple[int, int]]:
    """Split range(length) into consecutive (start, stop) pairs of nearly equal size."""
    parts = max(1, min(parts, length))
    return list(pairwise(length * part // parts for part in range(parts + 1)))


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]` on several threads, of which the caller is one."""
    workers = 1 if len(items) < 2 else min(thread_count(), len(items))
    if workers == 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))

    def work() -> None:
        # Nested calls run in place: a pool thread that waited for the pool could deadlock it.
        token = _thread_limit.set(1)
        try:
            while True:
                try:
                    position = waiting.pop()
                except IndexError:
                    return
                results[position] = function(items[position])
        finally:
            waiting.clear()  # After an error or Ctrl-C, nobody starts another item.
            _thread_limit.reset(token)

    futures = [_pool().submit(work) for _ in range(workers - 1)]
    try:
        work()
    finally:
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    return results


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="logitkit")


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs: its idle threads spin on the cores we use."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._before = [library.get_num_threads() for library in _blas_libraries()]
                for library in _blas_libraries():
                    library.set_num_threads(1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for library, count in zip(_blas_libraries(), self._before, strict=True):
                    library.set_num_threads(count)


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


serial_blas = _SerialBlas()

if hasattr(os, "register_at_fork"):
    # A forked child has the parent's locks and queues but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=serial_blas.reset)
