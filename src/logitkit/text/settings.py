"""The choices that decide which features a text gets."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from logitkit.errors import InputError

TOKENS = ("words", "sklearn", "whitespace", "chars")
WEIGHTINGS = ("count", "binary", "tfidf")
LONGEST_NGRAM = 16


@dataclass(frozen=True)
class TextSettings:
    """The parameters of `TextVectorizer`, checked and held as plain Python values."""

    ngram_range: tuple[int, int] = (1, 1)
    min_df: int | float = 1
    max_df: int | float = 1.0
    max_features: int | None = None
    vocabulary: Sequence[str] | None = None
    lowercase: bool = True
    stop_words: Sequence[str] | None = None
    tokens: str = "words"
    weighting: str = "tfidf"
    sublinear_tf: bool = False

    def __post_init__(self) -> None:
        checked = {
            "ngram_range": _ngram_range(self.ngram_range),
            "min_df": _frequency("min_df", self.min_df),
            "max_df": _frequency("max_df", self.max_df),
            "max_features": _max_features(self.max_features),
            "vocabulary": _word_list("vocabulary", _in_column_order(self.vocabulary)),
            "lowercase": _flag("lowercase", self.lowercase),
            "stop_words": _word_list("stop_words", self.stop_words),
            "tokens": _choice("tokens", self.tokens, TOKENS),
            "weighting": _choice("weighting", self.weighting, WEIGHTINGS),
            "sublinear_tf": _flag("sublinear_tf", self.sublinear_tf),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._refuse_what_would_be_ignored()

    def _refuse_what_would_be_ignored(self) -> None:
        if self.sublinear_tf and self.weighting != "tfidf":
            raise InputError('sublinear_tf applies only to weighting="tfidf"; leave it out.')
        if self.stop_words and self.tokens == "chars":
            raise InputError('stop_words do not apply to tokens="chars"; leave them out.')
        if self.vocabulary is None:
            return
        if not self.vocabulary:
            raise InputError("The vocabulary is empty; give at least one word.")
        limits = (self.min_df, type(self.min_df), self.max_df, type(self.max_df), self.max_features)
        if limits != (1, int, 1.0, float, None):
            raise InputError(
                "min_df, max_df and max_features choose among the terms found in the texts; "
                "leave them out when giving a vocabulary."
            )


def read_vocabulary(path: str | Path) -> list[str]:
    """The entries of a UTF-8 file that holds a JSON list, or one entry a line."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the vocabulary {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The vocabulary {path} is not UTF-8 text; save it as UTF-8.") from None
    if Path(path).suffix.lower() == ".json" or text.lstrip().startswith(("[", "{")):
        try:
            entries = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The vocabulary {path} is not valid JSON: {error}.") from None
    else:
        entries = [line.strip() for line in text.splitlines() if line.strip()]
    if not (entries and isinstance(entries, list) and all(isinstance(e, str) for e in entries)):
        raise InputError(
            f'The vocabulary {path} must hold a JSON list such as ["good", "bad"], '
            "or one word a line."
        )
    return entries


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _ngram_range(value: Any) -> tuple[int, int]:
    is_pair = isinstance(value, tuple | list) and len(value) == 2 and all(map(_is_count, value))
    if not (is_pair and value[0] <= value[1] <= LONGEST_NGRAM):
        raise InputError(
            f"ngram_range must be (shortest, longest), each from 1 to {LONGEST_NGRAM}, "
            f"such as (1, 2), not {value!r}."
        )
    return int(value[0]), int(value[1])


def _frequency(name: str, value: Any) -> int | float:
    if _is_count(value):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(
        f"{name} must be a number of texts (1 or more) or a share of them (0.0 to 1.0), "
        f"not {value!r}."
    )


def _max_features(value: Any) -> int | None:
    if value is not None and not _is_count(value):
        raise InputError(f"max_features must be a positive whole number or None, not {value!r}.")
    return None if value is None else int(value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return str(value)


def _in_column_order(vocabulary: Any) -> Any:
    if not isinstance(vocabulary, Mapping):
        return vocabulary
    by_column = {
        column: term for term, column in vocabulary.items() if isinstance(column, Integral)
    }
    if set(by_column) != set(range(len(vocabulary))):
        raise InputError("A vocabulary that is a mapping must number its terms 0, 1, 2 and so on.")
    return [by_column[column] for column in sorted(by_column)]


def _word_list(name: str, value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of strings, not {value!r}.")
    words = list(value)
    for word in words:
        if not isinstance(word, str):
            raise InputError(f"{name} must hold only strings, but holds {word!r}.")
    return tuple(map(str, sorted(words) if isinstance(value, Set) else words))
