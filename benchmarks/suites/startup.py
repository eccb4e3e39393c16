"""What a user waits for when the job itself is small."""

from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.files import imdb_files, mixed_files
from benchmarks.folders import BUILD
from benchmarks.processes import LOGITKIT, best_process, run_process
from benchmarks.report import Row, Suite, megabytes, seconds
from benchmarks.worker import Run

DESCRIPTION = """\
Whole processes. A `first-fit` starts with no compiled code, as after installing, and runs once; the
others are the best of 5. The small file has 1,000 rows of numbers and categories."""


def suite(options) -> Suite:
    small = partial(mixed_files, 1_000)
    rows = {
        "help": lambda: _row(best_process(LOGITKIT, "--help", repeats=5)),
        "small-file": partial(later_fit, small),
        "first-fit-small-file": partial(first_fit, small),
        "first-fit-imdb": partial(first_fit, imdb_files),
    }
    return Suite(DESCRIPTION, rows)


def first_fit(files) -> Row:
    with TemporaryDirectory() as empty:
        return _row(run_process(*_fit_command(files), NUMBA_CACHE_DIR=empty))


def later_fit(files) -> Row:
    run_process(*_fit_command(files))
    return _row(best_process(*_fit_command(files), repeats=5))


def _fit_command(files) -> tuple:
    train, _ = files()
    return LOGITKIT, "fit", train, "--target", "label", "--model", BUILD / "startup.logit"


def _row(run: Run) -> Row:
    cells = {"Time": seconds(run.seconds), "Peak memory": megabytes(run.memory)}
    return Row(cells, {"seconds": run.seconds, "memory": run.memory})
