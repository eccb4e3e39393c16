"""Learn a vocabulary from more texts than fit in memory, by adding up tallies of a few each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logitkit.arrays import Array, Integers
from logitkit.kernels.compiling import kernel
from logitkit.text.corpus import Tokenizer
from logitkit.text.encoder import TextEncoder, fit_text, inverse_frequencies
from logitkit.text.learning import count_words_and_pairs, with_used_tokens
from logitkit.text.lines import Lines
from logitkit.text.settings import TextSettings
from logitkit.text.token_table import TokenTable
from logitkit.text.vocabulary import NO_TOKEN

# A term is twelve bytes, held twice while tallies are added, and more while they are pruned.
_TERM_BYTES = 36
_TOKEN_BYTES = 120
# Pruning leaves this share of the room in use, so that it is seldom needed.
_KEPT_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class TermTally:
    """In how many documents each word and pair of words occurs.

    A tally that outgrows its room forgets its rarest terms. One of them that comes again is then
    undercounted, by `most_missed` documents at most.
    """

    settings: TextSettings
    room_bytes: float
    document_count: int
    tokens: Lines
    keys: Array
    """In rising order; see `_keys`."""
    frequencies: Array
    most_missed: int = 0

    @classmethod
    def of(cls, documents: Any, settings: TextSettings, room_bytes: float) -> "TermTally":
        assert settings.ngram_range == (1, 2)
        tokens, blocks = Tokenizer(settings).discover(documents)
        terms, frequencies = count_words_and_pairs(tokens, blocks)
        return cls(settings, room_bytes, len(documents), tokens, *_sorted(terms, frequencies))

    def __add__(self, other: "TermTally") -> "TermTally":
        table = TokenTable()
        table.add(self.tokens)
        numbers = np.append(table.add(other.tokens), NO_TOKEN)
        theirs = _sorted(numbers[_terms(other.keys)], other.frequencies)
        tokens = table.tokens.take(np.arange(table.tokens.size))
        del table
        length = len(self.keys) + len(other.keys)
        keys, frequencies = np.empty(length, np.int64), np.empty(length, np.uint32)
        length = _merge(self.keys, self.frequencies, *theirs, keys, frequencies)
        total = replace(
            self,
            document_count=self.document_count + other.document_count,
            tokens=tokens,
            keys=keys[:length],
            frequencies=frequencies[:length],
            most_missed=self.most_missed + other.most_missed,
        )
        size = length * _TERM_BYTES + tokens.size * _TOKEN_BYTES + len(tokens.data)
        if size <= self.room_bytes:
            return total
        return total._commonest(int(length * _KEPT_SHARE * self.room_bytes / size))

    def encoder(self, most_terms: int) -> tuple[TextEncoder, int | None]:
        """Also the documents that a term had to be in, if `most_terms` or the room raised it."""
        fewest = max(int(self.settings.min_df), _fewest_documents(self.frequencies, most_terms))
        kept = self.frequencies >= fewest
        vocabulary = with_used_tokens(self.tokens, _terms(self.keys[kept]))
        order = vocabulary.tokens.order()
        ranks = np.append(np.argsort(order), NO_TOKEN)
        keys, frequencies = _sorted(ranks[vocabulary.terms], self.frequencies[kept])
        vocabulary = with_used_tokens(vocabulary.tokens.take(order), _terms(keys))
        idf = inverse_frequencies(frequencies, self.document_count)
        is_complete = fewest == self.settings.min_df and not self.most_missed
        return TextEncoder(self.settings, vocabulary, idf), None if is_complete else fewest

    def _commonest(self, most_terms: int) -> "TermTally":
        fewest = _fewest_documents(self.frequencies, most_terms)
        kept = self.frequencies >= fewest
        # Tokens keep their order, so the keys stay sorted.
        vocabulary = with_used_tokens(self.tokens, _terms(self.keys[kept]))
        return replace(
            self,
            tokens=vocabulary.tokens,
            keys=_keys(vocabulary.terms),
            frequencies=self.frequencies[kept],
            most_missed=self.most_missed + fewest - 1,
        )


@dataclass(frozen=True, eq=False)
class GivenTally:
    """In how many documents each term of a given vocabulary occurs."""

    settings: TextSettings
    document_count: int
    frequencies: Array

    @classmethod
    def of(cls, documents: Any, settings: TextSettings) -> "GivenTally":
        matrix = fit_text(settings, documents)[1]
        return cls(settings, len(documents), np.bincount(matrix.indices, minlength=matrix.shape[1]))

    def __add__(self, other: "GivenTally") -> "GivenTally":
        count = self.document_count + other.document_count
        return GivenTally(self.settings, count, self.frequencies + other.frequencies)

    def encoder(self, most_terms: int) -> tuple[TextEncoder, None]:
        """The user's terms are all kept, however many they are."""
        encoder = fit_text(self.settings, [""])[0]
        encoder.idf = inverse_frequencies(self.frequencies, self.document_count)
        return encoder, None


def _fewest_documents(frequencies: Array, most_terms: int) -> int:
    """The lowest frequency that at most `most_terms` terms reach."""
    if len(frequencies) <= most_terms:
        return 1
    place = len(frequencies) - most_terms - 1
    return int(np.partition(frequencies, place)[place]) + 1


def _keys(terms: Integers) -> Array:
    """Both tokens of a term in one number, which puts a word before the pairs that it starts."""
    keys: Array = terms[0].astype(np.int64) << 32 | (terms[1] - NO_TOKEN)
    return keys


def _terms(keys: Array) -> Integers:
    terms = np.empty((2, len(keys)), np.int32)
    terms[0], terms[1] = keys >> 32, keys.astype(np.int32) + NO_TOKEN
    return terms


def _sorted(terms: Integers, frequencies: Array) -> tuple[Array, Array]:
    keys = _keys(terms)
    order = np.argsort(keys)
    return keys[order], frequencies[order].astype(np.uint32, copy=False)


@kernel
def _merge(
    keys: Array, counts: Array, others: Array, other_counts: Array, merged: Array, totals: Array
) -> int:
    """Join two sorted lists, adding the counts of equal keys. Returns the new length."""
    at = size = 0
    for other in range(len(others)):
        key = others[other]
        while at < len(keys) and keys[at] < key:
            merged[size], totals[size] = keys[at], counts[at]
            at, size = at + 1, size + 1
        merged[size], totals[size] = key, other_counts[other]
        if at < len(keys) and keys[at] == key:
            totals[size] += counts[at]
            at += 1
        size += 1
    for rest in range(at, len(keys)):
        merged[size], totals[size] = keys[rest], counts[rest]
        size += 1
    return size
