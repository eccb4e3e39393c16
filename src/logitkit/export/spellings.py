"""Which spellings of a level an export recognises.

`level_keys` applies Unicode's whole normalisation, which SQL and ONNX lack. Only the few
characters that can become part of a known level matter, though. An export rewrites the usual
ones, and gives no answer for a cell that the others might turn into a level.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import polars as pl

from logitkit.tables.cells import level_keys
from logitkit.tables.levels import LevelColumn

PRINTABLE_ASCII = "".join(map(chr, range(32, 127)))
NUMBER_KEY = re.compile(r"(-?)([0-9]+)(\.[0-9]+)?")
# From here on, whole numbers are written with an exponent by some engines.
WHOLE_BELOW = 1e15

_BLANKS = "\t\n\r\xa0\u200b\u202f\u3000\ufeff"
_NUMERAL = re.compile(r"-?[0-9][0-9.]*(e[-+]?[0-9]+)?")
# No character from here on has a case or a decomposition.
_CODE_POINTS = 0x30000


@dataclass(frozen=True)
class Spellings:
    exact: dict[str, int]
    """The term of each spelling that is expected, so that most cells need no rewriting."""
    rewrites: dict[str, str]
    """To be applied in order. After them, only ASCII letters are left to put in lower case."""
    plain: str
    """The characters beyond printable ASCII that stand for themselves."""
    doubtful: str
    """Those, beyond `ascii_lookalikes`, that may be part of a level but are not rewritten."""
    has_numbers: bool


def find_spellings(column: LevelColumn) -> Spellings:
    keys, folds = column.positions, _folds()
    numerals = [key for key in keys if _NUMERAL.fullmatch(key)]
    letters = set("".join(keys)) | set(" .'-") | set("+,e0" * bool(numerals))
    foreign = sorted(letters - set(PRINTABLE_ASCII))

    usual = {*_BLANKS, *"’−İ", *"".join(column.spellings), *"".join(map(str.upper, foreign))}
    # What a capital sigma becomes depends on its neighbours.
    usual -= {*PRINTABLE_ASCII, "Σ"}
    targets = letters | ({"i̇"} if "\u0307" in letters else set())
    rewrites = _compositions(foreign) | {
        each: folds[each] for each in sorted(usual) if folds.get(each) in targets
    }
    # Marks of different classes may come in either order.
    reordered = len({unicodedata.combining(each) for each in foreign} - {0}) > 1
    plain = [each for each in foreign if not (reordered and unicodedata.combining(each))]

    expected = [*column.spellings, *(text for key in numerals for text in _with_exponent(key))]
    expected += [text.upper() for text in column.spellings if "ς" in text]
    exact = {
        text: keys[key] for text, key in zip(expected, _keys(expected), strict=True) if key in keys
    }
    doubtful = _able_to_form(foreign) - set(plain) if foreign else set()
    return Spellings(exact, rewrites, "".join(plain), "".join(sorted(doubtful)), bool(numerals))


@cache
def ascii_lookalikes() -> str:
    """The characters, such as ² and full-width letters, that `level_keys` turns into ASCII."""
    found = (each for each, fold in _folds().items() if fold.isascii())
    return "".join(each for each in found if each not in PRINTABLE_ASCII)


def _keys(texts: Iterable[str]) -> list[str]:
    return level_keys(pl.Series(list(texts), dtype=pl.String)).to_list()


@cache
def _folds() -> dict[str, str]:
    """What `level_keys` makes of each character that it changes within a word."""
    characters = pl.Series([chr(at) for at in range(1, _CODE_POINTS) if not 0xD800 <= at < 0xE000])
    changes = characters.str.normalize("NFKC").str.to_lowercase() != characters
    candidates = characters.filter(changes | characters.str.contains(r"[\s\p{Cf}\p{P}\p{Sm}]"))
    folds = zip(candidates, _keys("#" + candidates + "#"), strict=True)
    return {each: key[1:-1] for each, key in folds if key[1:-1] != each}


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _compositions(letters: list[str]) -> dict[str, str]:
    """Letters written as a base and its accents, longest first."""
    pairs = {
        _decomposed(form): letter
        for letter in letters
        for form in (letter, letter.upper())
        # Korean has thousands of syllables, which would each take a step.
        if len(_decomposed(letter)) > 1 and not "가" <= letter <= "힣"
    }
    right = [text for text, key in zip(pairs, _keys(pairs), strict=True) if key == pairs[text]]
    return {text: pairs[text] for text in sorted(right, key=len, reverse=True)}


def _able_to_form(letters: list[str]) -> set[str]:
    """The characters that may end up in a word of ASCII and `letters`, but for ASCII's own."""
    pieces = set(letters) | ({"σ"} if "ς" in letters else set())
    for letter in letters:
        base, *marks = list(_decomposed(letter))
        partial = (unicodedata.normalize("NFC", base + mark) for mark in marks)
        pieces |= {base, *marks, *"".join(partial)}
    allowed = pieces | set(PRINTABLE_ASCII)
    changed = {
        each for each, fold in _folds().items() if not fold.isascii() and allowed.issuperset(fold)
    }
    return {each for each in pieces if not each.isascii()} | changed


def _with_exponent(key: str) -> list[str]:
    """How engines write a very large or small number: 1e-05 and 1.0e-05."""
    try:
        size, mark, exponent = f"{float(key):.15g}".partition("e")
    except ValueError:
        return []
    return [f"{size}e{exponent}", f"{float(size)}e{exponent}"] if mark else []
