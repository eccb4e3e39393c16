"""Time one Dask fit on two worker processes, from rows that they already hold.

Usage: scale_dask.py logitkit|dask-ml FOLDER C [ITERATIONS ...].
Prints a JSON line for each fit, and goes on to the next if it is sent a line.
"""

import json
import logging
import sys
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait


def fit_logitkit(X, y, C, _):
    from logitkit import LogisticRegression

    model = LogisticRegression(C=C).fit(X, y)
    return model.coef_[0], model.intercept_[0]


def fit_dask_ml(X, y, C, iterations):
    from dask_ml.linear_model import LogisticRegression

    # L-BFGS is its quickest solver with a penalty. Normalising would change the problem.
    options = {"solver": "lbfgs", "solver_kwargs": {"normalize": False}}
    model = LogisticRegression(C=C, tol=0, max_iter=iterations, **options).fit(X, y)
    return model.coef_, model.intercept_


def load(folder: Path, name: str):
    parts = []
    for path in sorted(folder.glob(f"{name}-*.npy")):
        mapped = np.load(path, mmap_mode="r")
        parts.append(da.from_delayed(dask.delayed(np.load)(path), mapped.shape, mapped.dtype))
    return da.concatenate(parts).persist()


if __name__ == "__main__":
    who, folder, C, *efforts = sys.argv[1:]
    fit = {"logitkit": fit_logitkit, "dask-ml": fit_dask_ml}[who]
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback, **quiet) as cluster,
        Client(cluster),
    ):
        X, y = load(Path(folder), "X"), load(Path(folder), "y")
        wait([X, y])
        fit(X, y, float(C), 2)  # Imports, on the workers too.
        for effort in map(int, efforts):
            start = time.perf_counter()
            slopes, intercept = fit(X, y, float(C), effort)
            seconds = time.perf_counter() - start
            print(json.dumps([seconds, slopes.tolist(), float(intercept)]), flush=True)
            if not sys.stdin.readline():
                break
