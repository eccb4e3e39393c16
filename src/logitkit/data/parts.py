"""Things too many to hold at once, and the two ways to work on all of them."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice
from operator import add
from typing import Any, Generic, TypeVar

from logitkit.kernels.threads import limit_threads, thread_count

Item = TypeVar("Item")
Held = TypeVar("Held", covariant=True)
Kept = TypeVar("Kept")
Figures = TypeVar("Figures")


class Parts(ABC, Generic[Held]):
    """Items on disk or on a cluster.

    Functions must be picklable and must not change their arguments: a cluster may run them again.
    Figures are merged in the items' order, so the result does not depend on who finished first.
    """

    @property
    @abstractmethod
    def round_trip(self) -> float:
        """What visiting every item costs beyond the work on it, in rough nanoseconds."""

    @abstractmethod
    def reduce(
        self, measure: Callable[[Held], Figures], merge: Callable[[Figures, Figures], Figures]
    ) -> Figures:
        """All the items' figures merged into one."""

    @abstractmethod
    def keep(
        self,
        make: Callable[[Held], tuple[Kept, Figures]],
        merge: Callable[[Figures, Figures], Figures],
    ) -> tuple["Parts[Kept]", Figures]:
        """A new item for each, stored as these are, and the figures found on the way."""


def add_items(first: Any, second: Any) -> Any:
    """Merges tuples of figures. None stands for an item that had nothing to measure."""
    if first is None or second is None:
        return second if first is None else first
    return tuple(map(add, first, second))


def in_order(
    function: Callable[[Item], Figures], items: Iterable[Item], most_at_once: int
) -> Iterator[Figures]:
    """`map` on several threads. It takes items only a little ahead of the results that are used."""
    items = iter(items)
    first = deque(islice(items, 2))
    threads = thread_count()
    lanes = min(threads, most_at_once) if len(first) > 1 else 1
    # Popped, so that the first items are not held to the end.
    items = chain((first.popleft() for _ in range(len(first))), items)
    if lanes == 1:
        yield from map(function, items)
        return

    def work(item: Item) -> Figures:
        with limit_threads(threads // lanes):
            return function(item)

    pool, running = ThreadPoolExecutor(lanes), deque[Future[Figures]]()
    try:
        for item in items:
            running.append(pool.submit(copy_context().run, work, item))
            if len(running) > lanes:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
