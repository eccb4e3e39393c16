"""Linear programs on margins: which of them a direction can raise, and with which terms."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from logitkit.arrays import Booleans, Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.inference.dependence import NEGLIGIBLE_PART
from logitkit.inference.likelihood import Likelihood
from logitkit.inference.sample import pieces

# Ten times the tolerance to which HiGHS meets a constraint.
_SLACK = 1e-6
_LEAST_BATCH = 100
# Beyond these sizes, a shorter list of terms is not worth the wait.
_MOST_NAMING_DIRECTIONS = 300
_MOST_TERMS_TO_PRUNE = 25


class Margins:
    """Chosen margins of a row's class over a rival, as linear functions of `directions @ z`."""

    def __init__(self, likelihood: Likelihood, directions: Floats, chosen: Booleans) -> None:
        self.likelihood, self.chosen = likelihood, chosen
        self.rows, self.rivals = np.nonzero(chosen)
        self.own = likelihood.sample.labels[self.rows]
        squares = likelihood.ruling_out(np.zeros_like(chosen), keep_offsets=False).information(
            np.zeros(len(directions))
        )
        spreads = np.sqrt(squares.diagonal() / likelihood.sample.row_weights.sum())
        # Without units, one tolerance serves every column.
        sizes = np.abs(directions * spreads[:, None]).max(axis=0)
        self.directions = directions / sizes
        self.standardised = self.directions * spreads[:, None]

    def along(self, direction: Floats) -> Floats:
        changes = self.likelihood.score_changes(direction, self.rows)
        if changes.shape[1] == 1:
            return changes[:, 0] * (self.own - self.rivals)
        each = np.arange(len(changes))
        result: Floats = changes[each, self.own] - changes[each, self.rivals]
        return result

    def matrix(self, which: Integers) -> Sparse:
        """The coefficients on z of the given margins."""
        layout, blocks = self.likelihood.layout, []
        classes, terms = np.divmod(layout.free, layout.shape[1])
        for run in pieces(len(which), len(terms)):
            some = which[run]
            cells = self.likelihood.sample.terms.take(self.rows[some]).centred(layout.centre)
            own, rival = (labels[some, None] == classes + 1 for labels in (self.own, self.rivals))
            cells = cells[:, terms] * (own.astype(np.int8) - rival)
            block = cells @ self.directions
            block[np.abs(block) <= NEGLIGIBLE_PART * (np.abs(cells) @ np.abs(self.directions))] = 0
            blocks.append(sparse.csr_array(block))
        return sparse.vstack(blocks, format="csr")


def find_separated(margins: Margins, guess: Floats) -> Booleans:
    """(rows, classes): the largest set of margins that one direction raises while it lowers none.

    `guess` is where a fit ran off to, which usually settles the matter.
    """
    heights = margins.along(guess)
    raised = heights > 1 if (heights > -_SLACK).all() else np.zeros(len(heights), dtype=bool)
    rest = np.flatnonzero(~raised)
    if len(rest) and margins.directions.size:
        matrix = margins.matrix(rest)
        sizes = abs(matrix).max(axis=1).toarray()
        rest, matrix = rest[sizes > 0], matrix[sizes > 0] / sizes[sizes > 0, None]
        # Enough of one direction outweighs any other, so a raised margin constrains no further.
        while len(rest) and (found := _raise_some(sparse.csr_array(matrix))).any():
            raised[rest[found]] = True
            rest, matrix = rest[~found], sparse.csr_array(matrix)[~found]
    result = np.zeros_like(margins.chosen)
    result[margins.rows[raised], margins.rivals[raised]] = True
    return result


def name_terms(margins: Margins) -> Integers:
    """Few terms that raise all the margins. Complete separation involves all, but needs few."""
    layout = margins.likelihood.layout
    slopes = (layout.free_terms < len(layout.centre)) & margins.standardised.any(axis=1)
    terms, parts = layout.free_terms[slopes], sparse.csr_array(margins.standardised[slopes])
    count = parts.shape[1]
    if count == 1 or count > _MOST_NAMING_DIRECTIONS:
        return np.unique(terms)
    identity = sparse.eye_array(len(terms))
    sizes_hold = sparse.block_array([[parts, -identity], [-parts, -identity]])

    def smallest_using(allowed: Integers) -> Floats | None:
        """The size of each coefficient in the direction of least total size."""
        limits = [(0, None if usable else 0) for usable in np.isin(terms, allowed)]

        def solve(which: Integers) -> Floats | None:
            padding = sparse.csr_array((len(which), len(terms)))
            result = linprog(
                np.repeat([0.0, 1.0], [count, len(terms)]),
                sparse.vstack([sparse.hstack([-margins.matrix(which), padding]), sizes_hold]),
                np.repeat([-1.0, 0.0], [len(which), 2 * len(terms)]),
                bounds=[(None, None)] * count + limits,
            )
            return result.x[:count] if result.success else None

        def shortfalls(z: Floats) -> Floats:
            return 0.5 - margins.along(margins.directions @ z)

        z = _by_generation(solve, shortfalls, len(margins.rows), count)
        return None if z is None else np.abs(parts @ z)

    sizes = smallest_using(terms)
    if sizes is None:
        return np.unique(terms)
    totals = np.bincount(terms, sizes)
    named = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals > 1e-9 * totals.max())]
    for length in (2**power for power in range(5)):
        if length < len(named) and smallest_using(named[:length]) is not None:
            named = named[:length]
    for term in named[::-1] if 1 < len(named) <= _MOST_TERMS_TO_PRUNE else ():
        if smallest_using(named[named != term]) is not None:
            named = named[named != term]
    return np.sort(named)


def _raise_some(matrix: Sparse) -> Booleans:
    """The margins that rise when their sum is made largest and none may fall."""
    gains = matrix.sum(axis=0)

    def solve(which: Integers) -> Floats | None:
        result = linprog(-gains, -matrix[which], np.zeros(len(which)), bounds=(-1, 1))
        return result.x if result.success else None

    z = _by_generation(solve, lambda z: -_SLACK - matrix @ z, *matrix.shape)
    if z is None:
        raise InputError(
            "Whether the classes are separated could not be settled. Look for extreme values or "
            "nearly equal columns, or use --firth, whose estimates are always finite."
        )
    raised: Booleans = matrix @ z > _SLACK
    return raised


def _by_generation(
    solve: Callable[[Integers], Floats | None],
    shortfalls: Callable[[Floats], Floats],
    constraint_count: int,
    variable_count: int,
) -> Floats | None:
    """Solve with a few constraints, adding the most broken of the others until none is broken."""
    batch = max(2 * variable_count, _LEAST_BATCH)
    which = np.arange(0, constraint_count, max(constraint_count // batch, 1))
    while (z := solve(which)) is not None:
        lacking = shortfalls(z)
        lacking[which] = 0.0
        broken = np.flatnonzero(lacking > 0)
        if not len(broken):
            break
        # Repeated rows would fill the batch with one constraint.
        distinct = np.unique(lacking[broken], return_index=True)[1]
        which = np.append(which, broken[distinct[-batch:]])
    return z
