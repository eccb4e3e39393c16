"""Whole commands against the pandas and scikit-learn scripts that they replace."""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.files import imdb_files, mixed_files
from benchmarks.processes import LOGITKIT, SCRIPTS, best_process, run_process
from benchmarks.report import Row, Suite, duel
from benchmarks.worker import Run

DESCRIPTION = """\
Whole processes at default settings, against the scripts in `benchmarks/scripts`. Best of 3 runs, or
of fewer once 10 s are spent. `mixed` is ten numeric and six categorical columns with missing cells.
Log loss is on held-out rows; `predict` is timed on the training file. Memory is the peak of the
largest process, so it leaves out the script's cross-validation workers."""

FIT_SCRIPT = (sys.executable, SCRIPTS / "scikit_learn_fit.py")
PREDICT_SCRIPT = (sys.executable, SCRIPTS / "scikit_learn_predict.py")
FILES = {
    "imdb": imdb_files,
    "mixed-100k": partial(mixed_files, 100_000),
    "mixed-million": partial(mixed_files, 1_000_000),
}


def suite(options) -> Suite:
    rows = {
        f"{command}-{name}": partial(measure, files)
        for name, files in FILES.items()
        for command, measure in {"fit": measure_fit, "predict": measure_predict}.items()
    }
    return Suite(DESCRIPTION, rows)


def measure_fit(files) -> Row:
    train, test = files()
    runs = _fit_both(train)
    output = test.with_suffix(".predictions")
    losses = {}
    for heading, command in zip(
        ["Our log loss", "Peer's log loss"], _predict_commands(train, test, output), strict=True
    ):
        run_process(*command)
        losses[heading] = f"{log_loss(pd.read_csv(output), pd.read_csv(test)['label']):.4f}"
    return duel(*runs, "Script", None, **losses)


def measure_predict(files) -> Row:
    train, _ = files()
    _fit_both(train)
    commands = _predict_commands(train, train, train.with_suffix(".predictions"))
    return duel(*(best_process(*command) for command in commands), "Script", None)


def log_loss(predictions: pd.DataFrame, labels: pd.Series) -> float:
    columns = [predictions.columns.get_loc(f"p_{label}") - 1 for label in labels]
    probabilities = predictions.iloc[:, 1:].to_numpy()
    return -np.log(probabilities[np.arange(len(labels)), columns]).mean()


@cache
def _fit_both(train: Path) -> tuple[Run, Run]:
    ours = (LOGITKIT, "fit", train, "--target", "label", "--model", train.with_suffix(".logit"))
    run_process(*ours)  # Compilation is timed by the startup suite.
    return best_process(*ours), best_process(*FIT_SCRIPT, train, train.with_suffix(".joblib"))


def _predict_commands(train: Path, data: Path, output: Path) -> list[tuple]:
    return [
        (LOGITKIT, "predict", train.with_suffix(".logit"), data, "--output", output),
        (*PREDICT_SCRIPT, train.with_suffix(".joblib"), data, output),
    ]
