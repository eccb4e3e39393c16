"""Coordinate descent on residuals, over columns that are stored one after another.

A `Store` is (dense columns, sparse values, their rows, their starts). A slot from 0 up is a dense
column, and slot -1 - j is sparse column j. Arrays over rows are (1 or classes, rows), padded to a
multiple of ROW_BLOCK. `terms` stacks each row's residual g, curvature h and, for the softmax,
q = sqrt(weight) * probability. The Hessian by the scores is h on the diagonal and -q q' off it.
"""

import math

import numpy as np

from logitkit.arrays import Array, Floats
from logitkit.kernels.compiling import kernel, subroutine
from logitkit.kernels.coordinates import settle
from logitkit.kernels.loss import loss_terms
from logitkit.kernels.reductions import vector_dot, vector_sum
from logitkit.kernels.sparse import row_extent
from logitkit.kernels.vectors import LANES, add, load, multiply, multiply_add, repeat, store, total

Store = tuple[Floats, Floats, Array, Array]

ROW_BLOCK = 4 * LANES
_ONE, _TWO = np.uintp(1), np.uintp(2)


@subroutine
def _dot(columns: Store, slot: int, vector: Floats) -> float:
    dense, values, rows, starts = columns
    if slot >= 0:
        return vector_dot(dense[slot], vector)
    entry, stop = row_extent(starts, -1 - slot)
    a = b = 0.0
    while entry + _TWO <= stop:
        a += values[entry] * vector[rows[entry]]
        b += values[entry + _ONE] * vector[rows[entry + _ONE]]
        entry += _TWO
    if entry < stop:
        a += values[entry] * vector[rows[entry]]
    return a + b


@subroutine
def _dot_and_moments(
    columns: Store, slot: int, vector: Floats, curvatures: Floats
) -> tuple[float, float, float]:
    """x . vector, x . h and x^2 . h."""
    dense, values, rows, starts = columns
    if slot >= 0:
        column = dense[slot]
        a = b = c = repeat(0.0)
        for row in range(0, len(column), LANES):
            lanes = load(column, row)
            weighted = multiply(lanes, load(curvatures, row))
            a, b = multiply_add(lanes, load(vector, row), a), add(b, weighted)
            c = multiply_add(weighted, lanes, c)
        return total(a), total(b), total(c)
    start, stop = row_extent(starts, -1 - slot)
    dot = first = second = 0.0
    for entry in range(start, stop):
        value, row = values[entry], rows[entry]
        dot += value * vector[row]
        first += value * curvatures[row]
        second += value * curvatures[row] * value
    return dot, first, second


@subroutine
def _add_weighted(columns: Store, slot: int, step: float, weights: Floats, vector: Floats) -> None:
    """vector += step * weights * x."""
    dense, values, rows, starts = columns
    if slot >= 0:
        column, steps = dense[slot], repeat(step)
        for row in range(0, len(column), LANES):
            weighted = multiply(load(column, row), load(weights, row))
            store(vector, row, multiply_add(weighted, steps, load(vector, row)))
    else:
        start, stop = row_extent(starts, -1 - slot)
        for entry in range(start, stop):
            vector[rows[entry]] += step * values[entry] * weights[rows[entry]]


@kernel
def fill_column_scores(
    columns: Store, slots: Array, class_starts: Array, parameters: Floats, scores: Floats
) -> None:
    """`parameters` has one value per slot, class by class, and then the intercepts."""
    dense, values, rows, starts = columns
    for label in range(len(scores)):
        own = scores[label]
        for row in range(len(own)):
            own[row] = parameters[len(slots) + label]
        for at in range(class_starts[label], class_starts[label + 1]):
            slot, value = slots[at], parameters[at]
            if value == 0:
                continue
            if slot >= 0:
                column, lanes = dense[slot], repeat(value)
                for row in range(0, len(own), LANES):
                    store(own, row, multiply_add(load(column, row), lanes, load(own, row)))
            else:
                start, stop = row_extent(starts, -1 - slot)
                for entry in range(start, stop):
                    own[rows[entry]] += value * values[entry]


@subroutine
def _fill_residuals(terms: Floats, moves: Floats, mix: Floats, label: int, result: Floats) -> None:
    """One class's residuals in the quadratic model. `mix` is the sum of q * moves over classes."""
    residuals, curvatures, own = terms[0, label], terms[1, label], moves[label]
    for row in range(len(own)):
        result[row] = residuals[row] + curvatures[row] * own[row]
    if len(moves) > 1:
        shares = terms[2, label]
        for row in range(len(own)):
            result[row] -= shares[row] * (mix[row] - shares[row] * own[row])


@subroutine
def _fill_mix(terms: Floats, moves: Floats, mix: Floats) -> None:
    for label in range(len(moves) if len(moves) > 1 else 0):
        shares, own = terms[2, label], moves[label]
        for row in range(len(mix)):
            mix[row] = (mix[row] if label else 0.0) + shares[row] * own[row]


@subroutine
def _rough_goal(gained: float, objective: float) -> float:
    """What may be left: the model itself is off by about the square of the share that it gains."""
    return gained * min(0.3, 2.0 * gained / objective)


@kernel
def sweep_columns(
    columns: Store,
    slots: Array,
    class_starts: Array,
    limits: Floats,
    fit_intercept: bool,
    terms: Floats,
    parameters: Floats,
    moves: Floats,
    moments: Floats,
    scratch: Floats,
    is_first: bool,
    patience: tuple[float, float, float, float],
    gains: Floats,
    trail: Floats,
) -> tuple[int, float, float]:
    """Sweep over the quadratic model, at most len(gains) times.

    Returns how many times, the doubt, and the goal that was met, or -1. The doubt is what the last
    sweep's slopes would gain if only the penalty curved: along nearly equal columns, tiny steps
    can go on for very long.

    `moves` is the change in the scores so far, and `limits` is (lasso, lower, upper, ridge). The
    first sweep of a model fills `moments` with each column's mean and centred curvature. `patience`
    is (the least goal, the gain so far, the objective, the gains to come per last gain). `trail`
    gets the parameters at even intervals.
    """
    before, residuals, mix = scratch[0], scratch[1], scratch[2]
    stride, doubt = len(gains) // len(trail), 0.0
    least, gained, objective, slowness = patience
    _fill_mix(terms, moves, mix)
    for sweep in range(len(gains)):
        gain = doubt = 0.0
        for label in range(len(moves)):
            curvatures = terms[1, label]
            _fill_residuals(terms, moves, mix, label, before)
            for row in range(len(before)):
                residuals[row] = before[row]
            # Each step moves the intercept too, as if the column were centred. That part of the
            # residuals, curvatures * shift, is kept aside so that sparse columns stay sparse.
            whole = vector_sum(curvatures)
            share = 1.0 / whole if fit_intercept else 0.0
            shift = -vector_sum(residuals) * share
            gain += 0.5 * whole * shift * shift
            for at in range(class_starts[label], class_starts[label + 1]):
                slot, value, ridge = slots[at], parameters[at], limits[3, at]
                if is_first and sweep == 0:
                    slope, first, second = _dot_and_moments(columns, slot, residuals, curvatures)
                    moments[0, at] = first * share
                    moments[1, at] = max(second - first * first * share, 1e-12 * second)
                else:
                    slope = _dot(columns, slot, residuals)
                slope += shift * whole * moments[0, at] + ridge * value
                best, own_gain = settle(
                    value,
                    slope,
                    moments[1, at] + ridge,
                    limits[0, at],
                    limits[1, at],
                    limits[2, at],
                )
                if best != value:
                    _add_weighted(columns, slot, best - value, curvatures, residuals)
                    parameters[at], shift = best, shift - (best - value) * moments[0, at]
                    gain += own_gain
                    if limits[0, at] > 0:
                        pull, size = (best - value) * (moments[1, at] + ridge), abs(best)
                        doubt += 0.5 * pull * pull * size / (ridge * size + limits[0, at])
            parameters[len(slots) + label] += shift
            own = moves[label]
            for row in range(len(own)):
                before[row] = (residuals[row] - before[row]) / curvatures[row] + shift
                own[row] += before[row]
            if len(moves) > 1:
                shares = terms[2, label]
                for row in range(len(own)):
                    mix[row] += shares[row] * before[row]
        gains[sweep], gained = gain, gained + gain
        goal = _rough_goal(gained, objective)
        is_quiet = slowness * gain <= max(least, goal) and (
            goal > 100 * least or doubt <= max(least, goal)
        )
        if is_quiet and (sweep or not is_first):
            return sweep + 1, doubt, max(least, goal)
        if (sweep + 1) % stride == 0:
            for at in range(len(parameters)):
                trail[sweep // stride, at] = parameters[at]
    return len(gains), doubt, -1.0


@kernel
def slope_and_curvature(
    terms: Floats, moves: Floats, further: Floats, scratch: Floats
) -> tuple[float, float]:
    """Of the quadratic model, at `moves` and along `further`."""
    residuals, mix = scratch[1], scratch[2]
    slope = bare_slope = change = 0.0
    _fill_mix(terms, moves, mix)
    for label in range(len(moves)):
        _fill_residuals(terms, moves, mix, label, residuals)
        slope += vector_dot(residuals, further[label])
    _fill_mix(terms, further, mix)
    for label in range(len(moves)):
        _fill_residuals(terms, further, mix, label, residuals)
        change += vector_dot(residuals, further[label])
        bare_slope += vector_dot(terms[0, label], further[label])
    return slope, change - bare_slope


@kernel
def model_error(terms: Floats, moves: Floats, actual: Floats, scratch: Floats) -> float:
    """The most that could be gained from where the model mispredicted the `actual` residuals."""
    predicted, mix = scratch[1], scratch[2]
    _fill_mix(terms, moves, mix)
    error = 0.0
    for label in range(len(moves)):
        _fill_residuals(terms, moves, mix, label, predicted)
        residuals, curvatures, earlier = actual[0, label], actual[1, label], terms[1, label]
        for row in range(len(predicted)):
            miss = residuals[row] - predicted[row]
            predicted[row] = miss * miss / max(curvatures[row], earlier[row])
        error += 0.5 * vector_sum(predicted)
    return error


@kernel
def fill_terms(
    scores: Floats, labels: Array, weights: Floats, tiles: Floats, losses: Floats, terms: Floats
) -> float:
    """Fill `terms` and return the loss. `tiles` is scratch for three of loss_terms' arrays."""
    height, width = len(losses), len(scores)
    tile, residuals, curvatures = tiles[0], tiles[1], tiles[2]
    loss = 0.0
    for start in range(0, len(labels), height):
        count = min(height, len(labels) - start)
        own_labels, own_weights = labels[start:], weights[start:]
        if tiles.ndim == 2:
            residuals, curvatures = terms[0, 0][start:], terms[1, 0][start:]
            tile = scores[0][start:]
        else:
            for label in range(width):
                for row in range(count):
                    tile[row, label] = scores[label, start + row]
        loss_terms(tile, own_labels, own_weights, count, width, losses, residuals, curvatures)
        loss += vector_sum(losses[:count])
        if tiles.ndim == 3:
            for row in range(count):
                root = math.sqrt(own_weights[row])
                scale = 1.0 / root if root > 0 else 0.0
                for label in range(width):
                    terms[0, label, start + row] = residuals[row, label]
                    terms[1, label, start + row] = curvatures[row, label]
                    terms[2, label, start + row] = residuals[row, label] * scale
                terms[2, own_labels[row], start + row] += root
    # Sweeps divide by the curvature, which vanishes far out on either side.
    for label in range(width):
        own_residuals, own_curvatures = terms[0, label], terms[1, label]
        for row in range(len(labels)):
            least = 1e-4 * abs(own_residuals[row]) + 1e-13 * weights[row] + 1e-200
            own_curvatures[row] = max(own_curvatures[row], least)
    return loss
