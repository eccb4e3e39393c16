"""Split texts into tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from logitkit.arrays import Array, Booleans, Integers
from logitkit.kernels.compiling import inlined, kernel
from logitkit.text.characters import (
    APOSTROPHE,
    DROPPED,
    GAP,
    LETTER,
    MARK,
    PAGE_COUNT,
    PAGE_SIZE,
    SINGLE,
    SPACE,
    UNCLASSIFIED,
    character_kinds,
)
from logitkit.text.lines import NEWLINE, PADDING, Lines

_END_OF_TEXT = 0xFF  # never part of UTF-8
# Unicode's limit for stream-safe text. Normalising a run of marks takes quadratic time.
_MOST_MARKS = 30
_WIDEST = 4  # bytes in a character; as many are read whatever its width


class Splitter:
    """Splits texts by one set of rules."""

    def __init__(self, tokens: str, lowercase: bool) -> None:
        self._lowers_first = lowercase and tokens == "sklearn"
        self._kinds = character_kinds(tokens)
        self._byte_kinds = self._kinds.table[:256].copy()
        self._byte_kinds[128:] = UNCLASSIFIED
        every_byte = bytearray(range(256))
        self._spelling = np.frombuffer(every_byte.lower() if lowercase else every_byte, np.uint8)
        self._spelling[self._byte_kinds == GAP] = NEWLINE

    def split(self, texts: Sequence[str]) -> Lines:
        """One token a line, and an empty line after each text."""
        if self._lowers_first:
            # scikit-learn lowers before it splits, which makes a difference to these two only.
            texts = [text.lower() if "İ" in text or "Σ" in text else text for text in texts]
        encoded = [text.encode("utf-8", "replace") for text in texts]
        source = np.frombuffer(bytes([_END_OF_TEXT]).join([*encoded, bytes(_WIDEST)]), np.uint8)
        data = np.empty(2 * len(source) + PADDING, np.uint8)
        starts = np.empty(len(source) + 2, np.int64)
        while True:  # at most twice
            missing = np.zeros(PAGE_COUNT, np.bool_)
            count = _split(
                source, self._byte_kinds, self._spelling, self._kinds.table, missing, data, starts
            )
            pages = missing.nonzero()[0]
            if len(pages) == 0:
                return Lines(data, starts[: count + 1])
            for page in pages.tolist():
                self._kinds.fill(page)


@inlined
def _read_character(source: Array, at: int, kinds: Array, missing: Booleans) -> tuple[int, int]:
    """The kind and the width in bytes of the character at `at`."""
    code: Any = np.int64(source[np.uint64(at)])
    if code == _END_OF_TEXT:
        return GAP, 1
    second, third = source[np.uint64(at + 1)] & 63, source[np.uint64(at + 2)] & 63
    if code < 0x80:
        width = 1
    elif code < 0xE0:
        code, width = (code & 31) << 6 | second, 2
    elif code < 0xF0:
        code, width = (code & 15) << 12 | second << 6 | third, 3
    else:
        code, width = (code & 7) << 18 | second << 12 | third << 6 | source[at + 3] & 63, 4
    kind = kinds[np.uint64(code)]
    if kind == UNCLASSIFIED:
        missing[code // PAGE_SIZE] = True
    return kind, width


@inlined
def _copy_character(source: Array, at: int, data: Array, size: int) -> None:
    for offset in range(_WIDEST):
        data[np.uint64(size + offset)] = source[np.uint64(at + offset)]


@kernel
def _split(
    source: Array,
    byte_kinds: Array,
    spelling: Array,
    kinds: Array,
    missing: Booleans,
    data: Array,
    starts: Integers,
) -> int:
    """Write the tokens and return their count. The result is void if a page is marked `missing`."""
    starts[0] = 0
    at = size = count = marks = marks_end = 0
    current = GAP  # the kind of the token being written
    while at < len(source) - _WIDEST:
        byte = source[np.uint64(at)]
        kind: Any = np.int64(byte_kinds[byte])
        if kind | current <= LETTER:
            # ASCII letters and gaps take no branch: where a word ends cannot be predicted.
            data[np.uint64(size)] = spelling[byte]
            size += kind | current
            starts[np.uint64(count + 1)] = size
            count += current & ~kind
            current = kind
            at += 1
            continue

        kind, width = _read_character(source, at, kinds, missing)
        marks *= size == marks_end  # Any other character has ended the run of marks.
        if current == LETTER and kind | 2 == MARK and marks < _MOST_MARKS:
            # The word goes on with a letter or a mark; which of the two cannot be predicted either.
            _copy_character(source, at, data, size)
            size = marks_end = size + width
            marks = (marks + 1) * (kind == MARK)
            at += width
            continue

        if kind == APOSTROPHE:
            following, _ = _read_character(source, at + width, kinds, missing)
            kind = LETTER if current == LETTER and following == LETTER else GAP
        elif kind == MARK:
            if current == SINGLE and marks < _MOST_MARKS:
                marks, marks_end = marks + 1, size + width
            else:
                kind = DROPPED
        elif kind == SPACE and current == SPACE:
            kind = DROPPED

        if kind != DROPPED and kind != MARK:
            if current != GAP and (kind != current or kind == SINGLE):
                data[size] = NEWLINE
                size += 1
                count += 1
                starts[count] = size
            current = kind
        if byte == _END_OF_TEXT:
            data[size] = NEWLINE
            size += 1
            count += 1
            starts[count] = size
        elif kind == SPACE:
            data[size] = 32
            size += 1
        elif kind != GAP and kind != DROPPED:
            _copy_character(source, at, data, size)
            data[size] = spelling[byte]
            size += width
        at += width
    return count
