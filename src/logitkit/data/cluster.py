"""Parts on Dask's workers. Functions go to the items, and only their figures come back.

The scheduler remembers how each partition was made, and makes it again if its worker is lost.
"""

import pickle
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial, reduce
from operator import attrgetter
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
from dask.task_spec import DataNode, Task, TaskRef
from distributed import KilledWorker
from distributed.comm import CommClosedError

from logitkit.data.parts import Figures, Item, Kept, Parts
from logitkit.errors import InputError
from logitkit.kernels.threads import limit_threads, serial_blas

_FAN_IN = 8
# A larger function goes to the scheduler once, not inside every task.
_INLINE_BYTES = 1 << 16
# What the scheduler adds to a visit, and to each partition in it, in rough nanoseconds.
_VISIT_COST, _TASK_COST = 40e6, 2e6


@dataclass(frozen=True)
class _Partition:
    items: list[Any]
    figures: Any

    def __sizeof__(self) -> int:
        """By this the scheduler knows that moving a partition costs more than waiting for it."""
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self, protocol=5, buffer_callback=arrays.append)
        return len(rest) + sum(len(array.raw()) for array in arrays)


@dataclass(frozen=True)
class DaskParts(Parts[Item]):
    client: Any
    # Futures or small objects. Each is one task's work.
    partitions: Sequence[Any]
    unpack: Callable[[Any], Iterable[Item]] = attrgetter("items")

    @property
    def round_trip(self) -> float:
        return _VISIT_COST + _TASK_COST * len(self.partitions)

    def reduce(
        self, measure: Callable[[Item], Figures], merge: Callable[[Figures, Figures], Figures]
    ) -> Figures:
        graph, keys = self._tasks("measure", partial(_measure_all, self.unpack, measure, merge))
        while len(keys) > 1:
            name = f"merge-{uuid4().hex}"
            groups = [keys[at : at + _FAN_IN] for at in range(0, len(keys), _FAN_IN)]
            keys = [(name, at) for at in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                graph[key] = Task(key, _merge_all, merge, *map(TaskRef, group))
        figures: Figures = self._run(graph, keys, wait=True)[0]
        return figures

    def keep(
        self,
        make: Callable[[Item], tuple[Kept, Figures]],
        merge: Callable[[Figures, Figures], Figures],
    ) -> tuple[Parts[Kept], Figures]:
        tasks = self._tasks("keep", partial(_make_all, self.unpack, make, merge))
        held = self._run(*tasks, wait=False)
        whole: DaskParts[_Partition] = DaskParts(self.client, held, lambda partition: [partition])
        return DaskParts(self.client, held), whole.reduce(attrgetter("figures"), merge)

    def _tasks(self, verb: str, function: Callable[[Any], Any]) -> tuple[dict[Any, Any], list[Any]]:
        """A task for each partition. Names are random, since hashing the function takes long."""
        name, graph = f"{verb}-{uuid4().hex}", {}
        packed: Any = cloudpickle.dumps(function, protocol=5)
        if len(packed) > _INLINE_BYTES:
            shared = f"function-{uuid4().hex}"
            graph[shared], packed = DataNode(shared, packed), TaskRef(shared)
        tasks = {
            (name, at): Task((name, at), _call, packed, partition)
            for at, partition in enumerate(self.partitions)
        }
        return graph | tasks, list(tasks)

    def _run(self, graph: dict[Any, Any], keys: list[Any], wait: bool) -> Any:
        try:
            with warnings.catch_warnings():
                # The graph is as large as the model, and scattered data could not be made again.
                warnings.filterwarnings("ignore", "Sending large graph")
                return self.client.get(graph, keys, sync=wait)
        except KilledWorker:
            raise InputError(
                "Workers died again and again on the same part of the data, most likely for lack "
                "of memory. Give them more, or use more workers or smaller partitions."
            ) from None
        except (CancelledError, CommClosedError):
            raise InputError(
                "The Dask scheduler was lost, or it dropped the data. Check it, and fit again."
            ) from None


def _call(packed: bytes, partition: Any) -> Any:
    # A worker runs as many tasks at once as it has threads.
    with limit_threads(1), serial_blas, np.errstate(over="ignore", invalid="ignore"):
        return pickle.loads(packed)(partition)


def _measure_all(unpack: Any, measure: Any, merge: Any, partition: Any) -> Any:
    return reduce(merge, map(measure, unpack(partition)))


def _make_all(unpack: Any, make: Any, merge: Any, partition: Any) -> _Partition:
    items = []

    def measure(item: Any) -> Any:
        kept, figures = make(item)
        items.append(kept)
        return figures

    return _Partition(items, _measure_all(unpack, measure, merge, partition))


def _merge_all(merge: Any, *figures: Any) -> Any:
    return reduce(merge, figures)
