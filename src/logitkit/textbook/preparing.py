"""From tables, texts and lists of rows to a course's arrays."""

import os
import re
import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from logitkit.arrays import Array, Floats, Integers
from logitkit.errors import InputError
from logitkit.textbook.inputs import as_numbers

_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)


def remove_punctuation(text: str | float | None) -> str:
    """The text without ASCII punctuation. A missing text, None or NaN, is empty."""
    if isinstance(text, str):
        return text.translate(_WITHOUT_PUNCTUATION)
    if text is None or (isinstance(text, float) and np.isnan(text)):
        return ""
    raise InputError(f"remove_punctuation takes one text, not {type(text).__name__}.")


def get_numpy_data(dataframe: Any, features: Sequence[str], label: str) -> tuple[Floats, Array]:
    """A column of ones and then the `features`, and the labels. The table is left as it is.

    `dataframe` is a pandas or polars frame, or a dict of columns.
    """
    features = [features] if isinstance(features, str) else list(features)
    known = set(getattr(dataframe, "columns", dataframe))
    if missing := [name for name in (*features, label) if name not in known]:
        raise InputError(f"The table has no column {', '.join(map(repr, missing[:5]))}.")
    labels = np.array(dataframe[label])
    columns = [as_numbers(dataframe[name], f"The column {name!r}") for name in features]
    return np.array([np.ones(len(labels)), *columns]).T.copy(), labels


def read_labelled_texts(
    source: Any, text: str, label: str, positive: str | None = None
) -> tuple[list[str], Integers]:
    """The texts and labels of any file or table that `logitkit.fit` reads.

    The label is +1 for `positive`, by default the last of the two in sorted order, -1 for the
    other, and 0 where a row has none. Every row is kept, so that row numbers stay valid.
    """
    # The readers are slow to import, and most of a course has no use for them.
    from logitkit.tables.labels import fit_labels
    from logitkit.tables.reading import read_table

    table = read_table(source, expected=[text, label])
    texts = table.column(table.find(text)).cast(str).fill_null("").to_list()
    encoder, codes = fit_labels(table, label, positive)
    if len(encoder.classes) > 2:
        raise InputError(
            f"The column {label!r} has {len(encoder.classes)} classes, and these functions take "
            "two. logitkit.fit takes any number."
        )
    return texts, np.where(codes < 0, 0, 2 * codes - 1)


def read_row_numbers(path: str | os.PathLike[str], row_count: int) -> Integers:
    """Positions of rows, counted from 0, from a file with a JSON list or one number a line."""
    try:
        content = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    entries = re.findall(r"[^\s,\[\]]+", content)
    if not entries:
        raise InputError(f"{path} has no row numbers.")
    for entry in entries:
        if not (re.fullmatch("[0-9]{1,18}", entry) and int(entry) < row_count):
            raise InputError(
                f"{path} has {entry[:40]!r}, which is not a row number from 0 to {row_count - 1}."
            )
    return np.array(entries, np.int64)
