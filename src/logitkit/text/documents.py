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


class Documents:
    """A polars String Series or any iterable of strings, in blocks. A missing text is empty."""

    def __init__(self, documents: Any) -> None:
        polars = sys.modules.get("polars")  # Whoever holds a Series has imported it.
        is_series = polars and isinstance(documents, polars.Series)
        if polars and is_series and documents.dtype == polars.String and len(documents) > 1:
            # A Series becomes Python strings a block at a time, and so is never held twice.
            self._texts = documents.fill_null("")
            lengths = self._texts.str.len_bytes().to_numpy()
        else:
            self._texts = _as_strings(documents)
            lengths = np.fromiter(map(len, self._texts), np.int64, len(self._texts))
        ends = np.add(lengths, 1, dtype=np.int64).cumsum()
        self.characters = int(ends[-1]) if len(ends) else 0
        cuts = ends.searchsorted(np.arange(BLOCK_CHARACTERS, self.characters, BLOCK_CHARACTERS))
        self.blocks = list(pairwise(sorted({0, *cuts.tolist(), len(ends)})))

    def read(self, block: tuple[int, int]) -> list[str]:
        texts = self._texts[block[0] : block[1]]
        return texts if isinstance(texts, list) else texts.to_list()  # type: ignore[no-any-return]


def _as_strings(documents: Any) -> list[str]:
    if isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
        raise InputError(
            f"Expected a list or column of texts, not one {type(documents).__name__}; "
            "put a single text in a list."
        )
    if len(getattr(documents, "shape", ())) > 1:
        raise InputError(
            "Expected one column of texts, not a table; select the column, as in table['review']."
        )
    for method in ("to_pylist", "to_list"):  # Arrow; pandas and polars
        if hasattr(documents, method):
            documents = getattr(documents, method)()
            break
    return [
        text if isinstance(text, str) else _missing(text, i) for i, text in enumerate(documents)
    ]


def _missing(value: Any, position: int) -> str:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    if value is None or value is pandas_missing or (isinstance(value, float) and math.isnan(value)):
        return ""
    raise InputError(
        f"The text at position {position} is of type {type(value).__name__}; convert it to str."
    )
