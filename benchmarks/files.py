"""The CSV files that whole commands are timed on. The target column is always `label`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import generated
from benchmarks.folders import BUILD, data_file


def imdb_files() -> tuple[Path, Path]:
    return _split("imdb", partial(pd.read_csv, data_file("text/imdb.csv.gz")))


def mixed_files(training_rows: int) -> tuple[Path, Path]:
    return _split(f"mixed-{training_rows}", partial(_mixed_table, training_rows * 5 // 4))


def _split(name: str, build: Callable[[], pd.DataFrame]) -> tuple[Path, Path]:
    """A training file, and a test file with rows 0, 5, 10, ..."""
    folder = BUILD / "files"
    train, test = folder / f"{name}-train.csv", folder / f"{name}-test.csv"
    if not (train.exists() and test.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        frame = build()
        held_out = frame.index % 5 == 0
        for path, rows in [(train, ~held_out), (test, held_out)]:
            frame[rows].to_csv(path.with_suffix(".part"), index=False)
            path.with_suffix(".part").replace(path)
    return train, test


def _mixed_table(rows: int) -> pd.DataFrame:
    """Ten correlated numbers in raw units and six categories of 2 to 200 levels, with gaps."""
    random = np.random.default_rng(0)
    numbers, _ = generated.correlated(rows, 10)
    columns, effects = {}, [numbers]
    for index, values in enumerate(numbers.T):
        columns[f"number{index}"] = np.round((values + index) * 3.0**index, 3 - index // 3)
    for index, levels in enumerate([2, 3, 6, 12, 50, 200]):
        codes = (2 * (1 + levels / 2) ** random.random(rows) - 2).astype(int)
        columns[f"category{index}"] = np.array([f"level{code}" for code in range(levels)])[codes]
        effects.append(random.standard_normal(levels)[codes])
    frame = pd.DataFrame(columns)
    for name in ["number1", "number6", "category3"]:
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    labels = generated.noisy_labels(np.column_stack(effects), 2, random)
    return frame.assign(label=np.where(labels, "yes", "no"))
