"""Columns that alone give the target away. They are usually recorded after the outcome."""

from itertools import pairwise

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.tables.design import Design
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.table import quote

# With fewer rows, some column of a wide table separates the classes by chance.
_LEAST_ROWS = 30
_LEAST_OTHER_ROWS = 10
# Only columns that give the target away in a sample are checked on every row.
_SAMPLE_ROWS = 500


def find_giveaways(encoder: TableEncoder, design: Design, codes: Integers) -> list[str]:
    """A sentence for each numeric or categorical column that tells every row's class."""
    commonest = codes == np.bincount(codes).argmax()
    others = len(codes) - commonest.sum()
    if len(codes) < _LEAST_ROWS or others < _LEAST_OTHER_ROWS:
        return []
    sides = map(np.flatnonzero, (commonest, ~commonest))
    sample = np.concatenate([rows[:: max(1, len(rows) // _SAMPLE_ROWS)] for rows in sides])
    suspects = np.array([column.kind != "text" for column in encoder.columns])
    for rows in (sample, np.arange(len(codes))):
        if suspects.any():
            suspects = _by_numbers(encoder, design, codes, rows, suspects) | _by_levels(
                encoder, design, codes, rows, suspects
            )
    return [
        f"Column {quote(encoder.columns[at].name)} alone gives the target away. If it is not "
        "known before the outcome, leave it out with --ignore."
        for at in np.flatnonzero(suspects)[:10]
    ]


def _terms(design: Design, rows: Integers, terms: Integers) -> Floats:
    """Some numeric terms of some rows."""
    if design.dense is not None:
        return np.asarray(design.dense[np.ix_(rows, terms)])
    assert design.sparse is not None
    return np.asarray(design.sparse[rows][:, terms].toarray())


def _by_numbers(
    encoder: TableEncoder, design: Design, codes: Integers, rows: Integers, suspects: Booleans
) -> Booleans:
    """Which suspects have a range of their own for each class."""
    found = np.zeros_like(suspects)
    owners = encoder.term_columns[: len(encoder.numbers)]
    terms = np.flatnonzero(suspects[owners])
    if len(terms) == 0:
        return found
    rows = rows[np.argsort(codes[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(codes[rows], prepend=-1))
    values = _terms(design, rows, terms)
    lowest = np.sort(np.minimum.reduceat(values, starts), axis=0)
    highest = np.sort(np.maximum.reduceat(values, starts), axis=0)
    found[owners[terms]] = (highest[:-1] < lowest[1:]).all(axis=0)
    return found


def _by_levels(
    encoder: TableEncoder, design: Design, codes: Integers, rows: Integers, suspects: Booleans
) -> Booleans:
    """Which suspects have only levels of one class each, or are missing for exactly one class."""
    found = np.zeros_like(suspects)
    if design.sparse is None:
        return found
    dense_count = 0 if design.dense is None else design.dense.shape[1]
    owners = encoder.term_columns
    slotted = {each.name for each in encoder.levels}
    slotted |= {each.name for each in encoder.numbers if each.indicator}
    checked = suspects & np.array([column.name in slotted for column in encoder.columns])
    terms = np.flatnonzero(checked[owners] & (np.arange(len(owners)) >= len(encoder.numbers)))
    if len(terms) == 0:
        return found
    matrix, labels = design.sparse[rows][:, terms - dense_count].tocsc(), codes[rows]
    bounds = np.flatnonzero(np.diff(owners[terms], prepend=-1, append=-1))
    for first, last in pairwise(bounds):
        # Rows with none of the column's terms make one more level.
        levels = np.full(len(rows), last - first)
        entries = matrix.indices[matrix.indptr[first] : matrix.indptr[last]]
        levels[entries] = np.repeat(
            np.arange(last - first), np.diff(matrix.indptr[first : last + 1])
        )
        class_of = np.zeros(last - first + 1, dtype=labels.dtype)
        class_of[levels] = labels
        repeated = 3 * (last - first) <= len(codes)
        found[owners[terms[first]]] = repeated and (class_of[levels] == labels).all()
    return found
