"""Measure one suite's rows, and print and save them."""

import argparse
import json
import sys
import time
from dataclasses import asdict
from fnmatch import fnmatch
from importlib import import_module

from benchmarks import report
from benchmarks.folders import BUILD, MissingDataError
from benchmarks.worker import ContestantError


def run_suite(name: str, options: argparse.Namespace) -> list[report.Row]:
    suite = import_module(f"benchmarks.suites.{name}").suite(options)
    rows, skipped = {}, {}
    for row_name, measure in suite.rows.items():
        if not any(fnmatch(row_name, pattern or "*") for pattern in options.only.split(",")):
            continue
        start = time.perf_counter()
        try:
            rows[row_name] = row = measure()
        except MissingDataError as reason:
            skipped[row_name] = str(reason)
            continue
        except ContestantError as error:
            rows[row_name] = row = report.Row({}, failure=str(error))
        outcome = row.failure or " | ".join(row.cells.values())
        print(f"[{time.perf_counter() - start:3.0f} s] {row_name}: {outcome}", file=sys.stderr)
    if rows or skipped:
        text = report.markdown(name, suite.description, rows, skipped)
        print(text, flush=True)
        results = {
            "environment": report.environment(),
            "rows": {row_name: asdict(row) for row_name, row in rows.items()},
            "skipped": skipped,
        }
        # A few rows do not replace the results of a whole suite.
        stem = f"{name}-part" if options.only else name
        BUILD.mkdir(parents=True, exist_ok=True)
        (BUILD / f"{stem}.md").write_text(text)
        (BUILD / f"{stem}.json").write_text(json.dumps(results, indent=1))
    return list(rows.values())
