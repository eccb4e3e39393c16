"""Turn documents into blocks of token numbers, on several threads."""

from collections.abc import Callable, Sequence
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
# Up to this many characters, collecting the distinct tokens costs more than it saves.
_TOO_SHORT_TO_REPEAT = 4096
_UTF8_WIDTHS = np.repeat([1, 2, 3, 4], [0xC0, 0x20, 0x10, 0x10])  # by a character's first byte


class _Part(NamedTuple):
    """Consecutive blocks that one thread has read, as positions in its own list of tokens."""

    blocks: list[Integers]
    tokens: Lines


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
        blocks = self._renumber(parts, lambda i: ranks[numbers[i]])
        return table.tokens.take(order), blocks

    def recognize(self, documents: Any, table: TokenTable) -> list[Integers]:
        """The documents as numbers from `table`; other tokens are UNKNOWN."""
        documents = Documents(documents)
        if documents.characters <= _TOO_SHORT_TO_REPEAT:
            tokens = self._respell(self._splitter.split(documents.read(0, documents.count)))
            numbers = table.find(tokens)
            return [numbers[self._mark_skipped(tokens, numbers) != _SKIPPED]]
        parts = self._read(documents)
        return self._renumber(parts, lambda i: table.find(parts[i].tokens))

    def _read(self, documents: Documents) -> list[_Part]:
        """Rules that look at a whole token then apply once to each, not to each occurrence."""
        spans = documents.blocks()

        def read_part(part: tuple[int, int]) -> _Part:
            table = TokenTable()
            blocks = [
                table.add(self._splitter.split(documents.read(*span)))
                for span in spans[part[0] : part[1]]
            ]
            return _Part(blocks, self._respell(table.tokens))

        threads = thread_count(documents.characters)
        rounds = 1 + len(spans) // (threads * _MOST_BLOCKS_IN_A_PART)
        return in_parallel(read_part, even_ranges(len(spans), threads * rounds))

    def _renumber(
        self, parts: list[_Part], numbers_of: Callable[[int], Integers]
    ) -> list[Integers]:
        def renumber(i: int) -> list[Integers]:
            numbers = self._mark_skipped(parts[i].tokens, numbers_of(i))
            return [block[: _renumber(block, numbers)] for block in parts[i].blocks]

        return [block for part in in_parallel(renumber, range(len(parts))) for block in part]

    def _respell(self, tokens: Lines) -> Lines:
        text = tokens.text()
        respelled = standard_spelling(text, self._settings.tokens, self._settings.lowercase)
        return tokens if respelled == text else Lines.from_bytes(respelled.encode())

    def _mark_skipped(self, tokens: Lines, numbers: Integers) -> Integers:
        if self._settings.tokens == "sklearn":
            starts, ends = tokens.starts[:-1], tokens.starts[1:]
            first_width = _UTF8_WIDTHS.take(tokens.data.take(starts))
            numbers[ends - starts == first_width + 1] = _SKIPPED  # a single character
        if self._stop_words:
            numbers[self._stop_words.find(tokens) >= 0] = _SKIPPED
        return numbers

    def _read_stop_words(self, words: Sequence[str]) -> TokenTable:
        tokens, blocks = self.discover(words)
        numbers = np.concatenate(blocks)
        lengths = text_lengths(numbers)
        if lengths.max() > 1:
            raise InputError(
                f"The stop word {words[int(lengths.argmax())]!r} is {lengths.max()} tokens with "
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
