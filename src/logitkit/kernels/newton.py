"""Newton's method for a two-class ridge from start to end, with no Python between the steps."""

import math
from typing import NamedTuple

from logitkit.arrays import Array, Floats
from logitkit.kernels.cholesky import DAMPING, factorise, solve
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.sparse import SparseParts
from logitkit.kernels.survey import Rows, Scratch, Sums, fill_hessian, survey
from logitkit.kernels.team import await_round, claim, close_round, dismiss, finish, open_round

# Newton's method takes this many steps only where a few rows with huge values hem it in. Their
# curvature fades as it backs away from them, so there may be far more to gain than it promises.
LONG_RUN, LONG_RUN_DOUBT = 20, 50.0
_SHORTEST = 1e-12
# A step that gains more than this share of the objective is still far from the minimum.
_FAR = 0.02
# A step that promises less than this hardly changes the Hessian.
_NEAR = 0.003
_OLDEST = 3
# A sampled Hessian that leaves more than this share of the gap needs more rows.
_POOR_RATE = 0.1


class State(NamedTuple):
    """What the threads share. A later call at another penalty goes on from it."""

    parameters: Floats
    trial: Floats
    # A read-only view of `trial`, for which the loss kernel is compiled already.
    seen_trial: Floats
    # One over each parameter's curvature.
    column_weights: Floats
    # One number: the share of the rows that a Hessian takes.
    share: Floats
    gradient: Floats
    step: Floats
    hessian: Floats


@subroutine
def _factorise(hessian: Floats, ridge: Floats, column_weights: Floats) -> bool:
    """Add the ridge first. Returns whether damping leaves every direction in view."""
    for at in range(len(ridge)):
        hessian[at, at] += ridge[at]
        column_weights[at] = 1 / hessian[at, at]
    factorise(hessian, len(ridge))
    is_clear = True
    for at in range(len(ridge)):
        is_clear &= hessian[at, at] ** 2 * column_weights[at] > 10 * DAMPING
    return is_clear


@kernel
def minimise(
    dense: Array | None,
    sparse: SparseParts | None,
    rows: Rows,
    count: int,
    ridge: Floats,
    goal: float,
    is_surveyed: bool,
    state: State,
    sums: Sums,
    scratch: Scratch,
    board: Array,
    member: int,
    history: Floats,
) -> tuple[int, float]:
    """Move the parameters until a step promises at most `goal` of the objective.

    Each thread calls this with its own `member` and `scratch`, and member 0 leads. It returns how
    many values `history` got, and the last promise: infinity if it cannot vouch for the point.
    `ridge` has an entry for each parameter that may move. `is_surveyed` says that `sums` are
    those of the parameters already.
    """
    parameters, trial, seen_trial, column_weights, share, gradient, step, hessian = state
    size, parts = len(ridge), len(board) - 1
    number, steps, value, promised, length = 0, 0, math.inf, math.inf, 0.0
    wanted, age, is_clear = share[0], 0, False
    while True:
        if member or not is_surveyed:
            number = await_round(board, number) if member else open_round(board)
            if not number:
                return 0, math.inf
            for turn in range(parts):
                part = (member + turn) % parts
                if claim(board, number, part):
                    span = count * part // parts, count * (part + 1) // parts
                    sampling = share[0], column_weights, number
                    survey(dense, sparse, rows, span, seen_trial, sampling, scratch, sums, part)
                    finish(board, number, part)
            if member:
                continue
            close_round(board, number)
        is_surveyed, lower, slope = False, 0.0, 0.0
        for at in range(size):
            gradient[at] = ridge[at] * trial[at]
            lower += 0.5 * gradient[at] * trial[at]
        for part in range(parts):
            lower += sums.gradients[part, 0, -1]
            for at in range(size):
                gradient[at] += sums.gradients[part, 0, at]
        for at in range(size if steps else 0):
            slope += gradient[at] * step[at]

        # The objective is convex, so a falling slope proves a decrease that rounding may hide.
        if not steps or lower <= value - 1e-4 * length * promised or slope < 0:
            gained, before = value - lower, promised
            is_quadratic = abs(gained - length * (before - slope / 2)) < 0.01 * gained
            # Where rows are being separated, Newton's steps are too short time after time.
            reach = length / max(1 + slope / (2 * before), 0.5) if gained > _FAR * lower else 1.0
            value = history[steps] = lower
            steps, age = steps + 1, 0 if share[0] else age + 1
            if not age:
                fill_hessian(sums, hessian)
                is_clear = _factorise(hessian, ridge, column_weights)
            for at in range(size):
                parameters[at], step[at] = trial[at], -gradient[at]
            solve(hessian, size, step)
            promised = 0.0
            for at in range(size):
                promised -= 0.5 * gradient[at] * step[at]
            is_slow = not promised < _POOR_RATE * before
            # An old Hessian understates what is left on rows that are being separated.
            left = promised if not age else math.inf if is_slow else 2 * promised
            left *= LONG_RUN_DOUBT if steps > LONG_RUN else 1.0
            if not left > goal * value or steps == len(history):
                promised = left if is_clear else math.inf
                break
            wanted *= 2 if is_slow and is_quadratic and not age else 1
            is_due = is_slow or promised > _NEAR * value or age >= _OLDEST
            share[0] = wanted if is_due else 0.0
            # The objective is positive, so a step that promises to use it all up is too long.
            length = min(max(reach, 1.0), 2.0, 0.8 * value / promised)
        else:
            excess = lower - value + 2 * length * promised
            bottom = length * promised / excess if excess < math.inf else 0.0
            length *= min(max(bottom, 0.1), 0.5)
            if not length > _SHORTEST:
                promised = math.inf
                break
        for at in range(size):
            trial[at] = parameters[at] + length * step[at]
    dismiss(board)
    return steps, promised
