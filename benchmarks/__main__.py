"""Time logitkit beside its peers. Tables go to standard output and, with JSON, to build/."""

import argparse
import json
import pkgutil
import sys
import time
from dataclasses import asdict
from fnmatch import fnmatch
from importlib import import_module

from benchmarks import report, suites
from benchmarks.folders import BUILD, MissingDataError
from benchmarks.worker import ContestantError


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)}")
    parser.add_argument("--only", default="", metavar="PATTERN", help="rows such as 'dense*,a9a'")
    parser.add_argument("--search", action="store_true", help="find the peers' settings afresh")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"there is no suite {', '.join(unknown)}; choose from {', '.join(names)}")
    print(report.environment(), end="\n\n")
    rows = [row for name in options.suites or names for row in run_suite(name, options)]
    if not rows:
        parser.error("nothing was measured: no row matches --only, or its data are missing")
    return int(any(row.failure for row in rows))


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


if __name__ == "__main__":
    sys.exit(main())
