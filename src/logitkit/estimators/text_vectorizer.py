"""Text features as a scikit-learn transformer."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.utils.validation import check_is_fitted

from logitkit.arrays import Array, Floats, Sparse
from logitkit.errors import InputError
from logitkit.kernels.threads import limit_threads
from logitkit.text.encoder import fit_text
from logitkit.text.settings import TextSettings


class TextVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Turn texts into a CSR array of float64, with one column for each term.

    Parameters
    ----------
    ngram_range : (int, int)
        The fewest and the most tokens in a term.
    min_df, max_df : int or float
        Keep terms found in at least and at most this many texts (int) or this share (float).
    max_features : int, optional
        Keep only this many of the most frequent terms.
    vocabulary : list of str or mapping from term to column, optional
        Use these terms, in this order, instead of learning them.
    lowercase : bool
        Ignore case.
    stop_words : list of str or "english", optional
        Tokens to remove before n-grams are formed.
    tokens : {"words", "sklearn", "whitespace", "chars"}
        Words in any script; scikit-learn's default tokens; what white space separates once ASCII
        punctuation is deleted; or characters.
    weighting : {"tfidf", "count", "binary"}
        TF-IDF is scikit-learn's: smoothed, with rows of unit length.
    sublinear_tf : bool
        In TF-IDF, replace a count by 1 + its logarithm.
    n_jobs : int, optional
        The most threads to use; all cores by default. The result does not depend on it.
    """

    def __init__(
        self,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: int | float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        lowercase: bool = True,
        stop_words: Any = None,
        tokens: str = "words",
        weighting: str = "tfidf",
        *,
        max_df: int | float = 1.0,
        sublinear_tf: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.tokens = tokens
        self.weighting = weighting
        self.max_df = max_df
        self.sublinear_tf = sublinear_tf
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms and their weights from the texts `X`."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Sparse:
        """`fit`, then `transform`, reading the texts once."""
        with limit_threads(self.n_jobs):
            encoder, matrix = fit_text(self._settings(), X)
        if encoder.term_count == 0:
            raise InputError(
                "No terms are left: the texts are empty, or min_df, max_df, ngram_range or "
                "stop_words exclude every term."
            )
        self.encoder_ = encoder
        self.__dict__.pop("vocabulary_", None)
        return matrix

    def transform(self, X: Any) -> Sparse:
        """One row for each text. Unknown terms are left out, and a missing text is empty."""
        check_is_fitted(self)
        with limit_threads(self.n_jobs):
            return self.encoder_.transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The terms, in column order."""
        check_is_fitted(self)
        return np.array(self.encoder_.terms, dtype=object)

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term."""
        check_is_fitted(self)
        return {term: column for column, term in enumerate(self.encoder_.terms)}

    @property
    def idf_(self) -> Floats:
        """The inverse document frequency of each term."""
        check_is_fitted(self)
        if self.encoder_.settings.weighting != "tfidf":
            raise AttributeError('idf_ exists only with weighting="tfidf".')
        return self.encoder_.idf

    def _settings(self) -> TextSettings:
        parameters = self.get_params()
        del parameters["n_jobs"]
        if isinstance(self.stop_words, str) and self.stop_words == "english":
            parameters["stop_words"] = ENGLISH_STOP_WORDS
        return TextSettings(**parameters)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "encoder_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
