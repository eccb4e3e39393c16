"""Turn documents into blocks of token numbers, on several threads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from logitkit.arrays import Integers
from logitkit.errors import InputError
from logitkit.kernels.compiling import kernel
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count
from logitkit.text.characters import standard_spelling
from logitkit.text.documents import Documents
from logitkit.text.lines import Lines
from logitkit.text.settings import TextSettings
from logitkit.text.splitting import Splitter
from logitkit.text.token_table import END, TokenTable

_SKIPPED = -3
# A thread cannot be interrupted within a part.
_MOST_BLOCKS_IN_A_PART = 256


class _Part(NamedTuple):
    """Consecutive blocks that one thread has numbered in its own way."""

    blocks: list[Integers]
    tokens: Lines
    standard: Integers  # for each token, the number of its standard spelling, or _SKIPPED

    def renumber(self, numbers: Integers) -> list[Integers]:
        numbers = np.where(
            self.standard == _SKIPPED, _SKIPPED, numbers.take(self.standard, mode="clip")
        )
        return [block[: _renumber(block, numbers)] for block in self.blocks]


class Tokenizer:
    """Gives blocks of token numbers, with END after each document and without stop words."""

    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        self._splitter = Splitter(settings.tokens, settings.lowercase)
        self._stop_words: TokenTable | None = None
        if settings.stop_words:
            self._stop_words = self._read_stop_words(settings.stop_words)

    def discover(self, documents: Any) -> tuple[Lines, list[Integers]]:
        """The distinct tokens in sorted order, and the documents as positions among them."""
        parts = self._read(Documents(documents))
        table = TokenTable()
        numbers = [table.add(part.tokens) for part in parts]
        order = table.tokens.order()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        blocks = in_parallel(lambda i: parts[i].renumber(ranks[numbers[i]]), range(len(parts)))
        return table.tokens.take(order), [block for part in blocks for block in part]

    def recognize(self, documents: Any, table: TokenTable) -> list[Integers]:
        """The documents as numbers from `table`; other tokens are UNKNOWN."""
        parts = self._read(Documents(documents))
        blocks = in_parallel(lambda part: part.renumber(table.find(part.tokens)), parts)
        return [block for part in blocks for block in part]

    def _read(self, documents: Documents) -> list[_Part]:
        def read_part(span: tuple[int, int]) -> _Part:
            table = TokenTable()
            blocks = [
                table.add(self._splitter.split(documents.read(block)))
                for block in documents.blocks[span[0] : span[1]]
            ]
            standard = self._standardize(table)
            return _Part(blocks, table.tokens, standard)

        threads = thread_count(documents.characters)
        rounds = 1 + len(documents.blocks) // (threads * _MOST_BLOCKS_IN_A_PART)
        return in_parallel(read_part, even_ranges(len(documents.blocks), threads * rounds))

    def _standardize(self, table: TokenTable) -> Integers:
        """Apply the rules that look at a whole token: once for each, not for each occurrence."""
        settings, tokens = self._settings, table.tokens
        standard = np.arange(tokens.size, dtype=np.int32)
        if not tokens.content.tobytes().isascii():
            wide = np.flatnonzero(np.maximum.reduceat(tokens.content, tokens.starts[:-1]) > 127)
            text = tokens.take(wide).text()
            respelled = standard_spelling(text, settings.tokens, settings.lowercase)
            if respelled != text:
                standard[wide] = table.add(Lines.from_bytes(respelled.encode()))
        if settings.tokens == "sklearn":
            width = np.digitize(tokens.data[tokens.starts[:-1]], [0, 0x80, 0xE0, 0xF0])
            standard[np.diff(tokens.starts) == width + 1] = _SKIPPED  # a single character
        if self._stop_words:
            stopped = self._stop_words.find(table.tokens) >= 0
            standard[stopped.take(standard, mode="clip")] = _SKIPPED
        return standard

    def _read_stop_words(self, words: Sequence[str]) -> TokenTable:
        tokens, blocks = self.discover(words)
        numbers = np.concatenate(blocks)
        lengths = text_lengths(numbers)
        if lengths.max() > 1:
            raise InputError(
                f"The stop word {words[lengths.argmax()]!r} is {lengths.max()} tokens with "
                f'tokens="{self._settings.tokens}"; list them separately, or remove it.'
            )
        table = TokenTable()
        table.add(tokens.take(numbers[numbers != END]))
        return table


def text_lengths(numbers: Integers) -> Integers:
    """How many tokens each text has."""
    return np.diff(np.flatnonzero(numbers == END), prepend=-1) - 1


@kernel
def _renumber(block: Integers, numbers: Integers) -> int:
    """Replace each token by its entry in `numbers`, close up skipped ones, return the length."""
    size = 0
    for at in range(len(block)):
        number = END if block[at] == END else numbers[np.uint32(block[at])]
        block[np.uint64(size)] = number
        size += number != _SKIPPED
    return size
