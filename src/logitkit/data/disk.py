"""Parts on this machine: read as they are needed, and kept in scratch files.

A scratch file is readable by its owner alone and has no name, so the system removes it however
the process ends.
"""

import mmap
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import length_hint
from pathlib import Path
from typing import Any

from logitkit.data.parts import Figures, Item, Kept, Parts, in_order
from logitkit.errors import InputError

_ALIGNMENT = 64
# Mapping one item and handing it to a thread, in rough nanoseconds.
_VISIT_COST = 300_000


@contextmanager
def reporting_full_disk(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write scratch data in {folder or tempfile.gettempdir()}: "
            f"{error.strerror or error}. Free some space there, or give another folder with "
            "--scratch."
        ) from None


class ScratchFile:
    """Objects written once. Their arrays are mapped when they are loaded, not copied."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._lock, self._end = folder, threading.Lock(), 0
        with reporting_full_disk(folder):
            self._file = tempfile.TemporaryFile(buffering=0, prefix="logitkit-", dir=folder)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)

    def save(self, item: Item) -> Callable[[], Item]:
        """Write the item, and give the function that loads it."""
        arrays: list[pickle.PickleBuffer] = []
        head = pickle.dumps(item, protocol=5, buffer_callback=arrays.append)
        pieces = [memoryview(head), *(array.raw() for array in arrays)]
        sizes = [len(piece) for piece in pieces]
        *starts, length = accumulate((_round_up(size, _ALIGNMENT) for size in sizes), initial=0)
        with self._lock, reporting_full_disk(self._folder):
            offset = self._end
            self._end += _round_up(length, mmap.ALLOCATIONGRANULARITY)
            self._file.truncate(self._end)
            for start, piece in zip(starts, pieces, strict=True):
                self._file.seek(offset + start)
                while len(piece):
                    piece = piece[self._file.write(piece) :]

        def load() -> Any:
            # The mapping ends with the last array that uses it, which keeps the process small.
            mapped = mmap.mmap(self._file.fileno(), length, access=mmap.ACCESS_COPY, offset=offset)
            view = memoryview(mapped)
            head, *arrays = (view[at : at + size] for at, size in zip(starts, sizes, strict=True))
            return pickle.loads(head, buffers=arrays)

        return load


class Scratch:
    """A folder for scratch files, or None for the system's. A file ends with its last user."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._files: weakref.WeakSet[ScratchFile] = weakref.WeakSet()

    def new_file(self) -> ScratchFile:
        self._files.add(file := ScratchFile(self.folder))
        return file

    def close(self) -> None:
        """End all files now, though a traceback may still refer to them."""
        for file in list(self._files):
            file.close()


@dataclass(frozen=True)
class LocalParts(Parts[Item]):
    # A function for each item that loads it. If this is an iterator, there is only one visit.
    loaders: Iterable[Callable[[], Item]]
    scratch: Scratch
    most_at_once: int

    @property
    def round_trip(self) -> float:
        return _VISIT_COST * length_hint(self.loaders)

    def reduce(
        self, measure: Callable[[Item], Figures], merge: Callable[[Figures, Figures], Figures]
    ) -> Figures:
        found = in_order(lambda load: measure(load()), self.loaders, self.most_at_once)
        return reduce(merge, found)

    def keep(
        self,
        make: Callable[[Item], tuple[Kept, Figures]],
        merge: Callable[[Figures, Figures], Figures],
    ) -> tuple[Parts[Kept], Figures]:
        file = self.scratch.new_file()

        def save(item: Item) -> tuple[list[Callable[[], Kept]], Figures]:
            kept, figures = make(item)
            return [file.save(kept)], figures

        loaders, figures = self.reduce(save, lambda a, b: (a[0] + b[0], merge(a[1], b[1])))
        return LocalParts(loaders, self.scratch, self.most_at_once), figures


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
