"""Number distinct tokens. Tokens are compared in full, so a hash collision merges nothing."""

import secrets
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from logitkit.arrays import Array, Integers
from logitkit.kernels.compiling import kernel
from logitkit.text.lines import PADDING, Lines

UNKNOWN = -1
END = -2  # the number of the empty line that follows each text

# Drawn afresh, so that no text is slow in every process. No result depends on it.
HASH_MULTIPLIER = np.uint64(secrets.randbits(64) | 1)

# Room is made as if every token were new, so long inputs are added in batches.
_BATCH = 1 << 13


class TokenTable:
    """Numbers tokens from 0 in the order they are first added."""

    def __init__(self) -> None:
        self._count = 0
        self._data = np.empty(PADDING, np.uint8)
        self._starts = np.zeros(1, np.int64)
        # Open addressing. A slot is a token's first eight bytes, then its length and number.
        self._slots = np.zeros((1, 2), np.uint64)

    @property
    def tokens(self) -> Lines:
        return Lines(self._data, self._starts[: self._count + 1])

    def add(self, lines: Lines) -> Integers:
        """The number of each line; lines not seen before get new ones."""
        numbers = np.empty(lines.size, np.int32)
        for first in range(0, lines.size, _BATCH):
            batch = Lines(lines.data, lines.starts[first : first + _BATCH + 1])
            self._make_room(batch)
            self._count = self._look_up(batch, numbers[first:], True)
        return numbers

    def find(self, lines: Lines) -> Integers:
        """The number of each line, or UNKNOWN. Several threads may call this at once."""
        numbers = np.empty(lines.size, np.int32)
        self._look_up(lines, numbers, False)
        return numbers

    def _look_up(self, lines: Lines, numbers: Integers, add: bool) -> int:
        known = (self._slots, self._data, self._starts, self._count)
        return _look_up(lines.data, lines.starts, numbers, add, HASH_MULTIPLIER, *known)

    def _make_room(self, batch: Lines) -> None:
        used = int(self._starts[self._count])
        size = used + len(batch.content) + PADDING
        if size > len(self._data):
            self._data = np.concatenate([self._data[:used], np.empty(size, np.uint8)])
        count = self._count + batch.size
        if count >= len(self._starts):
            old = self.tokens
            self._slots = np.zeros((1 << (2 * count).bit_length(), 2), np.uint64)
            self._starts = np.empty(len(self._slots) // 2 + 1, np.int64)
            self._starts[0] = self._count = 0
            if old.size:
                self._count = self._look_up(old, np.empty(old.size, np.int32), True)


@intrinsic  # type: ignore[untyped-decorator]
def _eight_bytes(_context: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]` as one little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        pointer = builder.gep(array.data, [arguments[1]])
        word = context.get_value_type(types.uint64)
        return builder.load(builder.bitcast(pointer, word.as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@kernel
def _look_up(
    data: Array,
    starts: Integers,
    numbers: Integers,
    add: bool,
    multiplier: np.uint64,
    slots: Array,
    known_data: Array,
    known_starts: Integers,
    count: int,
) -> int:
    last_slot = np.uint64(len(slots) - 1)
    half = np.uint64(32)
    for line in range(len(starts) - 1):
        start = starts[line]
        length = starts[line + 1] - start - 1
        if length == 0:
            numbers[line] = END
            continue
        excess = np.uint64(64 - 8 * length if length < 8 else 0)
        head = _eight_bytes(data, start) << excess
        mixed = head * multiplier
        # The last eight bytes may overlap the ones before, so nothing past the token is read.
        for offset in range(8, length, 8):
            word = _eight_bytes(data, start + (offset if offset + 8 < length else length - 8))
            mixed = (mixed ^ mixed >> half ^ word) * multiplier
        slot = ((mixed ^ mixed >> half) * multiplier >> half) & last_slot
        number: Any = UNKNOWN
        while slots[slot, 1]:
            if slots[slot, 0] == head and slots[slot, 1] >> half == np.uint64(length):
                number = np.int64(np.int32(slots[slot, 1]))
                for offset in range(8, length, 8):
                    at = offset if offset + 8 < length else length - 8
                    known = _eight_bytes(known_data, known_starts[number] + at)
                    if known != _eight_bytes(data, start + at):
                        number = UNKNOWN
                        break
                if number != UNKNOWN:
                    break
            slot = (slot + np.uint64(1)) & last_slot
        if number == UNKNOWN and add:
            number = count
            count += 1
            slots[slot, 0] = head
            slots[slot, 1] = length << 32 | number
            known_starts[count] = known_starts[number] + length + 1
            for offset in range(length + 1):
                known_data[known_starts[number] + offset] = data[start + offset]
        numbers[line] = number
    return count
