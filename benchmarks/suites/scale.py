"""Fits beyond memory and on Dask: their memory, their cost, and the peers that users turn to."""

import json
import os
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import generated
from benchmarks.folders import BUILD, MissingDataError
from benchmarks.judge import TARGET_GAP, objective, relative_gap
from benchmarks.large_files import large_file
from benchmarks.processes import LOGITKIT, SCRIPTS, best_process, run_process
from benchmarks.report import Row, Suite, megabytes, ratio, seconds
from benchmarks.worker import ContestantError

DESCRIPTION = """\
Generated data: `mixed` is ten numeric and six categorical columns, `text` is documents of about 120
words. `limit` rows are default fits with `--memory 1GB`; a pass reads the blocks, and moves the
coefficients and sums that each partition of a cluster would. `streaming` rows compare the whole
command on disk with the same in memory. `vowpal` rows compare it, at the penalty that it chose and
with no validation, with Vowpal Wabbit's training alone, from a file already in its format, at the
best of the settings tried and the fewest passes that come within 0.1% of our held-out log loss.
`cluster` rows fit 1,000,000 x 50 rows that two workers already hold, to within 1e-6 of the optimal
objective, each peer at the fewest iterations, in steps of a quarter, that get there. `>` marks
a peer that did not."""

PEERS = ("vowpalwabbit", "dask-ml", "pyspark", "dask[distributed]", "pyarrow")
LIMIT = 10**9
SAME_LOSS = 1.001
VOWPAL_SETTINGS = {
    "mixed": [["-l", rate] for rate in ("0.1", "0.5", "2")],
    "text": [
        ["-b", "24", "-l", rate, *pairs]
        for rate in ("0.05", "0.2")
        for pairs in ([], ["--ngram", "2"])
    ],
}
VOWPAL_PASSES = (2, 4, 8)
ITERATIONS = (10, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100)


def suite(options) -> Suite:
    rows = {
        "limit-mixed-5GB": partial(measure_limit, "mixed", 5000),
        "limit-text-2GB": partial(measure_limit, "text", 2000),
        "streaming-mixed": partial(measure_streaming, "mixed", 500, "1GB"),
        # A limit this low sends the rows to disk and leaves no word out.
        "streaming-text": partial(measure_streaming, "text", 30, "300MB"),
        "vowpal-mixed": partial(measure_vowpal, "mixed", 500),
        "vowpal-text": partial(measure_vowpal, "text", 200),
        "cluster-dask-ml": partial(measure_cluster, "dask-ml", "scale_dask.py", "dask-ml"),
        "cluster-spark": partial(measure_cluster, "Spark MLlib", "scale_spark.py"),
    }
    return Suite(DESCRIPTION, rows)


def measure_limit(kind: str, size: int) -> Row:
    path, model = large_file(kind, size), BUILD / "files" / "large.logit"
    script = (sys.executable, SCRIPTS / "scale_passes.py")
    run_process(*script, large_file(kind, 5, seed=2), "1MB", model)  # Compiles the kernels.
    run = run_process(*script, path, f"{LIMIT}B", model)
    scoring = run_process(LOGITKIT, "evaluate", model, path, "--json")
    found = json.loads(run.result)
    cells = {
        "logitkit": seconds(run.seconds),
        "Our memory": megabytes(run.memory),
        "Notes": (
            f"{found['rows']:,} rows, {found['terms']:,} terms; {found['passes']} passes of "
            f"{seconds(found['pass_seconds'] / found['passes'])}, each reading "
            f"{megabytes(found['block_bytes'])} and moving {found['message_bytes'] / 1e3:,.0f} kB; "
            f"`evaluate` {seconds(scoring.seconds)} in {megabytes(scoring.memory)}"
        ),
    }
    failure = None if found["converged"] else "the fit did not converge"
    if max(run.memory, scoring.memory) > LIMIT:
        failure = "the memory limit was passed"
    return Row(cells, found | {"seconds": run.seconds, "memory": run.memory}, failure=failure)


def measure_streaming(kind: str, size: int, memory: str) -> Row:
    command = (LOGITKIT, "fit", large_file(kind, size), "--target", "label", "--json", "--memory")
    disk, whole = (best_process(*command, limit, budget=20) for limit in (memory, "100GB"))
    ours, theirs = json.loads(disk.result), json.loads(whole.result)
    cells = {
        "logitkit": seconds(disk.seconds),
        "Other": f"{seconds(whole.seconds)} in memory",
        "Our memory": megabytes(disk.memory),
        "Notes": (
            f"{ratio(disk.seconds / whole.seconds)} the time; {megabytes(whole.memory)} in memory; "
            f"{ours['terms']:,} and {theirs['terms']:,} terms"
        ),
    }
    failure = None
    if not any("scratch" in note for note in ours["notes"]):
        failure = "the fit did not go to disk"
    elif (ours["C"], ours["terms"]) == (theirs["C"], theirs["terms"]):
        gap = abs(relative_gap(ours["objective"], theirs["objective"]))
        cells["Notes"] += f"; objectives {gap:.0e} apart"
        failure = "the objectives differ" if gap > TARGET_GAP else None
    return Row(cells, {"disk": disk.seconds, "memory": whole.seconds}, failure=failure)


def measure_vowpal(kind: str, size: int) -> Row:
    train, test = large_file(kind, size), large_file(kind, 50, seed=1)
    model = BUILD / "files" / "large.logit"
    command = (LOGITKIT, "fit", train, "--target", "label", "--memory", "1GB", "--model", model)
    tuned = run_process(*command, "--json")
    run = best_process(*command, "--C", str(json.loads(tuned.result)["C"]), "--validation", "0")
    scored = run_process(LOGITKIT, "evaluate", model, test, "--json")
    loss = json.loads(scored.result)["scores"]["log_loss"]

    def vowpal(passes: int, settings: list[str]) -> tuple[float, float, int, list[str]]:
        files = (_as_vowpal(train), _as_vowpal(test))
        script = (_peer_python(), SCRIPTS / "scale_vowpal.py")
        taken, reached = json.loads(run_process(*script, *files, str(passes), *settings).result)
        return reached, taken, passes, settings

    best = min(vowpal(1, settings) for settings in VOWPAL_SETTINGS[kind])
    for passes in VOWPAL_PASSES:
        if best[0] <= SAME_LOSS * loss or (more := vowpal(passes, best[3]))[0] >= best[0]:
            break
        best = more
    reached, taken, passes, settings = best
    options = " ".join(["--passes", str(passes), *settings])
    bound = "" if reached <= SAME_LOSS * loss else "> "
    cells = {
        "logitkit": seconds(run.seconds),
        "Other": f"{bound}{seconds(taken)} Vowpal Wabbit",
        "Ratio": bound + ratio(taken / run.seconds),
        "Our memory": megabytes(run.memory),
        "Notes": (
            f"log loss {loss:.5f} against {reached:.5f} (`{options}`); "
            f"choosing the penalty too takes us {seconds(tuned.seconds)}"
        ),
    }
    return Row(cells, {"logitkit": run.seconds, "tuned": tuned.seconds, "peer": taken})


def measure_cluster(peer: str, script: str, *arguments: str) -> Row:
    X, y, folder = _cluster_rows()
    optimum, ours, our_gap = _our_cluster_fit()
    notes = BUILD / "files" / f"scale-{script}.json"
    # A later run starts from the iterations that this one found to be needed.
    efforts = [each for each in ITERATIONS if each >= _read(notes)]
    command = [_peer_python(), SCRIPTS / script, *arguments, folder, "1", *map(str, efforts)]
    gap = np.inf
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stdin=subprocess.PIPE, text=True
    ) as child:
        for effort, line in zip(efforts, child.stdout, strict=False):
            taken, slopes, intercept = json.loads(line)
            gap = relative_gap(objective(X, y, 1.0, slopes, intercept), optimum)
            notes.write_text(str(effort))
            if gap <= TARGET_GAP or effort == efforts[-1]:
                child.stdin.close()
                child.wait()
                break
            print(file=child.stdin, flush=True)
    if gap == np.inf:
        raise ContestantError(f"{peer} gave no answer")
    bound = "" if gap <= TARGET_GAP else "> "
    cells = {
        "logitkit": seconds(ours),
        "Other": f"{bound}{seconds(taken)} {peer}",
        "Ratio": bound + ratio(taken / ours),
        "Notes": f"gaps {our_gap:.0e} and {gap:.0e} ({effort} iterations)",
    }
    failure = "our fit fell short of the optimum" if our_gap > TARGET_GAP else None
    return Row(cells, {"logitkit": ours, "peer": taken}, failure=failure)


def _read(notes: Path) -> int:
    return int(notes.read_text()) if notes.exists() else 0


@cache
def _our_cluster_fit() -> tuple[float, float, float]:
    """The optimum by scikit-learn, and our best time and gap."""
    from sklearn.linear_model import LogisticRegression

    X, y, folder = _cluster_rows()
    judge = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    optimum = objective(X, y, 1.0, judge.coef_, judge.intercept_)
    command = [sys.executable, SCRIPTS / "scale_dask.py", "logitkit", folder, "1", "0", "0", "0"]
    lines = subprocess.run(command, input="\n" * 3, stdout=subprocess.PIPE, text=True, check=True)
    taken, slopes, intercept = min(map(json.loads, lines.stdout.splitlines()))
    return optimum, taken, relative_gap(objective(X, y, 1.0, slopes, intercept), optimum)


@cache
def _cluster_rows():
    X, y = generated.correlated(1_000_000, 50)
    folder = BUILD / "files" / "cluster"
    if not (folder / "rows.parquet").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, values in (("X", X), ("y", y)):
            for number, part in enumerate(np.array_split(values, 4)):
                np.save(folder / f"{name}-{number}.npy", part)
        pl.DataFrame(X).with_columns(label=y.astype(float)).write_parquet(folder / "rows.parquet")
    return X, y, folder


def _as_vowpal(path: Path) -> Path:
    """The same rows in Vowpal Wabbit's format, with short names and standardised numbers."""
    target = path.with_suffix(".vw")
    if not target.exists():
        rows, cells = pl.scan_csv(path), []
        # One file gives the means and deviations for training and testing alike.
        reference = pl.read_csv(large_file(path.name.split("-")[1], 5, seed=2))
        for name in reference.columns[:-1]:
            column, short = pl.col(name), name[0] + name[-1]
            if name == "review":
                cells.append(column)
            elif reference[name].dtype == pl.String:
                cells.append(short + "=" + column.fill_null(""))
            else:
                scaled = (column - reference[name].mean()) / reference[name].std()
                cells.append(
                    (f"{short}:" + scaled.round(4).cast(pl.String)).fill_null(f"{short}=gap")
                )
        label = pl.col("label").replace_strict({"yes": "1 |", "no": "-1 |"})
        lines = rows.select(pl.concat_str(label, *cells, separator=" "))
        lines.sink_csv(target.with_suffix(".part"), include_header=False, quote_style="never")
        target.with_suffix(".part").replace(target)
    return target


@cache
def _peer_python() -> Path:
    """The peers are large, and no other suite needs them, so they have their own environment."""
    folder = Path(os.environ.get("LOGITKIT_PEERS", BUILD.parent / "peers"))
    python = folder / "bin" / "python"
    if not python.exists():
        raise MissingDataError(
            f"the peers are not installed; run `python -m venv {os.path.relpath(folder)}` and with "
            f"it `pip install {' '.join(map(repr, PEERS))}`. Spark needs Java"
        )
    return python
