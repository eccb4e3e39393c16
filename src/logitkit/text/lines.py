"""Many short strings in one buffer, with no Python object for each."""

from typing import NamedTuple

import numpy as np

from logitkit.arrays import Array, Integers
from logitkit.kernels.compiling import kernel

NEWLINE = 10
# Kernels read eight bytes at a time, so this many must follow the last line.
PADDING = 8


class Lines(NamedTuple):
    """UTF-8 strings, each followed by a newline: string i starts at `data[starts[i]]`."""

    data: Array
    starts: Integers

    @classmethod
    def from_bytes(cls, text: bytes) -> "Lines":
        data = np.frombuffer(bytearray(text + bytes(PADDING)), np.uint8)
        return cls(data, np.concatenate([[0], np.flatnonzero(data == NEWLINE) + 1]))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def content(self) -> Array:
        return self.data[self.starts[0] : self.starts[-1]]

    def text(self) -> str:
        return self.content.tobytes().decode()

    def strings(self) -> list[str]:
        return self.text().split("\n")[:-1]

    def take(self, positions: Integers) -> "Lines":
        sources = self.starts[positions]
        starts = np.zeros(len(positions) + 1, np.int64)
        np.cumsum(self.starts[1:][positions] - sources, out=starts[1:])
        data = np.zeros(starts[-1] + PADDING, np.uint8)
        _gather(self.data, sources, data, starts)
        return Lines(data, starts)

    def order(self) -> Integers:
        """The positions that sort the strings by code point."""
        # The first eight bytes, read as one number, settle all but neighbours.
        heads = np.empty(self.size, np.uint64)
        _read_heads(self.data, self.starts, heads)
        order = np.argsort(heads)
        heads = heads[order]
        runs = np.flatnonzero(np.concatenate([[True], heads[1:] != heads[:-1], [True]]))
        _sort_runs(self.data, self.starts, runs, order, np.empty_like(order))
        return order


@kernel
def _gather(source: Array, sources: Integers, data: Array, starts: Integers) -> None:
    for line in range(len(sources)):
        for offset in range(starts[line + 1] - starts[line]):
            data[starts[line] + offset] = source[sources[line] + offset]


@kernel
def _read_heads(data: Array, starts: Integers, heads: Array) -> None:
    for line in range(len(heads)):
        head = 0
        for at in range(starts[line], starts[line] + 8):
            head = head << 8 | (data[at] if at < starts[line + 1] - 1 else 0)
        heads[line] = head


@kernel
def _sort_runs(
    data: Array, starts: Integers, runs: Integers, order: Integers, merged: Integers
) -> None:
    """Merge sort within each `order[runs[i]:runs[i + 1]]`."""
    for run in range(len(runs) - 1):
        first, last = runs[run], runs[run + 1]
        width = 1
        while width < last - first:
            left = middle = right = stop = first
            for target in range(first, last):
                if target == stop:
                    left = target
                    middle = right = target + width if target + width < last else last
                    stop = middle + width if middle + width < last else last
                from_left = right == stop
                if left < middle and right < stop:
                    a, b = starts[order[left]], starts[order[right]]
                    while data[a] == data[b] and data[a] != NEWLINE:
                        a += 1
                        b += 1
                    from_left = data[a] == NEWLINE or (data[b] != NEWLINE and data[a] < data[b])
                merged[target] = order[left if from_left else right]
                left += from_left
                right += not from_left
            for target in range(first, last):
                order[target] = merged[target]
            width *= 2
