import numpy as np
import polars as pl
import pytest


@pytest.fixture
def numbers():
    """Three columns in very different units, and a label that depends on them."""
    random = np.random.default_rng(1)
    standard = random.normal(size=(300, 3))
    label = standard @ [1.0, -0.7, 0.4] + random.logistic(size=300) > 0.5
    frame = pl.DataFrame(standard * [1, 1000, 0.01] + [0, 5000, 1], schema=["a", "b", "c"])
    return frame.with_columns(y=label.astype(int))


@pytest.fixture(scope="session")
def orders():
    """Made-up orders with every kind of column: numbers with gaps, levels, dates, text, an id."""
    random, count = np.random.default_rng(2), 120
    liked = random.random(count) < 0.5
    plain = ["the", "parcel", "came", "on", "time", "and", "it", "was", "a", "café", "gift"]
    moods = {True: ["great", "lovely", "waste"], False: ["waste", "broken", "great", "broken"]}
    return pl.DataFrame(
        {
            "id": [f"C-{row:04}" for row in range(count)],
            "price": pl.Series(random.normal(20 + 3 * liked, 5).round(2)).scatter([3, 9], None),
            "colour": random.choice(["red", "green", "blue"], count),
            "day": (np.datetime64("2024-01-01") + random.integers(0, 700, count)).astype(str),
            "review": [
                " ".join([*random.choice(plain, 8), *random.choice(moods[mood], 2)])
                for mood in liked.tolist()
            ],
            "liked": np.where(liked, "yes", "no"),
        }
    )
