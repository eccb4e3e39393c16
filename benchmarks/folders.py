"""Where the benchmark reads public data and keeps what it builds."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "benchmarks"


class MissingDataError(Exception):
    """A public data set is not on this machine, so the rows that need it are skipped."""


def data_file(name: str) -> Path:
    path = Path(os.environ.get("LOGITKIT_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.is_file():
        raise MissingDataError(f"{name} was not found; set LOGITKIT_DATA to the data folder")
    return path
