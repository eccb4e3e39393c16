"""Rows in blocks on disk or on a cluster, as a `Dataset`. Only `Parts` knows which it is."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from operator import add
from typing import Any, Self

import numpy as np

from logitkit.arrays import Array, Booleans, Floats
from logitkit.data.dataset import Block, Sums, score_width
from logitkit.data.matrix import listed
from logitkit.data.parts import Parts, add_items
from logitkit.data.weights import weigh_classes
from logitkit.kernels.compiling import read_only

_GOLDEN_STEP = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Part:
    """A block, or None where a partition has no rows."""

    block: Block | None
    # Differs from part to part, to seed what is drawn at random.
    number: int = 0
    # For each row of the block's matrix, a number from 0 up to 1 that decides its fold.
    tickets: Array | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Sparse values that are all 1, as those of levels are, are not stored or sent."""
        block = self.block
        sparse = None if block is None else block.matrix.sparse
        if block is None or sparse is None or (sparse[0] != 1).any():
            return Part, (block, self.number, self.tickets)
        matrix = copy(block.matrix)
        matrix.sparse = sparse[0][:0], sparse[1], sparse[2]
        return _with_ones, (replace(block, matrix=matrix), self.number, self.tickets)


def _with_ones(block: Block, number: int, tickets: Array | None) -> Part:
    assert block.matrix.sparse is not None
    values, columns, starts = block.matrix.sparse
    ones = _ones(1 << len(columns).bit_length(), values.dtype)[: len(columns)]
    block.matrix.sparse = ones, columns, starts
    return Part(block, number, tickets)


@lru_cache(maxsize=4)
def _ones(length: int, kind: np.dtype[Any]) -> Array:
    return read_only(np.ones(length, kind))


Step = Callable[[Part, Block], Block]


@dataclass(frozen=True)
class Facts:
    """What is known of some rows without another pass. Facts about two sets of rows add up."""

    class_sizes: Array
    class_totals: Floats
    # The entries of the sparse columns in these rows.
    stored: float = 0.0
    dense_count: int = 0
    # A point near the rows, unless there are none.
    centre: Floats | None = None
    is_weighted: bool = False

    @classmethod
    def of(cls, block: Block | None, class_count: int) -> "Facts":
        if block is None:
            return cls(np.zeros(class_count, np.int64), np.zeros(class_count))
        matrix, labels = block.matrix, block.own(block.labels)
        sizes = np.bincount(labels, minlength=class_count)
        totals = sizes.astype(float)
        if block.weights is not None:
            totals = np.bincount(labels, block.own(block.weights), class_count)
        stored = matrix.stored_count * len(labels) / matrix.row_count
        centre = matrix.typical_row(block.rows)
        return cls(sizes, totals, stored, matrix.dense_count, centre, block.weights is not None)

    def __add__(self, other: "Facts") -> "Facts":
        if self.centre is None or other.centre is None:
            return other if self.centre is None else self
        # A sparse column can be moved only if every row of every block stores it.
        stays = (other.centre == 0) & (np.arange(len(self.centre)) >= self.dense_count)
        return Facts(
            self.class_sizes + other.class_sizes,
            self.class_totals + other.class_totals,
            self.stored + other.stored,
            self.dense_count,
            np.where(stays, 0.0, self.centre),
            self.is_weighted,
        )


class PartitionedDataset:
    """Blocks are stored once. Folds, class weights and centring are applied as they are read.

    No row may have the weight zero, and `facts` must be about at least one row.
    """

    def __init__(
        self,
        parts: Parts[Part],
        facts: Facts,
        spare_bytes: float = math.inf,
        steps: tuple[Step, ...] = (),
    ) -> None:
        assert facts.centre is not None
        self._parts, self._facts, self._steps, self._centre = parts, facts, steps, facts.centre
        self.class_sizes, self.class_totals = facts.class_sizes, facts.class_totals
        self.row_count, self.class_count = int(facts.class_sizes.sum()), len(facts.class_sizes)
        self.width = score_width(self.class_count)
        self.column_count, self.dense_count = len(facts.centre), facts.dense_count
        self.stored_per_row = facts.stored / self.row_count
        self.round_trip, self.spare_bytes = parts.round_trip, spare_bytes
        self.is_weighted = facts.is_weighted

    def add_up(self, function: Callable[[Block], Sums]) -> Sums:
        sums: Sums = self._parts.reduce(partial(_apply, function, self._steps), add_items)
        return sums

    def centred(self) -> tuple[Self, Floats]:
        facts = replace(self._facts, centre=np.zeros(self.column_count))
        # Only the entries that count travel: the centre of a million words is nearly all zeros.
        columns = np.flatnonzero(self._centre)
        steps = (partial(_shift, columns, self._centre[columns]),) if len(columns) else ()
        return self._then(facts, *steps), self._centre

    def sample(self, size: int) -> Self:
        """The sample is copied into blocks of its own, which stay where these are."""
        fair_share = size // (4 * self.class_count) + 1
        sizes = np.maximum(self.class_sizes, 1)
        shares = np.minimum(np.maximum(size / self.row_count, fair_share / sizes), 1.0)
        parts, facts = self._parts.keep(partial(_draw, shares, self._steps), add)
        found = np.where(facts.class_totals > 0, facts.class_totals, 1)
        sample = type(self)(parts, replace(facts, centre=self._centre), self.spare_bytes)
        return sample.reweighted(self.class_totals / found)

    def reweighted(self, class_weights: Floats) -> Self:
        """Each row's weight times its class's, which must be above zero."""
        facts = replace(
            self._facts, class_totals=self.class_totals * class_weights, is_weighted=True
        )
        return self._then(facts, partial(_reweigh, class_weights))

    def balanced(self) -> Self:
        """Weighted so that every class has the same total."""
        totals, codes = self.class_totals, np.arange(self.class_count)
        even = weigh_classes(codes, self.class_count, totals, "balanced")
        return self.reweighted(even / np.where(totals, totals, 1))

    def folds(self, count: int, seed: int) -> list[tuple[Self, Self]]:
        """Training and validation rows for each of `count` stratified folds."""
        parts, _ = self._parts.keep(partial(_deal, seed), add)
        dealt = type(self)(parts, self._facts, self.spare_bytes, self._steps)
        return dealt.held_out(np.linspace(0, 1, count + 1))

    def held_out(self, ends: Floats) -> list[tuple[Self, Self]]:
        """Training and validation rows for each run of tickets from one of `ends` to the next.

        A class that would be held out all at once is always trained on instead. A run that holds
        no rows is passed over.
        """
        count = partial(_count_runs, ends, self.class_count, self._steps)
        sizes, totals = self._parts.reduce(count, add_items)
        movable = (sizes < self.class_sizes).all(axis=0)
        pairs = []
        for run in np.flatnonzero((sizes * movable).any(axis=1)):
            choose = partial(_choose, float(ends[run]), float(ends[run + 1]), movable)
            own_sizes, own_totals = sizes[run] * movable, totals[run] * movable
            rest = self._among(self.class_sizes - own_sizes, self.class_totals - own_totals)
            own = self._among(own_sizes, own_totals)
            pairs.append(
                (self._then(rest, partial(choose, False)), self._then(own, partial(choose, True)))
            )
        return pairs

    def _among(self, sizes: Array, totals: Floats) -> Facts:
        stored = self.stored_per_row * sizes.sum()
        return replace(self._facts, class_sizes=sizes, class_totals=totals, stored=stored)

    def _then(self, facts: Facts, *steps: Step) -> Self:
        return type(self)(self._parts, facts, self.spare_bytes, self._steps + steps)


def stratified_tickets(labels: Array, seed: int, number: int) -> Array:
    """Tickets that are spread evenly within each class, and at random among its rows."""
    random = np.random.default_rng([seed, number])
    shuffled = random.permutation(len(labels))
    # The narrowest type lets NumPy sort by radix, in linear time.
    narrow = labels.astype(np.min_scalar_type(labels.max()))
    tickets = np.empty(len(labels))
    spread = np.arange(len(labels)) * _GOLDEN_STEP + random.random()
    tickets[shuffled[np.argsort(narrow[shuffled], kind="stable")]] = spread - np.floor(spread)
    return as_tickets(tickets)


def as_tickets(shares: Floats) -> Array:
    """Numbers from 0 to 1 in half the space. None is rounded up to 1."""
    return np.minimum(shares.astype(np.float32), np.nextafter(np.float32(1), 0, dtype=np.float32))


def _seen(steps: tuple[Step, ...], part: Part) -> Block | None:
    block = part.block
    for step in steps:
        if block is not None:
            block = step(part, block)
    return block if block is not None and len(block.rows) else None


def _apply(function: Callable[[Block], Any], steps: tuple[Step, ...], part: Part) -> Any:
    block = _seen(steps, part)
    return None if block is None else function(block)


def _shift(columns: Array, values: Floats, part: Part, block: Block) -> Block:
    centre = np.zeros(block.matrix.column_count)
    centre[columns] = values
    return replace(block, matrix=block.matrix.shifted(centre))


def _reweigh(class_weights: Floats, part: Part, block: Block) -> Block:
    weights = class_weights[block.labels]
    if block.weights is not None:
        weights *= block.weights
    return replace(block, weights=read_only(weights))


def _choose(
    low: float, high: float, movable: Booleans, inside: bool, part: Part, block: Block
) -> Block:
    assert part.tickets is not None
    tickets = block.own(part.tickets)
    held = tickets < np.float32(high)
    if low:
        held &= tickets >= np.float32(low)
    if not movable.all():
        held &= movable[block.own(block.labels)]
    rows, chosen = block.rows, np.flatnonzero(held if inside else ~held)
    return replace(block, rows=chosen + rows.start if isinstance(rows, range) else rows[chosen])


def _count_runs(ends: Floats, class_count: int, steps: tuple[Step, ...], part: Part) -> Any:
    """The rows and the weight of each class in each run."""
    block = _seen(steps, part)
    if block is None:
        return None
    assert part.tickets is not None
    runs = np.searchsorted(ends.astype(np.float32), block.own(part.tickets), side="right")
    cells, length = runs * class_count + block.own(block.labels), (len(ends) + 1) * class_count
    weights = None if block.weights is None else block.own(block.weights)
    counts = (np.bincount(cells, each, length) for each in (None, weights))
    return tuple(each.reshape(-1, class_count)[1:-1] for each in counts)


def _deal(seed: int, part: Part) -> tuple[Part, int]:
    if part.block is None:
        return part, 0
    return replace(part, tickets=stratified_tickets(part.block.labels, seed, part.number)), 0


def _draw(shares: Floats, steps: tuple[Step, ...], part: Part) -> tuple[Part, Facts]:
    """A copy of some rows, each drawn with its class's share as its chance."""
    block, drawn = _seen(steps, part), None
    if block is not None:
        draws = np.random.default_rng(part.number).random(len(block.rows))
        rows = listed(block.rows)[draws < shares[block.own(block.labels)]]
        drawn = _copy_of(block, rows) if len(rows) else None
    return Part(drawn, part.number), Facts.of(drawn, len(shares))


def _copy_of(block: Block, rows: Array) -> Block:
    matrix = copy(block.matrix)
    matrix.row_count, matrix.original = len(rows), None
    if matrix.dense is not None:
        matrix.dense = read_only(matrix.dense[rows])
    if matrix.sparse is not None:
        values, columns, starts = matrix.sparse
        firsts = starts[rows].astype(np.int64)
        lengths = starts[rows + 1].astype(np.int64) - firsts
        ends = np.cumsum(lengths)
        entries = np.arange(ends[-1]) + np.repeat(firsts - ends + lengths, lengths)
        starts = read_only(np.append(0, ends).astype(starts.dtype))
        matrix.sparse = read_only(values[entries]), read_only(columns[entries]), starts
        matrix.stored_count = len(entries)
    weights, offsets = (
        None if each is None else read_only(each[rows]) for each in (block.weights, block.offsets)
    )
    return Block(
        matrix, read_only(block.labels[rows]), weights, offsets, range(len(rows)), "a sample"
    )
