"""Fit text features, apply them to new documents, and save them."""

from dataclasses import asdict, fields
from functools import cached_property
from typing import Any

import numpy as np

from logitkit.arrays import Array, Floats, Integers, Sparse
from logitkit.errors import InputError
from logitkit.text.corpus import Tokenizer
from logitkit.text.counting import Counts, count_terms, weigh
from logitkit.text.learning import learn
from logitkit.text.lines import Lines
from logitkit.text.settings import TextSettings
from logitkit.text.vocabulary import NO_TOKEN, Vocabulary, given_vocabulary

# An inverse document frequency is 1 + the logarithm of a ratio of document counts.
_LARGEST_IDF = 100


class TextEncoder:
    """Fitted text features. `idf` is empty unless the weighting is TF-IDF."""

    def __init__(self, settings: TextSettings, vocabulary: Vocabulary, idf: Floats) -> None:
        self.settings = settings
        self.idf = idf
        self.term_count = vocabulary.term_count
        self._vocabulary = vocabulary
        self._tokenizer = Tokenizer(settings)

    def transform(self, documents: Any) -> Sparse:
        """One CSR row for each of a polars Series or an iterable of strings."""
        pieces = _count(documents, self._tokenizer, self._vocabulary)
        return weigh(pieces, self.term_count, self.settings, self.idf)

    @cached_property
    def terms(self) -> list[str]:
        """The columns' names."""
        return self.terms_at(np.arange(self.term_count))

    def terms_at(self, positions: Integers | list[int]) -> list[str]:
        """The names of some columns, without spelling out the rest."""
        columns = np.asarray(positions, np.intp)
        if self.settings.vocabulary is not None:
            return [self.settings.vocabulary[column] for column in columns]
        return self._vocabulary.names(columns, "" if self.settings.tokens == "chars" else " ")

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings as JSON values, and three arrays.

        `tokens` is UTF-8 with a newline after each token. `terms[k, column]` is the line that holds
        the term's k-th token, or -1 past its end. `idf` has a number for each column, or none.
        """
        settings = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self.settings).items()
        }
        vocabulary = self._vocabulary
        arrays = {"tokens": vocabulary.tokens.content, "terms": vocabulary.terms, "idf": self.idf}
        return settings, arrays

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, Array]) -> "TextEncoder":
        """The inverse of `state`. Kernels check no bounds, so nothing here is taken on trust."""
        names = {field.name for field in fields(TextSettings)}
        _require(isinstance(meta, dict) and set(meta) == names, "their settings are incomplete")
        settings = TextSettings(**meta)
        tokens = _saved_tokens(_saved_array(arrays, "tokens", np.uint8, 1))
        terms = _saved_array(arrays, "terms", np.int32, 2)
        _check_terms(terms, tokens.size, settings)
        idf = _saved_array(arrays, "idf", np.float64, 1)
        _require(
            len(idf) == (terms.shape[1] if settings.weighting == "tfidf" else 0)
            and np.all((idf >= 1) & (idf <= _LARGEST_IDF)),
            "their weights are impossible",
        )
        vocabulary = Vocabulary(tokens, terms)
        _require(vocabulary.token_table.tokens.size == tokens.size, "a token is repeated")
        columns = vocabulary.columns_of_terms()
        _require(np.array_equal(columns, np.arange(len(columns))), "a term is repeated")
        return cls(settings, vocabulary, idf)

    def __reduce__(self) -> tuple[Any, ...]:
        # Hash tables are valid only in the process that built them.
        return TextEncoder.from_state, self.state()


def fit_text(settings: TextSettings, documents: Any) -> tuple[TextEncoder, Sparse]:
    """Learn the features of `documents`, and give their matrix. It may have no columns."""
    tokenizer = Tokenizer(settings)
    if settings.vocabulary is None:
        vocabulary, pieces = learn(*tokenizer.discover(documents), settings)
    else:
        vocabulary = given_vocabulary(settings.vocabulary, settings, tokenizer)
        pieces = _count(documents, tokenizer, vocabulary)
    idf = np.empty(0)
    if settings.weighting == "tfidf":
        idf = inverse_frequencies(*_document_frequencies(pieces, vocabulary.term_count))
    matrix = weigh(pieces, vocabulary.term_count, settings, idf)
    return TextEncoder(settings, vocabulary, idf), matrix


def _count(documents: Any, tokenizer: Tokenizer, vocabulary: Vocabulary) -> list[Counts]:
    def count(block: Integers) -> Counts:
        return count_terms(block, vocabulary.find(block), vocabulary.term_count)

    return tokenizer.recognize(documents, vocabulary.token_table, count)


def _document_frequencies(pieces: list[Counts], term_count: int) -> tuple[Floats, int]:
    frequencies = np.zeros(term_count)
    for piece in pieces:
        np.add.at(frequencies, piece.columns, 1.0)
    return frequencies, sum(len(piece.ends) for piece in pieces)


def inverse_frequencies(frequencies: Array, document_count: int) -> Floats:
    """Smoothed as if one more document held every term."""
    idf: Floats = np.log((1 + document_count) / (frequencies + 1.0)) + 1
    return idf


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise InputError(f"The saved text features are damaged: {fault}. Fit the model again.")


def _saved_array(arrays: dict[str, Array], name: str, dtype: type, dimensions: int) -> Array:
    array = arrays.get(name)
    _require(
        isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == dimensions,
        f"the array {name!r} is missing or of the wrong kind",
    )
    return np.array(array, order="C")


def _saved_tokens(content: Array) -> Lines:
    text = content.tobytes()
    _require(text.decode(errors="replace").encode() == text, "their tokens are not UTF-8")
    tokens = Lines.from_bytes(text)
    whole_lines = tokens.starts[-1] == len(text) and np.all(np.diff(tokens.starts) > 1)
    _require(whole_lines, "a token is empty or cut short")
    return tokens


def _check_terms(terms: Integers, token_count: int, settings: TextSettings) -> None:
    shortest, longest = settings.ngram_range
    present = terms != NO_TOKEN
    _require(
        len(terms) == longest
        and present[:shortest].all()
        and np.all(present[1:] <= present[:-1])
        and (settings.vocabulary is None or len(settings.vocabulary) == terms.shape[1]),
        "their terms do not fit their settings",
    )
    _require(np.all((terms >= NO_TOKEN) & (terms < token_count)), "a term has an unknown token")
