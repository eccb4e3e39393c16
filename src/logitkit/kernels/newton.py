"""Newton's method for two classes from start to end, with no Python between the steps."""

import math
from typing import NamedTuple

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.aiming import Lasso, aim_under_lasso, aim_under_ridge, learn
from logitkit.kernels.compiling import kernel, read_only
from logitkit.kernels.sparse import SparseParts
from logitkit.kernels.survey import Rows, Scratch, Sums, fill_hessian, survey
from logitkit.kernels.team import await_round, claim, close_round, finish, open_round

# Newton's method takes this many steps only where a few rows with huge values hem it in. Their
# curvature fades as it backs away from them, so there may be far more to gain than it promises.
LONG_RUN, LONG_RUN_DOUBT = 20, 50.0
_SHORTEST = 1e-12
# A step that gains more than this share of the objective is still far from the minimum.
_FAR = 0.02
# One that gains less than this hardly changes the Hessian.
_SHORT = 0.005
# A Hessian serves until the loss has moved by this share of the objective, or for so many steps.
_MOVE, _OLDEST = 0.04, 12
# A Hessian that leaves more than this share of the gap is out of date, or needs more rows.
_POOR_RATE = 0.1
# Places in `State.notes`: the share of the rows that the next Hessian takes, if one is due, and
# the last one's age in steps and the loss at which it was built.
SHARE, _AGE, _BUILT_LOSS = range(3)


class State(NamedTuple):
    """What the threads share. A later call at another penalty goes on from it."""

    parameters: Floats
    trial: Floats
    # A read-only view of `trial`, for which the loss kernel is compiled already.
    seen_trial: Floats
    # One over each parameter's curvature.
    column_weights: Floats
    notes: Floats
    hessian: Floats
    factor: Floats
    vectors: Floats


def new_state(size: int) -> State:
    parameters, trial, column_weights = np.zeros((3, size))
    hessian, factor = np.empty((2, size, size))
    return State(
        parameters, trial, read_only(trial), column_weights, np.zeros(3), hessian, factor,
        np.zeros((5, size)),
    )  # fmt: skip


@kernel
def minimise(
    dense: Array | None,
    sparse: SparseParts | None,
    rows: Rows,
    ridge: Floats,
    lasso: Lasso | None,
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
    `ridge` has an entry for each parameter that may move. `is_surveyed` says that the state and
    `sums` are as the last call left them.
    """
    parameters, trial, seen_trial, column_weights, notes, hessian, factor, vectors = state
    gradient, step, spare = vectors[0], vectors[1], vectors[2]
    moved, change = vectors[3], vectors[4]
    size, parts, wanted = len(ridge), len(board) - 1, notes[SHARE]
    number, steps, value, promised, length, descent = 0, 0, math.inf, math.inf, 0.0, 0.0
    while True:
        if member or not is_surveyed:
            number = await_round(board, number) if member else open_round(board)
            if not number:
                return 0, math.inf
            for turn in range(parts):
                part = (member + turn) % parts
                if claim(board, number, part):
                    sampling = notes[SHARE], column_weights, number
                    survey(dense, sparse, rows, seen_trial, sampling, scratch, sums, part)
                    finish(board, number, part)
            if member:
                continue
            close_round(board, number)

        loss = penalty = slope = 0.0
        for part in range(parts):
            loss += sums.gradients[part, 0, -1]
        for at in range(size):
            own = ridge[at] * trial[at]
            penalty += 0.5 * own * trial[at]
            for part in range(parts):
                own += sums.gradients[part, 0, at]
            spare[at], slope = own, slope + own * step[at]
        if lasso is not None:
            for at in range(len(lasso.values)):
                penalty += lasso.limits[0, at] * abs(trial[at])
                slope += math.copysign(lasso.limits[0, at], trial[at] or -step[at]) * step[at]
        gained = value - (loss + penalty)
        # The objective is convex, so a falling slope proves a decrease that rounding may hide.
        if steps and not (gained >= -1e-4 * length * descent or slope < 0):
            bottom = length * descent / (2 * (gained + length * descent))
            length *= min(bottom, 0.5) if bottom > 0.1 else 0.1
            if not length > _SHORTEST:
                promised = math.inf
                break
        else:
            value = history[steps] = loss + penalty
            for at in range(size):
                moved[at] = trial[at] - parameters[at]
                change[at] = spare[at] - gradient[at] - ridge[at] * moved[at]
                parameters[at], gradient[at] = trial[at], spare[at]
            if notes[SHARE] and not is_surveyed:
                fill_hessian(sums, hessian)
                notes[_AGE], notes[_BUILT_LOSS] = 0, loss
                for at in range(size):
                    # The next sample must not miss the rows of a column that this one did.
                    curvature = ridge[at] + (hessian[at, at] or gradient[at] ** 2 / value)
                    column_weights[at] = 1 / curvature if curvature > 1e-300 else 0.0
            elif steps:
                notes[_AGE] += 1
            # A short step also corrects a new Hessian, for the luck of its sample.
            if steps and (notes[_AGE] or (wanted < 1 and gained < _SHORT * value)):
                learn(hessian, moved, change, spare)
            is_quadratic = abs(gained + length * (descent + slope) / 2) < 0.01 * gained
            # Where rows are being separated, Newton's steps are too short time after time.
            falls_short = lasso is None and steps and gained > _FAR * value
            reach = length / max(1 - slope / descent, 0.5) if falls_short else 1.0
            steps, before, is_surveyed, is_clear, descent = steps + 1, promised, False, True, 0.0
            if lasso is None:
                promised, is_clear = aim_under_ridge(hessian, ridge, gradient, step, factor)
            else:
                promised = aim_under_lasso(
                    hessian, ridge, lasso, value, parameters, gradient, step, factor
                )
                for at in range(len(lasso.values)):
                    is_clear &= hessian[at, at] + abs(gradient[at]) < math.inf
                    descent += lasso.limits[0, at] * (abs(lasso.values[at]) - abs(trial[at]))
            for at in range(size):
                descent += gradient[at] * step[at]

            is_slow = not promised < _POOR_RATE * before
            # An old Hessian understates what is left on rows that are being separated.
            left = promised if not notes[_AGE] else math.inf if is_slow else 1.5 * promised
            left *= LONG_RUN_DOUBT if steps > LONG_RUN else 1.0
            if not left > goal * value or steps == len(history):
                promised = left if is_clear else math.inf
                break
            wanted *= 2 if is_slow and is_quadratic and not notes[_AGE] else 1
            has_moved = promised > _SHORT * value or abs(notes[_BUILT_LOSS] - loss) > _MOVE * value
            notes[SHARE] = wanted if is_slow or has_moved or notes[_AGE] >= _OLDEST else 0.0
            # The objective is positive, so a step that promises to use it all up is too long.
            length = min(max(reach, 1.0), 2.0, -1.6 * value / descent) if descent < 0 else 1.0
        for at in range(size):
            trial[at] = parameters[at] + length * step[at]
    return steps, promised
