"""Turn documents into blocks of token numbers, on several threads."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, TypeAlias, TypeVar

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

Result = TypeVar("Result")
Spans: TypeAlias = list[tuple[int, int]]


class Tokenizer:
    """Gives blocks of token numbers, with END after each document and without stop words.

    Each thread numbers the tokens of its part of the documents as they are written. Rules that
    look at a whole token then run once for each distinct token, not for each occurrence.
    """

    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        self._splitter = Splitter(settings.tokens, settings.lowercase)
        self._stop_words: TokenTable | None = None
        if settings.stop_words:
            self._stop_words = self._read_stop_words(settings.stop_words)

    def discover(self, texts: Any) -> tuple[Lines, list[Integers]]:
        """The distinct tokens in sorted order, and the texts as positions among them."""
        documents = Documents(texts)

        def read(spans: Spans) -> tuple[Lines, list[Integers]]:
            written = TokenTable()
            blocks = [written.add(self._splitter.split(documents.read(*span))) for span in spans]
            return self._respell(written.tokens), blocks

        parts = in_parallel(read, _parts(documents))
        table = TokenTable()
        numbers = [table.add(tokens) for tokens, _ in parts]
        order = table.tokens.order()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))

        def renumber(part: int) -> list[Integers]:
            tokens, blocks = parts[part]
            final = self._mark_skipped(tokens, ranks[numbers[part]])
            return [block[: _renumber(block, final)] for block in blocks]

        return table.tokens.take(order), list(chain(*in_parallel(renumber, range(len(parts)))))

    def recognize(
        self, texts: Any, table: TokenTable, use: Callable[[Integers], Result]
    ) -> list[Result]:
        """Call `use` on each block of the texts, as numbers from `table` or UNKNOWN."""
        documents = Documents(texts)

        def look_up(tokens: Lines) -> Integers:
            tokens = self._respell(tokens)
            return self._mark_skipped(tokens, table.find(tokens))

        if documents.characters <= _TOO_SHORT_TO_REPEAT:
            block = look_up(self._splitter.split(documents.read(0, documents.count)))
            return [use(block[block != _SKIPPED])]

        def read(spans: Spans) -> list[Result]:
            written, numbers, results = TokenTable(), np.empty(0, np.int32), []
            for span in spans:
                block = written.add(self._splitter.split(documents.read(*span)))
                data, starts = written.tokens
                numbers = np.append(numbers, look_up(Lines(data, starts[len(numbers) :])))
                results.append(use(block[: _renumber(block, numbers)]))
            return results

        return list(chain(*in_parallel(read, _parts(documents))))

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


def _parts(documents: Documents) -> list[Spans]:
    spans = documents.blocks()
    threads = thread_count(documents.characters)
    rounds = 1 + len(spans) // (threads * _MOST_BLOCKS_IN_A_PART)
    return [spans[start:stop] for start, stop in even_ranges(len(spans), threads * rounds)]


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
