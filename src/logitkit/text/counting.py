"""Count the terms found in each document, and weigh the counts into a CSR matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logitkit.arrays import Array, Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.kernels.compiling import kernel
from logitkit.kernels.threads import in_parallel
from logitkit.text.settings import TextSettings
from logitkit.text.token_table import END

MOST_ENTRIES = 2**31 - 1


class Counts(NamedTuple):
    """The rows of one block."""

    ends: Integers
    columns: Integers
    counts: Integers


def count_terms(block: Integers, found: Sequence[Integers], term_count: int) -> Counts:
    """Each array in `found` gives the column of a term that starts at each position of `block`.

    Numbers that are no column are passed over.
    """
    # Sorting (row, column) keys brings repeats together and puts each row's columns in order.
    keys = np.empty(len(block) * len(found), np.int64)
    size = 0
    for columns in found:
        size += _write_keys(block, columns, term_count, keys[size:])
    keys = keys[:size]
    keys.sort()
    ends = np.empty(np.count_nonzero(block == END), np.int64)
    columns, counts = np.empty(size, np.int32), np.empty(size, np.int32)
    size = _count_runs(keys, ends, columns, counts)
    return Counts(ends, columns[:size].copy(), counts[:size].copy())


def weigh(pieces: list[Counts], term_count: int, settings: TextSettings, idf: Floats) -> Sparse:
    """Join the blocks' rows into one matrix. `pieces` is emptied on the way, to save memory."""
    rows, entries = [0], [0]
    for piece in pieces:
        rows.append(rows[-1] + len(piece.ends))
        entries.append(entries[-1] + len(piece.columns))
    if entries[-1] > MOST_ENTRIES:
        raise InputError(
            f"The texts give {entries[-1]:,} non-zero features and the limit is {MOST_ENTRIES:,}; "
            "use fewer texts at a time, shorter n-grams or max_features."
        )
    data = np.empty(entries[-1])
    indices = np.empty(entries[-1], np.int32)
    indptr = np.zeros(rows[-1] + 1, np.int32)
    waiting = dict(enumerate(pieces))
    pieces.clear()

    def fill(block: int) -> None:
        ends, columns, counts = waiting.pop(block)
        span = slice(entries[block], entries[block + 1])
        indptr[rows[block] + 1 : rows[block + 1] + 1] = ends + span.start
        indices[span] = columns
        if settings.weighting == "tfidf":
            _write_tfidf(ends, columns, counts, idf, settings.sublinear_tf, data[span])
        else:
            data[span] = counts if settings.weighting == "count" else 1

    in_parallel(fill, range(len(waiting)))
    matrix = csr_array((data, indices, indptr), shape=(rows[-1], term_count))
    matrix.has_canonical_format = True
    return matrix


@kernel
def _write_keys(block: Integers, columns: Integers, term_count: int, keys: Array) -> int:
    size = row = 0
    for at in range(len(columns)):
        keys[np.uint64(size)] = row << 32 | columns[at]
        size += np.uint32(columns[at]) < term_count
        row += block[at] == END
    return size


@kernel
def _count_runs(keys: Array, ends: Integers, columns: Integers, counts: Integers) -> int:
    size = at = run = 0
    previous = -1
    for row in range(len(ends)):
        while at < len(keys) and keys[np.uint64(at)] >> 32 == row:
            key = keys[np.uint64(at)]
            new = key != previous
            size += new
            run = 1 if new else run + 1
            columns[np.uint64(size - 1)] = key
            counts[np.uint64(size - 1)] = run
            previous = key
            at += 1
        ends[row] = size
    return size


@kernel
def _write_tfidf(
    ends: Integers, columns: Integers, counts: Integers, idf: Floats, sublinear: bool, data: Floats
) -> None:
    start = 0
    for row in range(len(ends)):
        squares = 0.0
        for at in range(start, ends[row]):
            value = float(counts[at])
            if sublinear and value > 1:
                value = 1 + np.log(value)
            value *= idf[np.uint32(columns[at])]
            data[at] = value
            squares += value * value
        length = np.sqrt(squares)
        for at in range(start, ends[row]):
            data[at] /= length
        start = ends[row]
