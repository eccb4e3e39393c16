"""A suite's results as Markdown, and the machine they were measured on."""

import os
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean

from joblib import cpu_count

from benchmarks.worker import Run

PACKAGES = (
    *("logitkit", "numba", "numpy", "scipy", "polars", "pandas"),
    *("scikit-learn", "liblinear-multicore", "glum", "cyanure", "skglm"),
    *("statsmodels", "firthmodels", "dask"),
)


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]  # By column heading.
    details: dict = field(default_factory=dict)  # Unrounded figures, for the JSON file.
    speedup: float | None = None
    failure: str | None = None  # A wrong answer; being slow is only reported.


@dataclass(frozen=True)
class Suite:
    description: str
    rows: dict[str, Callable[[], Row]]


def markdown(title: str, description: str, rows: dict[str, Row], skipped: dict[str, str]) -> str:
    headings = list(dict.fromkeys(heading for row in rows.values() for heading in row.cells))
    table = [["Workload", *headings], ["---"] + ["---:"] * len(headings)]
    table += [[name, *(row.cells.get(h, "") for h in headings)] for name, row in rows.items()]
    parts = [f"## {title}", description]
    if rows:
        parts.append("\n".join(f"| {' | '.join(line)} |" for line in table))
    speedups = [row.speedup for row in rows.values() if row.speedup and not row.failure]
    if len(speedups) > 1:
        parts.append(
            f"Geometric mean of {len(speedups)} ratios: {ratio(geometric_mean(speedups))}."
        )
    parts += [f"**FAILED** {name}: {row.failure}" for name, row in rows.items() if row.failure]
    parts += [f"Skipped {name}: {reason}." for name, reason in skipped.items()]
    return "\n\n".join(parts) + "\n"


def seconds(value: float) -> str:
    scaled, unit = (value, "s") if value >= 0.9995 else (1e3 * value, "ms")
    return f"{scaled:#.3g}".rstrip(".") + f" {unit}"


def megabytes(value: int | None) -> str:
    return "" if value is None else f"{value / 1e6:,.{1 if value < 1e7 else 0}f} MB"


def ratio(value: float) -> str:
    return f"{value:.{2 if value < 2 else 1}f}x"


def environment() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = cpu_info.exists() and re.search(r"model name\s*: (.*)", cpu_info.read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    installed = {package.name: package.version for package in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return (
        f"{model[1] if model else platform.machine()}, {cpu_count()} cores, {memory / 1e9:.0f} GB, "
        f"{platform.system()}. Python {platform.python_version()}, {versions}."
    )


def duel(ours: Run, theirs: Run, peer: str, failure: str | None, **more_cells: str) -> Row:
    """The row for a job that logitkit and one peer have both done."""
    speedup = theirs.seconds / ours.seconds
    cells = {
        "logitkit": seconds(ours.seconds),
        peer: seconds(theirs.seconds),
        "Ratio": ratio(speedup),
        "Our memory": megabytes(ours.memory),
        "Peer's memory": megabytes(theirs.memory),
    }
    runs = {"logitkit": ours, peer: theirs}
    details = {name: {"seconds": run.seconds, "memory": run.memory} for name, run in runs.items()}
    return Row(cells | more_cells, details, speedup, failure)
