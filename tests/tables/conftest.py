import numpy as np
import pytest

from logitkit.tables.fitting import fit_encoder
from logitkit.tables.options import ColumnOptions, ReadOptions
from logitkit.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file that holds them."""

    def read(content, expected=(), **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), expected)

    return read


class Fitted:
    """An encoder with its designs as dictionaries from term to values."""

    def __init__(self, source, reserved=(), **options):
        self.encoder, self.design = fit_encoder(
            read_table(source), ColumnOptions(**options), reserved
        )
        self.kinds = {column.name: column.kind for column in self.encoder.columns}
        self.reasons = {column.name: column.reason for column in self.encoder.columns}
        self.values = self.by_term(self.design)

    def by_term(self, design):
        parts = [design.dense, None if design.sparse is None else design.sparse.toarray()]
        matrix = np.hstack([part for part in parts if part is not None])
        return dict(zip(self.encoder.terms, matrix.T.tolist(), strict=True))

    def apply(self, source):
        return self.by_term(self.encoder.transform(read_table(source)))


@pytest.fixture(scope="session")
def fitted():
    return Fitted
