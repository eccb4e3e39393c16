import numpy as np
import polars as pl
import pytest
from distributed import Client

from logitkit.workflow import budget
from logitkit.workflow.cluster import local_cluster


@pytest.fixture(autouse=True)
def tiny_chunks(monkeypatch):
    """So that a small file with a small `memory` has many."""
    monkeypatch.setattr(budget, "_SMALLEST_CHUNK", 2**16)


@pytest.fixture(scope="package")
def client():
    """Two worker processes. It is not the default client, so a test has to ask for it."""
    with (
        local_cluster(n_workers=2, threads_per_worker=1) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def shop():
    """Made-up orders with every kind of column, sorted by their three-class label."""
    random, count = np.random.default_rng(0), 3000
    mood = np.sort(random.choice(3, count, p=[0.5, 0.3, 0.2]))
    words = np.array([f"word{number}" for number in range(60)])
    chances = random.dirichlet(np.full(60, 8.0), 3)
    towns = (300 ** random.random(count)).astype(int)
    return pl.DataFrame(
        {
            "customer id": [f"C-{row:05}" for row in random.permutation(count)],
            "row": np.arange(count),
            "price": pl.Series(random.normal(20 + mood, 3).round(2)).scatter([7, 2900], None),
            "stamp": 1.7e9 + random.normal(3 * mood, 9).round(1),
            "fee": [f"${fee:,.2f}" for fee in random.gamma(2, 600 + 50 * mood)],
            "late": np.where(np.arange(count) < 2500, 0, random.integers(0, 4, count)),
            # Numbers for the first two thirds of the rows, and then letters too.
            "size": np.where(
                random.random(count) < (np.arange(count) > 2000) / 2, "XL", mood + towns % 2
            ),
            "colour": random.choice(["red", "Red ", "green", "blue", ""], count),
            "town": [f"town{town}" for town in towns],
            "day": (np.datetime64("2024-01-01") + random.integers(0, 700, count)).astype(str),
            "review": [" ".join(random.choice(words, 9, p=chances[each])) for each in mood],
            "same": "x",
            "weight": random.integers(0, 4, count),
            "mood": pl.Series(np.array(["bad", "fair", "good"])[mood]).scatter([5, 1600], None),
        }
    )
