"""Number pairs of numbers: an n-gram is the (n-1)-gram that it starts with, and its last token."""

from typing import Any

import numpy as np

from logitkit.arrays import Array, Integers
from logitkit.kernels.compiling import kernel
from logitkit.text.token_table import HASH_MULTIPLIER, UNKNOWN

_NO_NUMBERS = np.empty(0, np.int32)


class PairTable:
    """Gives each pair `(firsts[i], seconds[i])` the first of the `numbers` offered for it."""

    def __init__(self, firsts: Integers, seconds: Integers, numbers: Integers) -> None:
        # Open addressing. A slot holds the whole pair, so a hash collision merges nothing.
        self._slots = np.full((2 * len(numbers) + 1, 3), UNKNOWN, np.int32)
        columns = (np.ascontiguousarray(part, np.int32) for part in (firsts, seconds, numbers))
        firsts, seconds, numbers = columns
        _look_up(self._slots, HASH_MULTIPLIER, firsts, seconds, numbers, np.empty_like(firsts))

    def find(self, firsts: Integers, seconds: Integers, out: Integers | None = None) -> Integers:
        """The number of each pair, or UNKNOWN, which those past the end of `seconds` get too."""
        found = np.empty_like(firsts) if out is None else out
        _look_up(self._slots, HASH_MULTIPLIER, firsts, seconds, _NO_NUMBERS, found)
        return found


@kernel
def _look_up(
    slots: Array,
    multiplier: np.uint64,
    firsts: Integers,
    seconds: Integers,
    numbers: Integers,
    found: Integers,
) -> None:
    half = np.uint64(32)
    for pair in range(len(found)):
        first = firsts[pair]
        second = seconds[pair] if pair < len(seconds) else UNKNOWN
        found[pair] = UNKNOWN
        if first < 0 or second < 0:
            continue
        mixed = np.uint64(first << 32 | second) * multiplier
        mixed = (mixed ^ mixed >> half) * multiplier >> half
        slot: Any = np.int64(mixed * np.uint64(len(slots)) >> half)
        while slots[slot, 0] != UNKNOWN and (slots[slot, 0] != first or slots[slot, 1] != second):
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if len(numbers) and slots[slot, 0] == UNKNOWN:
            slots[slot, 0] = first
            slots[slot, 1] = second
            slots[slot, 2] = numbers[pair]
        found[pair] = slots[slot, 2]
