"""100-point lasso paths against glmnet and adelie."""

import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

import logitkit
from benchmarks import generated
from benchmarks.folders import BUILD, MissingDataError
from benchmarks.judge import TARGET_GAP, objective
from benchmarks.processes import SCRIPTS
from benchmarks.report import Row, Suite, megabytes, ratio, seconds
from benchmarks.suites.lasso import DENSE_WIDE
from benchmarks.worker import Worker
from benchmarks.workloads import WORKLOADS, Workload

DESCRIPTION = """\
100-point lasso paths, everyone at their default tolerance and on logitkit's grid, which follows
glmnet's rule. The peers are handed column-major input, and adelie gets the better of one thread and
all. Best of 4 runs. A gap is the worst point's relative distance above the best objective found."""

PATHS = [
    DENSE_WIDE,
    Workload("dense-tall-100k", partial(generated.correlated, 100_000, 90)),
    Workload("sparse-tfidf-30k", partial(generated.tfidf, 30_000, 30_000)),
    Workload("dense-5-classes", partial(generated.correlated, 10_000, 50, classes=5)),
    *(
        WORKLOADS[name]
        for name in ("sparse-6-classes", "leukemia", "spambase", "a9a", "imdb-words")
    ),
]
REPEATS, MOST_SECONDS = 4, 120


def suite(options) -> Suite:
    return Suite(DESCRIPTION, {each.name: partial(measure, each) for each in PATHS})


def measure(workload: Workload) -> Row:
    X, y = workload.load()
    fit = partial(logitkit.regularization_path, X, y, l1_ratio=1.0)
    with Worker(fit, fit) as worker:
        ours = worker.best_of(REPEATS)
    path = ours.result
    times, values = {}, {"logitkit": _objectives(X, y, path.Cs, path.coefs, path.intercepts)}
    # For many classes, adelie has only the group lasso.
    peers = {
        name: command for name, command in _peers().items() if y.max() == 1 or name != "adelie"
    }
    with TemporaryDirectory() as name:
        _write_inputs(Path(name), X, y, 1 / (path.Cs * len(y)))
        for peer, command in peers.items():
            if finished := _run(command, Path(name), path.intercepts.shape[1], X.shape[1]):
                times[peer], answer = finished
                values[peer] = _objectives(X, y, path.Cs, answer[..., :-1], answer[..., -1])
    best = np.nanmin(list(values.values()), axis=0)
    gaps = {name: float(np.nanmax(own / best - 1)) for name, own in values.items()}
    speedup = min(times.values(), default=MOST_SECONDS) / ours.seconds
    cells = {"Shape": f"{X.shape[0]:,} x {X.shape[1]:,}", "logitkit": seconds(ours.seconds)}
    for peer in peers:
        cells[peer] = seconds(times[peer]) if peer in times else f"> {MOST_SECONDS} s"
        if peer in times and np.isnan(values[peer]).any():
            cells[peer] += f" for {np.isfinite(values[peer]).sum()} points"
    cells |= {"Ratio": ratio(speedup), "Our gap": f"{gaps['logitkit']:.1e}"}
    cells |= {f"{peer}'s gap": f"{gaps[peer]:.1e}" for peer in times}
    cells["Our memory"] = megabytes(ours.memory)
    failure = None if gaps["logitkit"] <= TARGET_GAP else "a peer found a lower objective"
    return Row(
        cells, {"seconds": times | {"logitkit": ours.seconds}, "gaps": gaps}, speedup, failure
    )


@cache
def _peers() -> dict[str, list]:
    if shutil.which("Rscript") is None:
        raise MissingDataError("R's glmnet is not installed; Debian has it as r-cran-glmnet")
    # adelie needs an older NumPy than logitkit does.
    python = BUILD / "adelie" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "adelie"], check=True)
    return {
        "glmnet": ["Rscript", SCRIPTS / "glmnet_path.R"],
        "adelie": [python, SCRIPTS / "adelie_path.py"],
    }


def _write_inputs(folder: Path, X, y, lambdas) -> None:
    arrays = {"shape": np.int32(X.shape), "y": np.int32(y), "lambdas": lambdas}
    if sparse.issparse(X):
        X = X.tocsc()
        arrays |= {"values": X.data, "rows": np.int32(X.indices), "starts": np.int32(X.indptr)}
    else:
        arrays["values"] = X.ravel(order="F")
    for name, array in arrays.items():
        array.tofile(folder / name)


def _run(command: list, folder: Path, width: int, columns: int):
    try:
        subprocess.run([*command, folder, str(REPEATS)], check=True, timeout=MOST_SECONDS + 10)
    except subprocess.TimeoutExpired:
        return None
    answer = np.fromfile(folder / "answer").reshape(-1, width, columns + 1)
    return float(np.fromfile(folder / "seconds")[0]), answer


def _objectives(X, y, Cs, coefficients, intercepts):
    """NaN at the points that a peer did not return."""
    values = np.full(len(Cs), np.nan)
    for at, answer in enumerate(zip(coefficients, intercepts, strict=True)):
        values[at] = objective(X, y, Cs[at], *answer, l1_ratio=1.0)
    return values
