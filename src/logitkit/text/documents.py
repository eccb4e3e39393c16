"""Users' documents, handed out as short lists of strings."""

import math
import sys
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from logitkit.errors import InputError

# A block's tokens and counts stay in the processor's cache.
BLOCK_CHARACTERS = 1 << 18
# Asking polars about so few texts takes longer than copying them.
_FEW = 100


class Documents:
    """A polars String Series or any iterable of strings, in blocks. A missing text is empty."""

    def __init__(self, documents: Any) -> None:
        if _is_long_string_series(documents):
            # A Series becomes Python strings a block at a time, and so is never held twice.
            self._texts = documents.fill_null("")
            self._lengths = self._texts.str.len_bytes().to_numpy()
            characters = int(self._lengths.sum(dtype=np.int64))
        else:
            self._texts = _as_strings(documents)
            self._lengths = list(map(len, self._texts))
            characters = sum(self._lengths)
        self.count = len(self._lengths)
        self.characters = characters + self.count  # The end of a text counts as one.

    def blocks(self) -> list[tuple[int, int]]:
        """Where each block of whole texts starts and stops."""
        ends = np.cumsum(np.array(self._lengths, np.int64) + 1)
        cuts = ends.searchsorted(np.arange(BLOCK_CHARACTERS, self.characters, BLOCK_CHARACTERS))
        return list(pairwise(sorted({0, *cuts.tolist(), self.count})))

    def read(self, start: int, stop: int) -> list[str]:
        texts = self._texts[start:stop]
        return texts if isinstance(texts, list) else list(texts.to_list())


def _is_long_string_series(documents: Any) -> bool:
    polars = sys.modules.get("polars")  # Whoever holds a Series has imported it.
    return (
        polars is not None
        and isinstance(documents, polars.Series)
        and len(documents) > _FEW
        and documents.dtype == polars.String
    )


def _as_strings(documents: Any) -> list[str]:
    texts = documents if isinstance(documents, list) else _as_iterable(documents)
    return [text if isinstance(text, str) else _missing(text, i) for i, text in enumerate(texts)]


def _as_iterable(documents: Any) -> Any:
    if isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
        raise InputError(
            f"Expected a list or column of texts, not one {type(documents).__name__}; "
            "put a single text in a list."
        )
    if len(getattr(documents, "shape", ())) > 1:
        raise InputError(
            "Expected one column of texts, not a table; select the column, as in table['review']."
        )
    for method in ("to_list", "to_pylist"):  # pandas and polars; Arrow
        if hasattr(documents, method):
            return getattr(documents, method)()
    return documents


def _missing(value: Any, position: int) -> str:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    if value is None or value is pandas_missing or (isinstance(value, float) and math.isnan(value)):
        return ""
    raise InputError(
        f"The text at position {position} is of type {type(value).__name__}; convert it to str."
    )
