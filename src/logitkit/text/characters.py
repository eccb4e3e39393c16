"""What each character does in each kind of token.

Saved models rely on these rules: to change one, add a new value of `tokens`.
"""

import string
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

# The splitting kernel does arithmetic on the first four.
GAP = 0  # ends a token
LETTER = 1  # starts or continues a word
SINGLE = 2  # a token by itself
MARK = 3  # belongs to the character before it
DROPPED = 4  # deleted, without ending the token
APOSTROPHE = 5  # kept between two letters, otherwise a gap
SPACE = 6  # a run of these is the one token " "
UNCLASSIFIED = 7

PAGE_SIZE = 256
PAGE_COUNT = 0x110000 // PAGE_SIZE

_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # ideographic signs, hiragana, katakana
    (0x31F0, 0x31FF),  # small katakana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)


class CharacterKinds:
    """A table from code point to kind. Filling it takes a second, so pages are filled as met."""

    def __init__(self, classify: Callable[[str], int]) -> None:
        self._classify = classify
        self.table = np.full(PAGE_COUNT * PAGE_SIZE, UNCLASSIFIED, np.uint8)
        self.fill(0)

    def fill(self, page: int) -> None:
        start, stop = page * PAGE_SIZE, (page + 1) * PAGE_SIZE
        self.table[start:stop] = [self._classify(chr(code)) for code in range(start, stop)]


@cache
def character_kinds(tokens: str) -> CharacterKinds:
    rules = {
        "words": _in_words,
        "sklearn": _in_sklearn,
        "whitespace": _in_whitespace,
        "chars": _in_chars,
    }
    return CharacterKinds(rules[tokens])


def standard_spelling(text: str, tokens: str, lowercase: bool) -> str:
    """One spelling for tokens that readers see as the same. `text` holds one token a line."""
    if text.isascii():  # Splitting has lowered ASCII.
        return text
    if lowercase:
        text = text.lower()
    if tokens == "words":
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("ʼ", "'")
        # Styled capitals have a lower case only once plain, and the Turkish İ leaves a second dot.
        if lowercase and ("\u0307" in text or text != text.lower()):
            text = unicodedata.normalize("NFD", text.lower()).replace("i\u0307", "i")
            text = unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", text) if tokens == "chars" else text


def _in_words(character: str) -> int:
    if character in "'’ʼ＇":
        return APOSTROPHE
    if character == "\N{ZERO WIDTH SPACE}":
        return GAP
    if unicodedata.category(character) == "Cf" or _is_variation_selector(character):
        return DROPPED
    plain = unicodedata.normalize("NFKC", character)
    if _is_mark(plain[0]):
        return MARK
    if unicodedata.category(character) == "So":  # emoji and other pictures
        return SINGLE if len(plain) == 1 else GAP
    if not all(part.isalnum() or _is_mark(part) for part in plain):
        return GAP
    unspaced = any(first <= ord(plain[0]) <= last for first, last in _UNSPACED_SCRIPTS)
    return SINGLE if unspaced and not character.isdigit() else LETTER


def _in_sklearn(character: str) -> int:
    return LETTER if character.isalnum() or character == "_" else GAP


def _in_whitespace(character: str) -> int:
    if character in string.punctuation:
        return DROPPED
    return GAP if character.isspace() else LETTER


def _in_chars(character: str) -> int:
    if character.isspace():
        return SPACE
    return MARK if _is_mark(character) else SINGLE


def _is_mark(character: str) -> bool:
    # The vowels and final consonants of decomposed Hangul join the letter before, as accents do.
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"


def _is_variation_selector(character: str) -> bool:
    return "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
