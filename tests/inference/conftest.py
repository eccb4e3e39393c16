import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def problem():
    """Make correlated columns in uneven units, and labels that follow a softmax model."""

    def make(seed, rows=300, columns=3, classes=2):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, columns)) + 0.5 * random.normal(size=(rows, 1))
        scores = X @ random.normal(size=(columns, classes)) / np.sqrt(2 * columns)
        y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
        return (X + random.normal(size=columns)) * 10 ** random.uniform(-1, 1, columns), y

    return make


@pytest.fixture
def patients():
    random = np.random.default_rng(5)
    frame = pd.DataFrame(
        {
            "age": random.normal(50, 10, 400).round(1),
            "arm": random.choice(["a", "b", "c"], 400),
            "dose": random.uniform(0.5, 4, 400),
        }
    )
    scores = 0.05 * (frame.age - 50) + 0.9 * (frame.arm == "b") - 0.8 * np.log(frame.dose)
    return frame.assign(ill=(scores + random.logistic(size=400) > 0).astype(int))
