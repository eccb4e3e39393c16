"""Terms' names where room is short."""

from logitkit.arrays import Integers
from logitkit.tables.encoder import TableEncoder


def bare_terms(encoder: TableEncoder, positions: Integers) -> list[str]:
    """Where all terms are words of one column, its name would only take up room."""
    prefix = f"{encoder.inputs[0]}:" if len(encoder.inputs) == 1 else ""
    return [term.removeprefix(prefix) for term in encoder.terms_at(positions)]
