"""CSV files of any size, written a piece at a time from one seeded model. The target is `label`."""

from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.folders import BUILD

LEVELS = (2, 3, 6, 12, 50, 200)
WORDS = 300_000


def large_file(kind: str, megabytes: int, seed: int = 0) -> Path:
    """A `mixed` or `text` file of at least this size. Another seed gives other rows."""
    path = BUILD / "files" / f"large-{kind}-{megabytes}-{seed}.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("wb") as stream:
            for piece in count():
                rows = KINDS[kind](np.random.default_rng([seed, piece]))
                stream.write(rows.write_csv(include_header=piece == 0).encode())
                if stream.tell() >= megabytes * 10**6:
                    break
        path.with_suffix(".part").replace(path)
    return path


def mixed_rows(random: np.random.Generator, rows: int = 100_000) -> pl.DataFrame:
    """Ten correlated numbers in raw units and six categories of 2 to 200 levels, with gaps."""
    model = np.random.default_rng(0)
    mixing = np.arange(1, 11)[:, None] ** -0.6 * np.linalg.qr(model.standard_normal((10, 10)))[0]
    numbers = random.standard_normal((rows, 10)) @ (mixing / np.linalg.norm(mixing, axis=0))
    scores, columns = numbers @ model.standard_normal(10), {}
    for index, values in enumerate(numbers.T):
        columns[f"number{index}"] = np.round((values + index) * 3.0**index, 3 - index // 3)
    for index, levels in enumerate(LEVELS):
        codes = (2 * (1 + levels / 2) ** random.random(rows) - 2).astype(int)
        names = pl.Series([f"level{code}" for code in range(levels)])
        columns[f"category{index}"] = names.gather(codes)
        scores += model.standard_normal(levels)[codes]
    gaps = [
        pl.when(pl.Series(random.random(rows) >= 0.05)).then(name).alias(name)
        for name in ("number1", "number6", "category3")
    ]
    return pl.DataFrame(columns).with_columns(*gaps, label=_labels(scores / 2, random))


def text_rows(random: np.random.Generator, rows: int = 10_000) -> pl.DataFrame:
    """Documents of about 120 words that follow Zipf's law, a third of them by the row's topic."""
    spellings, orders, effects = _language()
    lengths = np.ceil(random.lognormal(np.log(95), 0.7, rows)).astype(np.int64)
    owners = np.repeat(np.arange(rows), lengths)
    ranks = (2 * ((WORDS + 2) / 2) ** random.random(len(owners)) - 2).astype(np.int64)
    topics = random.integers(1, len(orders), rows)[owners] * (random.random(len(owners)) < 1 / 3)
    words = orders[topics, ranks]
    scores = np.bincount(owners, effects[words]) / np.sqrt(lengths)
    frame = pl.DataFrame({"owner": owners, "review": spellings.gather(words)})
    texts = frame.group_by("owner", maintain_order=True).agg(pl.col("review").str.join(" "))
    return texts.select("review", label=_labels(2.5 * scores, random))


KINDS: dict[str, Callable[[np.random.Generator], pl.DataFrame]] = {
    "mixed": mixed_rows,
    "text": text_rows,
}


@cache
def _language(topics: int = 20):
    """Words that are longer the rarer they are, each topic's ranking of them, and their effects."""
    model, ranks = np.random.default_rng(0), np.arange(WORDS)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    spellings = []
    for rank in ranks.tolist():
        word = ""
        while rank >= 0:
            rank, digit = divmod(rank, len(syllables))
            word, rank = word + syllables[digit], rank - 1
        spellings.append(word + "n")
    promoted = np.log1p(ranks) + 2.5 * model.standard_normal((topics, WORDS))
    # The commonest words, like "the" and "of", say nothing of the label.
    effects = model.standard_normal(WORDS) * (ranks >= 30)
    return pl.Series(spellings), np.vstack([ranks, np.argsort(promoted, axis=1)]), effects


def _labels(scores, random: np.random.Generator) -> pl.Series:
    """Draws from the logistic model; 2% are then replaced at random."""
    labels = scores + random.logistic(size=len(scores)) > 0
    labels ^= random.random(len(scores)) < 0.01
    return pl.Series(["no", "yes"]).gather(labels.astype(int))
