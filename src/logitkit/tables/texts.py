"""Free-text columns. The text package is imported only when there is one."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from logitkit.arrays import Integers, Sparse
from logitkit.tables.cells import text_cells
from logitkit.tables.options import ColumnOptions
from logitkit.tables.table import Table

if TYPE_CHECKING:
    from logitkit.text.encoder import TextEncoder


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
        return self.encoder.transform(text_cells(table, self.name).fill_null("")), []


def fit_text_column(table: Table, name: str, options: ColumnOptions) -> tuple[TextColumn, Sparse]:
    from logitkit.text.encoder import fit_text
    from logitkit.text.settings import TextSettings

    settings = options.text_settings or TextSettings((1, 2), min_df=2, sublinear_tf=True)
    if options.vocabulary is not None:
        if options.text_settings is None:
            longest = max((len(entry.split()) for entry in options.vocabulary), default=1)
            settings = replace(settings, ngram_range=(1, max(2, longest)), min_df=1)
        settings = replace(settings, vocabulary=options.vocabulary)
    encoder, matrix = fit_text(settings, text_cells(table, name).fill_null(""))
    return TextColumn(name, encoder), matrix
