"""What a report adds to a fit, and how long one row takes to predict."""

import sys
import timeit
from functools import cache, partial

import pandas as pd

import logitkit
from benchmarks.files import imdb_files, mixed_files
from benchmarks.folders import BUILD, data_file
from benchmarks.processes import LOGITKIT, best_process, run_process
from benchmarks.report import Row, Suite, megabytes, seconds

DESCRIPTION = """\
`report` rows are the time that writing the report adds to a fresh process that holds the model,
imports included, best of 3 with and without. `one-row` rows are `Model.predict_proba` on a
dictionary or a pandas frame, the median of 2,000 calls: 10 numeric and 6 categorical columns, or a
text of 200 characters."""

REPORT_TARGET, ROW_TARGET = 3.0, 0.0003
TABLES = {"mixed": partial(mixed_files, 100_000), "text": imdb_files}


def suite(options) -> Suite:
    rows = {
        "report-imdb": partial(measure_report, "text/imdb.csv.gz"),
        "report-banking77": partial(measure_report, "text/banking77_train.csv.gz"),
    }
    for table in TABLES:
        rows[f"one-row-{table}"] = partial(measure_row, table, dict)
        rows[f"one-row-{table}-pandas"] = partial(measure_row, table, lambda r: pd.DataFrame([r]))
    return Suite(DESCRIPTION, rows)


def measure_report(name: str) -> Row:
    BUILD.mkdir(parents=True, exist_ok=True)
    model, page = BUILD / "report.logit", BUILD / "report.html"
    run_process(LOGITKIT, "fit", data_file(name), "--target", "label", "--model", model)
    # Timing two whole fits instead would bury the difference in their noise.
    load = "import logitkit, sys; model = logitkit.load(sys.argv[1])"
    plain, reported = (
        best_process(sys.executable, "-c", code, model, page)
        for code in (load, f"{load}; model.report(sys.argv[2])")
    )
    size = megabytes(page.stat().st_size)
    return _row(reported.seconds - plain.seconds, REPORT_TARGET, {"Page": size})


def measure_row(table: str, form) -> Row:
    model, cells = _fitted(table)
    data = form(cells)
    model.predict_proba(data)
    times = sorted(timeit.repeat(lambda: model.predict_proba(data), number=1, repeat=2_000))
    return _row(times[len(times) // 2], ROW_TARGET, {})


@cache
def _fitted(table: str) -> tuple[logitkit.Model, dict]:
    train, test = TABLES[table]()
    [row] = pd.read_csv(test, nrows=50).dropna().drop(columns="label")[:1].to_dict("records")
    cells = {name: cell[:200] if isinstance(cell, str) else cell for name, cell in row.items()}
    return logitkit.fit(train, "label", C=1, validation=0), cells


def _row(taken: float, target: float, more: dict[str, str]) -> Row:
    cells = {"Time": seconds(taken), "Target": seconds(target), **more}
    return Row(cells, {"seconds": taken, "target": target})
