"""Encode one row in memory without building a table, which takes milliseconds.

Only cells with one plain meaning are read here. For any other row the answer is None and the
table path decides, so every message about bad input is written once.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logitkit.arrays import Floats, Integers
from logitkit.tables.cells import level_keys
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.frames import from_memory
from logitkit.tables.limits import MOST_CELL_BYTES
from logitkit.tables.numbers import LARGEST, describe_filling
from logitkit.tables.spelling import MISSING_MARKERS
from logitkit.tables.texts import TextColumn

_SCALARS = frozenset({str, float, int, bool, type(None), date, datetime})
_NUMPY_SCALARS = frozenset({np.float64, np.int64, np.int32, np.bool_, np.str_})
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")
# A cell that might show the table path a decimal comma, as "1,5" and "1.234.567" do.
_MARKED_DIGITS = re.compile(r"[0-9][.,]|,[0-9]")
_LONGEST_LEVEL = 200
# Up to here a whole number has the same digits as an integer and as a float of any width.
_EXACT_WHOLE = 2**20


class Row(NamedTuple):
    """The terms that are not 0, and the notes that `TableEncoder.transform` would give."""

    positions: Integers
    values: Floats
    notes: list[str]


class _NotPlainError(Exception):
    pass


class RowEncoder:
    def __init__(self, encoder: TableEncoder) -> None:
        self._encoder = encoder
        self._texts = [block for block in encoder.blocks if isinstance(block, TextColumn)]
        self._is_able = not encoder.dates and len(self._texts) == len(encoder.blocks)
        self._has_commas = any(column.decimal == "," for column in encoder.numbers)
        self._places: Callable[[tuple[str, ...]], list[int] | None] = lru_cache(16)(self._find)

    def __reduce__(self) -> tuple[Any, ...]:
        return RowEncoder, (self._encoder,)

    @cached_property
    def _keys(self) -> dict[str, str]:
        spellings = list({each for column in self._encoder.levels for each in column.spellings})
        return dict(zip(spellings, level_keys(pl.Series(spellings, dtype=pl.String)), strict=True))

    def encode(self, data: Any) -> Row | None:
        if not self._is_able:
            return None
        try:
            names, cells = _only_row(data)
            places = self._places(names)
            return None if places is None else self._encode([cells[at] for at in places], cells)
        except _NotPlainError:
            return None

    def _find(self, names: tuple[str, ...]) -> list[int] | None:
        """Where each input is. The table path matches the names, once for each set of them."""
        table = from_memory(dict.fromkeys(names))
        if table.notes or len(table.columns) != len(names):
            return None
        self._encoder.check_inputs(table)
        places = {name: at for at, name in enumerate(table.columns)}
        parts = self._encoder.numbers, self._encoder.levels, self._texts
        return [places[table.find(column.name)] for part in parts for column in part]

    def _encode(self, inputs: list[Any], whole_row: list[Any]) -> Row:
        encoder, cells = self._encoder, iter(inputs)
        width = len(encoder.numbers)
        if any(type(cell) is str for cell in inputs[:width]):
            self._require_decimal_point(whole_row)
        values, ones, filled, notes, start = [], [], {}, [], width
        for column in encoder.numbers:
            number = _number(next(cells))
            if math.isnan(number):
                number, filled[column.name] = column.fill, 1
                ones += [start] * column.indicator
            values.append(number)
            start += column.indicator
        if filled:
            notes.append(describe_filling(filled))
        for levels in encoder.levels:
            spelling = _spelling(next(cells))
            position = levels.positions.get(self._keys.get(spelling) or _level_key(spelling))
            if position is None:
                notes.append(levels.describe_unseen([spelling], 1))
            else:
                ones.append(start + position)
            start += levels.term_count
        positions = [np.array([*range(width), *ones], np.intp)]
        weights = [np.array(values + [1.0] * len(ones))]
        for block in self._texts:
            words = block.encoder.transform([_text(next(cells))])
            positions.append(words.indices + start)
            weights.append(words.data)
            start += block.term_count
        return Row(np.concatenate(positions), np.concatenate(weights), notes)

    def _require_decimal_point(self, cells: list[Any]) -> None:
        texts = (cell for cell in cells if type(cell) is str and not _PLAIN_NUMBER.fullmatch(cell))
        if self._has_commas or any(map(_MARKED_DIGITS.search, texts)):
            raise _NotPlainError


def _only_row(data: Any) -> tuple[tuple[str, ...], list[Any]]:
    """The names and cells of a dictionary, or of a list or a data frame that holds one row."""
    names: Sequence[Any]
    if type(data) is list and len(data) == 1 and isinstance(data[0], Mapping):
        names, cells = list(data[0]), list(data[0].values())
    elif isinstance(data, Mapping):
        names, cells = list(data), list(data.values())
        if all(type(cell) is list and len(cell) == 1 for cell in cells):
            cells = [cell for [cell] in cells]
    elif isinstance(data, pl.DataFrame) and data.height == 1:
        names, cells = data.columns, list(data.row(0))
    elif type(data).__module__.partition(".")[0] == "pandas" and _is_one_row(data):
        names, cells = data.columns.tolist(), data.to_numpy(object)[0].tolist()
    else:
        raise _NotPlainError
    cells = [cell.item() if type(cell) in _NUMPY_SCALARS else cell for cell in cells]
    if set(map(type, names)) != {str} or not _SCALARS.issuperset(map(type, cells)):
        raise _NotPlainError
    if any(type(cell) is str and 4 * len(cell) > MOST_CELL_BYTES for cell in cells):
        raise _NotPlainError
    return tuple(names), cells


def _is_one_row(frame: Any) -> bool:
    return getattr(frame, "ndim", 0) == 2 and len(frame) == 1


def _is_empty(cell: Any) -> bool:
    return cell is None or (type(cell) is float and math.isnan(cell))


def _number(cell: Any) -> float:
    if _is_empty(cell) or (type(cell) is str and cell.strip(" ").lower() in MISSING_MARKERS):
        return math.nan
    if type(cell) is str and _PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    if type(cell) in (float, int, bool) and abs(cell) <= LARGEST:
        return float(cell)
    raise _NotPlainError


def _spelling(cell: Any) -> str:
    if type(cell) in (float, int, bool) and abs(cell) < _EXACT_WHOLE and cell == int(cell):
        return str(cell).lower()
    text = _text(cell)
    if len(text) > _LONGEST_LEVEL:
        raise _NotPlainError
    return text


def _text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if _is_empty(cell):
        return ""
    raise _NotPlainError


@lru_cache(10_000)
def _level_key(spelling: str) -> str:
    return str(level_keys(pl.Series([spelling]))[0])
