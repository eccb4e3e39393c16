"""Count the terms found in each document, and weigh the counts into a CSR matrix."""

import mmap
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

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


def count_terms(block: Integers, found: Integers, term_count: int) -> Counts:
    """Each row of `found` gives the column of a term that starts at each position of `block`.

    Numbers that are no column are passed over.
    """
    # Sorting (row, column) keys brings repeats together and puts each row's columns in order.
    # 32-bit keys sort twice as fast as wider ones, but tell only so many rows apart at a time.
    column_bits = term_count.bit_length()
    rows_at_a_time = 1 << (32 - column_bits)
    keys = np.empty(found.size, np.uint32)
    starts = np.empty(len(block) + 1, np.int64)
    rows = _write_keys(block, found, term_count, column_bits, keys, starts)
    for row in range(0, rows, rows_at_a_time):
        keys[starts[row] : starts[min(row + rows_at_a_time, rows)]].sort()
    ends = np.empty(rows, np.int64)
    columns, counts = np.empty(starts[rows], np.int32), np.empty(starts[rows], np.int32)
    size = _count_runs(keys, starts, column_bits, ends, columns, counts)
    return Counts(ends, _returnable_copy(columns[:size]), _returnable_copy(counts[:size]))


def _returnable_copy(numbers: Integers) -> Integers:
    """A copy whose memory goes back to the system once freed, which malloc's often does not.

    The blocks' counts then shrink as the matrix grows, instead of adding to the peak.
    """
    if numbers.nbytes < 4 * mmap.PAGESIZE:
        return numbers.copy()
    mapped = np.frombuffer(mmap.mmap(-1, numbers.nbytes, access=mmap.ACCESS_COPY), numbers.dtype)
    mapped[:] = numbers
    return mapped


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
        data[span] = 1 if settings.weighting == "binary" else counts
        if settings.weighting == "tfidf":
            _weigh_tfidf(ends, columns, idf, settings.sublinear_tf, data[span])

    in_parallel(fill, range(len(waiting)))
    if rows[-1] == 1:
        # SciPy's constructor takes as long as all else that one short text needs.
        matrix = copy(_empty_row(term_count))
        matrix.data, matrix.indices, matrix.indptr = data, indices, indptr
    else:
        matrix = csr_array((data, indices, indptr), shape=(rows[-1], term_count))
    matrix.has_canonical_format = True
    return matrix


@lru_cache
def _empty_row(term_count: int) -> Sparse:
    return csr_array((1, term_count))


@kernel
def _write_keys(
    block: Integers,
    found: Integers,
    term_count: int,
    column_bits: int,
    keys: Array,
    starts: Integers,
) -> int:
    """Row i's keys start at `starts[i]`. Returns the number of rows."""
    size: Any = 0
    starts[0] = row = 0
    for at in range(len(block)):
        if block[at] == END:
            row += 1
            starts[row] = size
            continue
        for length in range(len(found)):
            column = found[length, at]
            keys[np.uint64(size)] = row << column_bits | column
            size += np.uint32(column) < term_count
    return row


@kernel
def _count_runs(
    keys: Array,
    starts: Integers,
    column_bits: int,
    ends: Integers,
    columns: Integers,
    counts: Integers,
) -> int:
    size = run = 0
    for row in range(len(ends)):
        previous = -1
        for at in range(starts[row], starts[row + 1]):
            column = keys[np.uint64(at)] & (1 << column_bits) - 1
            new = column != previous
            size += new
            run = 1 if new else run + 1
            columns[np.uint64(size - 1)] = previous = column
            counts[np.uint64(size - 1)] = run
        ends[row] = size
    return size


@kernel
def _weigh_tfidf(
    ends: Integers, columns: Integers, idf: Floats, sublinear: bool, data: Floats
) -> None:
    """Turn the counts in `data` into TF-IDF rows of unit length."""
    start = 0
    for row in range(len(ends)):
        squares = 0.0
        for at in range(start, ends[row]):
            value = data[at]
            if sublinear and value > 1:
                value = 1 + np.log(value)
            value *= idf[np.uint32(columns[at])]
            data[at] = value
            squares += value * value
        length = np.sqrt(squares)
        for at in range(start, ends[row]):
            data[at] /= length
        start = ends[row]
