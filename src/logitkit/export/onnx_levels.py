"""Find each cell's level in ONNX, by the rules of `level_keys`.

ONNX can match a string against a pattern but cannot rewrite it. So each level becomes a pattern
for all its spellings, and one match for each binary digit of a term's number finds the term.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from onnx import TensorProto

from logitkit.export.onnx_graph import Graph
from logitkit.export.spellings import (
    NUMBER_KEY,
    PRINTABLE_ASCII,
    WHOLE_BELOW,
    Spellings,
    ascii_lookalikes,
    find_spellings,
)
from logitkit.tables.levels import LevelColumn

UNSEEN, IN_DOUBT = 0, -1
# RE2 gives each pattern a few megabytes. Past them it is slow and writes to standard error.
_LONGEST_PATTERN = 15_000


def read_level(graph: Graph, column: LevelColumn) -> str:
    """Each row's term counted from 1, or `UNSEEN`, or `IN_DOUBT`."""
    spellings = find_spellings(column)
    expected = spellings.exact or {"": column.positions.get("", -1)}
    found = graph.add(
        "LabelEncoder",
        column.name,
        domain="ai.onnx.ml",
        keys_strings=list(expected),
        values_int64s=[position + 1 for position in expected.values()],
        default_int64=UNSEEN,
    )
    is_other = graph.add("Equal", found, graph.constant(UNSEEN))
    # Patterns are slow, so they see each unexpected spelling once.
    cells, places = graph.unique(graph.add("Where", is_other, column.name, graph.constant("")))
    terms = _match(graph, cells, column, spellings)
    return graph.add("Where", is_other, graph.add("Gather", terms, places), found)


def _match(graph: Graph, cells: str, column: LevelColumn, spellings: Spellings) -> str:
    def matches(pattern: str) -> str:
        return graph.add("RegexFullMatch", cells, pattern=pattern)

    def choose(test: str, term: int, otherwise: str) -> str:
        return graph.add("Where", test, graph.constant(term), otherwise)

    patterns = _Patterns(spellings)
    if spellings.has_numbers:
        cells = _without_exponent(graph, cells)
    terms = neither = graph.constant(UNSEEN)
    for group in _in_groups(column, patterns):
        # Neighbouring terms share their high digits, which then take one match together.
        worths: dict[str, int] = defaultdict(int)
        for bit in (1 << digit for digit in range(column.term_count.bit_length())):
            if chosen := [pattern for pattern, term in group if term & bit]:
                worths[patterns.padded("|".join(chosen))] += bit
        for pattern, worth in worths.items():
            terms = graph.add("Add", terms, choose(matches(pattern), worth, neither))
    if spellings.has_numbers:
        terms = choose(matches(patterns.with_exponent()), IN_DOUBT, terms)

    plain = PRINTABLE_ASCII + spellings.plain
    readable = "|".join([_one_of(plain), *map(_literal, spellings.rewrites)])
    possible = _one_of(plain + ascii_lookalikes() + spellings.doubtful + "\0")
    unread = choose(matches(possible + "*"), IN_DOUBT, neither)
    return graph.add("Where", matches(f"(?:{readable})*"), terms, unread)


def _without_exponent(graph: Graph, cells: str) -> str:
    """Give 2.0e+01 as 20."""
    pattern = r" *[-+]?[0-9]\.?[0-9]*[eE][-+][0-9]{1,2} *"
    has_exponent = graph.add("RegexFullMatch", cells, pattern=pattern)
    numerals = graph.add("Where", has_exponent, cells, graph.constant("0.5"))
    values = graph.add("Cast", numerals, to=TensorProto.DOUBLE)
    is_small = graph.add("Less", graph.add("Abs", values), graph.constant(WHOLE_BELOW))
    values = graph.add("Where", is_small, values, graph.constant(0.5))
    whole = graph.add("Cast", values, to=TensorProto.INT64)
    is_whole = graph.add("Equal", graph.add("Cast", whole, to=TensorProto.DOUBLE), values)
    return graph.add("Where", is_whole, graph.add("Cast", whole, to=TensorProto.STRING), cells)


class _Patterns:
    def __init__(self, spellings: Spellings) -> None:
        self._others: dict[str, list[str]] = defaultdict(list)
        for old, new in spellings.rewrites.items():
            self._others[new].append(old)
        self._known: dict[str, str] = {}

    def of_key(self, key: str) -> str:
        stop = self._word(".")
        if found := NUMBER_KEY.fullmatch(key):
            minus, whole, fraction = found.groups("")
            zero = self._word("0")
            sign = self._word("-") if minus else self._either("+-" if key == "0" else "+") + "?"
            nothing = f"(?:{stop}{zero}+|{self._word(',')}{zero}{zero}?)?"
            ending = f"{self._word(fraction)}{zero}*" if fraction else nothing
            return f"{sign}{zero}*{self._word(whole)}{ending}{stop}?"
        if key.endswith(" "):
            return self._word(key) + stop
        return self._word(key) + ("" if key[-1:] in ("", ".") else f"{stop}?")

    def padded(self, pattern: str) -> str:
        return f"{self._letter(' ')}*(?:{pattern}){self._letter(' ')}*"

    def with_exponent(self) -> str:
        sign, digit, stop = self._either("+-"), self._either("0123456789"), self._word(".")
        size = f"{sign}?{digit}{stop}?{digit}*"
        return self.padded(f"{size}{self._word('e')}{sign}{digit}{digit}?{stop}?")

    def _word(self, word: str) -> str:
        letters = re.findall("i̇|.", word, re.DOTALL)
        return "".join(self._letter(letter) + "+" * (letter == " ") for letter in letters)

    def _either(self, letters: str) -> str:
        return f"(?:{'|'.join(map(self._letter, letters))})"

    def _letter(self, letter: str) -> str:
        if letter not in self._known:
            capital = letter[0].upper() + letter[1:] if letter[0].isascii() else letter
            forms = list(dict.fromkeys([letter, capital, *self._others[letter]]))
            if max(map(len, forms)) > 1:
                self._known[letter] = f"(?:{'|'.join(map(_literal, forms))})"
            else:
                self._known[letter] = _one_of("".join(forms)) if forms[1:] else _literal(letter)
        return self._known[letter]


def _in_groups(column: LevelColumn, patterns: _Patterns) -> Iterator[list[tuple[str, int]]]:
    group: list[tuple[str, int]] = []
    length = 0
    for key, position in column.positions.items():
        group.append((patterns.of_key(key), position + 1))
        length += len(group[-1][0])
        if length > _LONGEST_PATTERN:
            yield group
            group, length = [], 0
    yield group


def _literal(text: str) -> str:
    return "".join(
        each if each.isalnum() or not each.isascii() else f"\\x{ord(each):02x}" for each in text
    )


def _one_of(characters: str) -> str:
    return f"[{_literal(characters)}]"
