"""Times a function in a forked process, which can be stopped and takes its threads with it.

The parent must never run a contestant itself: OpenMP hangs in a child forked after its first use.
"""

import ctypes
import gc
import multiprocessing
import re
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


class ContestantError(Exception):
    """A contestant raised an error or crashed."""


@dataclass(frozen=True)
class Run:
    seconds: float
    memory: int | None  # Peak resident bytes beyond those held before the call; Linux only.
    result: Any


class Worker:
    """Calls `function` on request. `summarise` shrinks its result, after the clock has stopped."""

    def __init__(self, function: Callable, warm_up: Callable, summarise: Callable = lambda x: x):
        self._function, self._warm_up, self._summarise = function, warm_up, summarise
        self._process = None

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_) -> None:
        self._stop()

    def run(self, *arguments, limit: float | None = None, trim: bool = True) -> Run | None:
        """One call, or None if it was stopped after `limit` seconds."""
        if self._process is None:
            self._start()
        self._pipe.send((arguments, trim))
        self._receive()  # The clock starts now.
        if not self._pipe.poll(limit):
            self._stop()
            return None
        seconds, memory = self._receive()
        return Run(seconds, memory, self._receive())

    def best_of(self, repeats: int, *arguments) -> Run:
        """The shortest time, with the first call's memory: later calls may reuse what it kept."""
        runs = [self.run(*arguments, trim=repeat == 0) for repeat in range(repeats)]
        return replace(runs[0], seconds=min(run.seconds for run in runs))

    def _start(self) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, child_end = context.Pipe()
        self._process = context.Process(target=self._serve, args=(child_end,), daemon=True)
        self._process.start()
        child_end.close()

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _receive(self):
        try:
            message = self._pipe.recv()
        except (EOFError, ConnectionError):
            message = ContestantError("the process crashed")
        if isinstance(message, ContestantError):
            self._stop()
            raise message
        return message

    def _serve(self, pipe) -> None:
        self._pipe.close()
        warnings.simplefilter("ignore")  # Peers are stopped early on purpose, and say so.
        gc.freeze()  # A collection would copy every page of objects inherited from the parent.
        try:
            self._warm_up()
            time.sleep(0.1)  # Thread pools spin for a while when they start.
            while True:
                self._measure(pipe, *pipe.recv())
        except Exception as error:
            pipe.send(ContestantError("".join(traceback.format_exception_only(error)).strip()))

    def _measure(self, pipe, arguments: tuple, trim: bool) -> None:
        before = _reset_peak_memory() if trim and sys.platform == "linux" else None
        pipe.send(None)
        start = time.perf_counter()
        result = self._function(*arguments)
        seconds = time.perf_counter() - start
        pipe.send((seconds, None if before is None else max(0, _peak_memory() - before)))
        pipe.send(self._summarise(result))


def _reset_peak_memory() -> int:
    # Freed memory that malloc still holds would be reused unseen.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_memory()


def _peak_memory() -> int:
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
