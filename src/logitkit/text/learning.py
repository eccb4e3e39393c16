"""Choose the terms from the documents, one n-gram length at a time."""

import math
from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Array, Integers
from logitkit.errors import InputError
from logitkit.kernels.compiling import kernel
from logitkit.kernels.threads import even_ranges, in_parallel, thread_count
from logitkit.text.counting import Counts, count_terms
from logitkit.text.lines import Lines
from logitkit.text.pair_table import PairTable
from logitkit.text.settings import TextSettings
from logitkit.text.token_table import END, UNKNOWN
from logitkit.text.vocabulary import NO_TOKEN, Vocabulary


@dataclass
class _Level:
    """The candidate n-grams of one length, in sorted order."""

    prefixes: Integers  # each one's first n - 1 tokens, as a position in the level before
    last_tokens: Integers
    found: list[Integers]  # for each block, the n-gram that starts at each position


def learn(
    tokens: Lines, blocks: list[Integers], settings: TextSettings
) -> tuple[Vocabulary, list[Counts]]:
    """The terms in sorted order, and their counts. `blocks` is emptied on the way."""
    fewest, most = _document_limits(settings, blocks)
    shortest, longest = settings.ngram_range
    levels = [_Level(np.empty(0, np.int32), np.arange(tokens.size, dtype=np.int32), blocks)]
    for shift in range(1, longest):
        levels.append(_extend(levels[-1], blocks, shift, fewest))
    places = _sorted_places(levels)

    # Candidates that are too short stay in no document, and so are not chosen.
    documents, occurrences = np.zeros((2, sum(map(len, places))), np.int64)
    for level, place in zip(levels[shortest - 1 :], places[shortest - 1 :], strict=True):
        documents[place], occurrences[place] = _frequencies(level, blocks)
    chosen = np.flatnonzero((documents >= fewest) & (documents <= most))
    if settings.max_features is not None and len(chosen) > settings.max_features:
        frequencies = documents if settings.weighting == "binary" else occurrences
        chosen = chosen[_most_frequent(frequencies[chosen], settings)]
    column_at = np.full(len(documents), UNKNOWN, np.int32)
    column_at[chosen] = np.arange(len(chosen))
    # The two entries at the end are the ones that UNKNOWN and END select.
    no_column = np.full(2, UNKNOWN, np.int32)
    columns: list[Integers] = [np.append(column_at[place], no_column) for place in places]
    vocabulary = _spell_out(tokens, levels, columns, len(chosen))

    waiting = dict(enumerate(zip(*(level.found for level in levels), strict=True)))
    for level in levels:
        level.found.clear()

    def count(block: int) -> Counts:
        ngrams = waiting.pop(block)
        found = np.stack([columns[n].take(ngrams[n]) for n in range(shortest - 1, longest)])
        return count_terms(ngrams[0], found, len(chosen))

    return vocabulary, in_parallel(count, range(len(waiting)))


def count_words_and_pairs(tokens: Lines, blocks: list[Integers]) -> tuple[Integers, Integers]:
    """Every word and pair of words, as the two rows of `Vocabulary.terms`, and their documents."""
    singles = np.arange(tokens.size, dtype=np.int32)
    words = _Level(np.empty(0, np.int32), singles, blocks)
    pairs = _extend(words, blocks, 1, fewest=1)
    firsts = np.concatenate([singles, pairs.prefixes])
    seconds = np.concatenate([np.full_like(singles, NO_TOKEN), pairs.last_tokens])
    documents = [_frequencies(level, blocks)[0] for level in (words, pairs)]
    return np.stack([firsts, seconds]), np.concatenate(documents)


def _document_limits(settings: TextSettings, blocks: list[Integers]) -> tuple[int, float]:
    count = sum(np.count_nonzero(block == END) for block in blocks)
    fewest, most = (
        limit if isinstance(limit, int) else limit * count
        for limit in (settings.min_df, settings.max_df)
    )
    if most < fewest <= count:
        raise InputError(
            f"No term can be in at least min_df={settings.min_df} and at most "
            f"max_df={settings.max_df} of {count:,} texts; lower min_df or raise max_df."
        )
    return max(1, math.ceil(fewest)), most


def _extend(level: _Level, blocks: list[Integers], shift: int, fewest: int) -> _Level:
    """The n-grams one token longer that occur at least `fewest` times."""
    prefixes, last_tokens = _repeated_pairs(
        level.found, [block[shift:] for block in blocks], fewest
    )
    pairs = PairTable(prefixes, last_tokens, np.arange(len(prefixes), dtype=np.int32))
    found = in_parallel(lambda i: pairs.find(level.found[i], blocks[i][shift:]), range(len(blocks)))
    return _Level(prefixes, last_tokens, found)


def _repeated_pairs(
    firsts: list[Integers], seconds: list[Integers], fewest: int
) -> tuple[Integers, Integers]:
    starts = np.cumsum([0, *map(len, firsts)])
    keys = np.empty(starts[-1], np.int64)

    def write(i: int) -> None:
        _write_pairs(firsts[i], seconds[i], keys[starts[i] : starts[i + 1]])

    in_parallel(write, range(len(firsts)))
    keys.sort()
    repeated = keys[: _keep_repeated(keys, min(fewest, len(keys) + 1))]
    return (repeated >> 32).astype(np.int32), repeated.astype(np.int32)


def _sorted_places(levels: list[_Level]) -> list[Integers]:
    """Where each level's n-grams stand when all are sorted together: right after their prefix."""
    places: list[Integers] = [np.arange(len(levels[0].last_tokens))]
    for level in levels[1:]:
        prefix_places = places[-1][level.prefixes]
        places = [place + prefix_places.searchsorted(place) for place in places]
        places.append(prefix_places + np.arange(1, len(prefix_places) + 1))
    return places


def _frequencies(level: _Level, blocks: list[Integers]) -> tuple[Integers, Integers]:
    """In how many documents each n-gram occurs, and how often in all."""

    def tally(span: tuple[int, int]) -> Array:
        tallies = np.zeros((len(level.last_tokens), 3), np.int64)
        document = 1
        for i in range(*span):
            document = _tally(blocks[i], level.found[i], document, tallies)
        return tallies

    # Each thread has its own tallies, which together should not outgrow the text.
    size = sum(map(len, blocks))
    threads = min(thread_count(size), size // (2 * len(level.last_tokens) + 1))
    total, *others = in_parallel(tally, even_ranges(len(blocks), threads))
    for other in others:
        total += other
    return total[:, 0], total[:, 1]


def _most_frequent(frequencies: Integers, settings: TextSettings) -> Integers:
    if settings.tokens == "sklearn":
        # That library leaves ties to NumPy's default sort, on the type of its matrix.
        order = np.argsort(-frequencies.astype(float if settings.weighting == "tfidf" else int))
    else:
        order = np.argsort(-frequencies, kind="stable")
    return np.sort(order[: settings.max_features])


def _spell_out(
    tokens: Lines, levels: list[_Level], columns: list[Integers], term_count: int
) -> Vocabulary:
    """The chosen n-grams as runs of tokens."""
    terms = np.full((len(levels), term_count), NO_TOKEN, np.int32)
    for last, level_columns in enumerate(columns):
        ngrams: Integers = np.flatnonzero(level_columns != UNKNOWN)
        targets = level_columns[ngrams].astype(np.intp)
        for k in range(last, 0, -1):
            terms[k][targets] = levels[k].last_tokens[ngrams]
            ngrams = levels[k].prefixes[ngrams]
        terms[0][targets] = ngrams
    return with_used_tokens(tokens, terms)


def with_used_tokens(tokens: Lines, terms: Integers) -> Vocabulary:
    used = np.zeros(tokens.size + 1, np.bool_)  # NO_TOKEN selects the last entry.
    used[terms] = True
    renumbered = np.cumsum(used, dtype=np.int32) - 1
    renumbered[NO_TOKEN] = NO_TOKEN
    return Vocabulary(tokens.take(np.flatnonzero(used[:-1])), renumbered.take(terms))


@kernel
def _write_pairs(prefixes: Integers, tokens: Integers, keys: Array) -> None:
    """The key is negative where either half is."""
    for at in range(len(keys)):
        keys[at] = prefixes[at] << 32 | tokens[at] if at < len(tokens) else UNKNOWN


@kernel
def _keep_repeated(keys: Array, fewest: int) -> int:
    """Move to the front, once each, the sorted keys that occur `fewest` times or more."""
    size = run = 0
    previous = -1
    for at in range(len(keys)):
        key = keys[at]
        run = run + 1 if key == previous else 1
        keys[np.uint64(size)] = previous = key
        size += (run == fewest) & (key >= 0)
    return size


@kernel
def _tally(block: Integers, found: Integers, document: int, tallies: Array) -> int:
    """A row of `tallies` is documents, occurrences, and the last document that had the n-gram."""
    for at in range(len(found)):
        if found[at] >= 0:
            ngram = np.uint32(found[at])
            tallies[ngram, 0] += tallies[ngram, 2] != document
            tallies[ngram, 1] += 1
            tallies[ngram, 2] = document
        document += block[at] == END
    return document + 1
