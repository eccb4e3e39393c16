"""The SQL that SQLite, DuckDB and PostgreSQL all read the same way."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from logitkit.errors import InputError
from logitkit.tables.table import quote

Step = dict[str, str]
"""The columns of one SELECT, by name. It sees only those of the step before it."""

DIGITS = "'0123456789'"
# SQLite's parser has room for about 30 nested brackets, and every engine limits an
# expression's depth, so long lists become shallow trees.
_BRANCHES = 32
_LOOKUP_DEPTH = 4


def identifier(name: str) -> str:
    if not name or "\0" in name:
        raise InputError(f"SQL cannot have {quote(name)} as a name. Rename it.")
    return '"' + name.replace('"', '""') + '"'


def text(value: str) -> str:
    """A string. The engines share no escapes but JSON's, which keep unseen characters visible."""
    if "\0" in value:
        raise InputError(f"SQL cannot hold the NUL character in {quote(value)}. Remove it.")
    if all(map(_is_literal, value)):
        return "'" + value.replace("'", "''") + "'"
    escaped = "".join(
        each if _is_literal(each) and each != '"' else _escape(each) for each in value
    )
    return "(json('[\"" + escaped.replace("'", "''") + "\"]') ->> 0)"


def _is_literal(character: str) -> bool:
    # PostgreSQL can be set to let a backslash escape the quote after it.
    return character.isprintable() and character != "\\"


def _escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]


def number(value: float) -> str:
    """With an exponent, without which DuckDB would calculate in decimals of fixed width."""
    digits = repr(float(value))
    return digits if "e" in digits else digits + "e0"


def as_double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def as_text(expression: str) -> str:
    return f"CAST({expression} AS TEXT)"


def case(branches: Mapping[str, str], otherwise: str | None = None, subject: str = "") -> str:
    """Where no branch holds and there is no `otherwise`, the result is NULL."""
    words = ["CASE", subject, *(f"WHEN {test} THEN {value}" for test, value in branches.items())]
    return " ".join(filter(None, [*words, otherwise and f"ELSE {otherwise}", "END"]))


def total(terms: Sequence[str]) -> str:
    if len(terms) <= _BRANCHES:
        return "\n      + ".join(terms)
    runs = range(0, len(terms), _BRANCHES)
    return total([f"({total(terms[start : start + _BRANCHES])})" for start in runs])


def look_up(subject: str, positions: Mapping[str, int], depth: int = _LOOKUP_DEPTH) -> str:
    """The position of a string, or NULL. A long list is split by its most telling character."""
    if len(positions) <= _BRANCHES or depth == 0:
        return case({text(key): str(at) for key, at in positions.items()}, subject=subject)
    places = range(min(max(map(len, positions)), 100))
    place = max(places, key=lambda at: len({key[at : at + 1] for key in positions}))
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for key, position in positions.items():
        groups[key[place : place + 1]][key] = position
    branches = {text(each): look_up(subject, group, depth - 1) for each, group in groups.items()}
    return case(branches, subject=f"substr({subject}, {place + 1}, 1)")


def pick(subject: str, values: Sequence[str], start: int = 0) -> str:
    """The value at a position, or NULL for NULL."""
    if len(values) <= _BRANCHES:
        return case({str(at): value for at, value in enumerate(values, start)}, subject=subject)
    size = -(-len(values) // 8)
    return case(
        {
            f"{subject} < {start + at + size}": pick(subject, values[at : at + size], start + at)
            for at in range(0, len(values), size)
        }
    )
