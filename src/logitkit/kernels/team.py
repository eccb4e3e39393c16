"""Share rounds of work between threads that stay inside one kernel.

Waking a thread from Python takes as long as a pass over a mid-sized table. Here the helpers spin
between rounds. Whoever claims a part first does it, so the leader never waits for a helper that
has not started, and the results do not depend on who did what.

`board` has a line of the cache for the round's number, and then one for each part: the last round
in which it was claimed, and the last in which it was finished.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from logitkit.arrays import Array
from logitkit.kernels.compiling import subroutine
from logitkit.kernels.vectors import NUMBERS_PER_LINE, element_address

_DISMISSED = 1 << 62
# A few milliseconds. A helper that waits longer may be keeping the leader off a core.
_PATIENCE = 10_000_000


def new_board(parts: int) -> Array:
    return np.zeros((parts + 1, NUMBERS_PER_LINE), np.int64)


def _read_type(_: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = element_address(context, builder, signature, arguments)
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(array, position), generate


def _raise_type(_: Any, array: Any, position: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = element_address(context, builder, signature, arguments)
        return builder.atomic_rmw("max", address, arguments[2], "acq_rel")

    return types.int64(array, position, types.int64), generate


# Both are atomic. The second lifts an element to a value, and returns what it was before.
_read, _raise_to = intrinsic(_read_type), intrinsic(_raise_type)


@subroutine
def open_round(board: Array) -> int:
    number: int = _read(board, 0) + 1
    _raise_to(board, 0, number)
    return number


@subroutine
def await_round(board: Array, last: int) -> int:
    """The number of a round after `last`, or zero if the helper should leave."""
    for _ in range(_PATIENCE):
        number: int = _read(board, 0)
        if number > last:
            return 0 if number == _DISMISSED else number
    return 0


@subroutine
def claim(board: Array, number: int, part: int) -> bool:
    before: int = _raise_to(board[part + 1], 0, number)
    return before < number


@subroutine
def finish(board: Array, number: int, part: int) -> None:
    _raise_to(board[part + 1], 1, number)


@subroutine
def close_round(board: Array, number: int) -> None:
    """Wait for the parts that others are still working on."""
    for part in range(1, len(board)):
        while _read(board[part], 1) < number:
            pass


def dismiss(board: Array) -> None:
    board[0, 0] = _DISMISSED
