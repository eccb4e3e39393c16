import numpy as np
import pytest


@pytest.fixture
def problem():
    def make(rows=300, columns=6, classes=2, seed=0):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, columns))
        scores = 0.5 * X @ random.normal(size=(columns, classes))
        return X, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)

    return make
