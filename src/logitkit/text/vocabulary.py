"""The terms that have a column, and how they are found among a block's tokens."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from logitkit.arrays import Integers
from logitkit.errors import InputError
from logitkit.text.corpus import Tokenizer, text_lengths
from logitkit.text.lines import Lines
from logitkit.text.pair_table import PairTable
from logitkit.text.settings import TextSettings
from logitkit.text.token_table import END, UNKNOWN, TokenTable

NO_TOKEN = -1


class Vocabulary:
    """`terms[k, column]` is the position in `tokens` of the term's k-th token, or NO_TOKEN."""

    def __init__(self, tokens: Lines, terms: Integers) -> None:
        self.tokens = tokens
        self.terms = terms
        self.term_count: int = terms.shape[1]

    @cached_property
    def token_table(self) -> TokenTable:
        table = TokenTable()
        table.add(self.tokens)
        return table

    def find(self, block: Integers) -> Integers:
        """Row n - 1 has the n-gram that starts at each position: its column, if it is a term."""
        single_tokens, pair_tables = self._index
        found = np.empty((len(self.terms), len(block)), np.int32)
        found[0] = single_tokens.take(block)
        for shift, pairs in enumerate(pair_tables, start=1):
            pairs.find(found[shift - 1], block[shift:], out=found[shift])
        return found

    def columns_of_terms(self) -> Integers:
        """Where each term is counted: its own column, unless another has the same tokens."""
        single_tokens, pair_tables = self._index
        columns: Integers = single_tokens[self.terms[0]]
        for tokens, pairs in zip(self.terms[1:], pair_tables, strict=True):
            columns = np.where(tokens == NO_TOKEN, columns, pairs.find(columns, tokens))
        return columns

    def names(self, columns: Integers, separator: str) -> list[str]:
        terms = self.terms[:, columns]
        used, positions = np.unique(terms[terms != NO_TOKEN], return_inverse=True)
        words = np.full(terms.shape, "", object)
        words[terms != NO_TOKEN] = np.array(self.tokens.take(used).strings(), object)[positions]
        names = words[0]
        for tokens, following in zip(terms[1:], words[1:], strict=True):
            longer = tokens != NO_TOKEN
            names[longer] += separator + following[longer]
        return list(names)

    @cached_property
    def _index(self) -> tuple[Integers, list[PairTable]]:
        """A trie. A node is a term's column or, if it only starts longer terms, a larger number."""
        lengths = np.count_nonzero(self.terms != NO_TOKEN, axis=0)
        # The two entries at the end are the ones that UNKNOWN and END select.
        single_tokens = np.arange(self.tokens.size + 2, dtype=np.int32) + self.term_count
        single_tokens[[UNKNOWN, END]] = UNKNOWN
        whole = np.flatnonzero(lengths == 1)[::-1]
        single_tokens[self.terms[0, whole]] = whole
        nodes = single_tokens[self.terms[0]]
        pair_tables = []
        for length, tokens in enumerate(self.terms[1:], start=2):
            whole, longer = np.flatnonzero(lengths == length), np.flatnonzero(lengths > length)
            both = np.concatenate([whole, longer])
            numbers = np.concatenate([whole, longer + self.term_count])
            pair_tables.append(PairTable(nodes[both], tokens[both], numbers))
            nodes[longer] = pair_tables[-1].find(nodes[longer], tokens[longer])
        return single_tokens, pair_tables


def given_vocabulary(
    entries: Sequence[str], settings: TextSettings, tokenizer: Tokenizer
) -> Vocabulary:
    """Entries are read by the same rules as documents; one that could never match is refused."""
    tokens, blocks = tokenizer.discover(entries)
    numbers = np.concatenate(blocks)
    lengths = text_lengths(numbers)
    shortest, longest = settings.ngram_range
    if lengths.min() == 0:
        raise InputError(
            f"The vocabulary entry {entries[int(lengths.argmin())]!r} can never be found: it is "
            f'a stop word, or no token with tokens="{settings.tokens}". Remove it.'
        )
    for column in (int(lengths.argmin()), int(lengths.argmax())):
        if not shortest <= lengths[column] <= longest:
            raise InputError(
                f"The vocabulary entry {entries[column]!r} is a {lengths[column]}-gram, outside "
                f"ngram_range={settings.ngram_range}. Remove it, or widen ngram_range."
            )
    terms = np.full((longest, len(entries)), NO_TOKEN, np.int32)
    terms.T[np.arange(longest) < lengths[:, None]] = numbers[numbers != END]
    vocabulary = Vocabulary(tokens, terms)
    columns = vocabulary.columns_of_terms()
    repeats = np.flatnonzero(columns != np.arange(len(entries)))
    if len(repeats):
        raise InputError(
            f"The vocabulary entries {entries[columns[repeats[0]]]!r} and {entries[repeats[0]]!r} "
            "are read as the same term. Remove one."
        )
    return vocabulary
