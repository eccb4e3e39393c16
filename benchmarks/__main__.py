"""Time logitkit beside its peers. Tables go to standard output and, with JSON, to build/."""

import argparse
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks import report, suites
from benchmarks.running import run_suite


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)}")
    parser.add_argument("--only", default="", metavar="PATTERN", help="rows such as 'dense*,a9a'")
    parser.add_argument("--search", action="store_true", help="find the peers' settings afresh")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"there is no suite {', '.join(unknown)}; choose from {', '.join(names)}")
    print(report.environment(), end="\n\n", flush=True)
    rows = []
    for name in options.suites or names:
        # Contestants are forked, and would hang on a thread pool that an earlier suite had used.
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            rows += fresh.submit(run_suite, name, options).result()
    if not rows:
        parser.error("nothing was measured: no row matches --only, or its data are missing")
    return int(any(row.failure for row in rows))


if __name__ == "__main__":
    sys.exit(main())
