"""Free-text columns. The text package is imported only when there is one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from logitkit.arrays import Integers, Sparse
from logitkit.errors import InputError
from logitkit.tables.cells import text_cells
from logitkit.tables.options import ColumnOptions
from logitkit.tables.table import Table, quote

if TYPE_CHECKING:
    from logitkit.text.encoder import TextEncoder
    from logitkit.text.settings import TextSettings


@dataclass(frozen=True, eq=False)
class TextColumn:
    name: str
    encoder: "TextEncoder"

    @property
    def term_count(self) -> int:
        return self.encoder.term_count

    def terms_at(self, positions: Integers) -> list[str]:
        return [f"{self.name}:{term}" for term in self.encoder.terms_at(positions)]

    def encode(self, table: Table) -> tuple[Sparse, list[str]]:
        return self.encoder.transform(documents(table, self.name)), []


def text_settings(options: ColumnOptions) -> "TextSettings":
    """Sublinear TF-IDF of the vocabulary, or of the words and pairs in two rows or more."""
    from logitkit.text.corpus import Tokenizer, text_lengths
    from logitkit.text.settings import LONGEST_NGRAM, TextSettings

    if options.vocabulary is None:
        return TextSettings((1, 2), min_df=2, sublinear_tf=True)
    settings = TextSettings(vocabulary=options.vocabulary, sublinear_tf=True)
    blocks = Tokenizer(settings).discover(settings.vocabulary)[1]
    longest = max(int(text_lengths(block).max()) for block in blocks)
    return replace(settings, ngram_range=(1, min(max(2, longest), LONGEST_NGRAM)))


def fit_text_column(table: Table, name: str, options: ColumnOptions) -> tuple[TextColumn, Sparse]:
    from logitkit.text.encoder import fit_text

    with naming_column(table, name):
        encoder, matrix = fit_text(text_settings(options), documents(table, name))
    return TextColumn(name, encoder), matrix


def documents(table: Table, name: str) -> pl.Series:
    return text_cells(table, name).fill_null("")


@contextmanager
def naming_column(table: Table, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Column {quote(name)} of {table.name}: {error}") from None
