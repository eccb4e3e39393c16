"""`infer` against statsmodels' Logit, and its Firth fit against firthmodels."""

from functools import partial

import numpy as np
import pandas as pd
from firthmodels import FirthLogisticRegression
from statsmodels.api import Logit, add_constant

import logitkit
from benchmarks import generated
from benchmarks.folders import data_file
from benchmarks.report import Row, Suite, duel
from benchmarks.worker import Run, Worker

DESCRIPTION = """\
From arrays. logitkit always does all of its work: the checks for separation
and collinearity, the tests, and the marginal effects with their standard errors. In `table` rows
both print a table; statsmodels' is `Logit(...).fit().summary()`, with no effects. In `firth` rows
firthmodels, with its numba back end, gives penalised profile intervals and tests for every term;
in `firth-wald` rows it only fits. Estimates and intervals must agree."""

WARM_UP_ROWS = 2_000


def suite(options) -> Suite:
    def correlated(rows: int, columns: int):
        return partial(generated.correlated, rows, columns)

    rows = {
        "table-1000x10": partial(table, correlated(1_000, 10), 20),
        "table-100000x20": partial(table, correlated(100_000, 20), 3),
        "table-1000000x50": partial(table, correlated(1_000_000, 50), 2),
        "table-1000000x50-clustered": partial(table, correlated(1_000_000, 50), 2, clusters=5_000),
        "firth-sex2-239x6": partial(firth, sex2, 20, "profile"),
        "firth-1000x10": partial(firth, correlated(1_000, 10), 20, "profile"),
        "firth-10000x20": partial(firth, correlated(10_000, 20), 3, "profile"),
        "firth-20000x50": partial(firth, correlated(20_000, 50), 1, "profile"),
        "firth-wald-1000x10": partial(firth, correlated(1_000, 10), 20, "wald"),
        "firth-wald-100000x50": partial(firth, correlated(100_000, 50), 3, "wald"),
    }
    return Suite(DESCRIPTION, rows)


def sex2():
    frame = pd.read_csv(data_file("reference/sex2.csv"))
    return frame.drop(columns="case").to_numpy(float), frame["case"].to_numpy()


def table(build, repeats: int, clusters: int | None = None) -> Row:
    def groups(y):
        return None if clusters is None else np.arange(len(y)) % clusters

    def peer(X, y):
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": groups(y)}} if clusters else {}
        fitted = Logit(y, add_constant(X)).fit(disp=False, **errors)
        str(fitted.summary())
        return np.column_stack([fitted.params, fitted.conf_int()])

    data = build()
    ours = _time(lambda X, y: _infer(X, y, cluster=groups(y)), *data, repeats)
    return _compare(ours, _time(peer, *data, repeats), "statsmodels", 1e-6)


def firth(build, repeats: int, intervals: str) -> Row:
    def peer(X, y):
        fitted = FirthLogisticRegression(backend="numba").fit(X, y)
        estimates = np.append(fitted.coef_, fitted.intercept_)[:, None]
        if intervals == "profile":
            estimates = np.column_stack([estimates, fitted.lrt().conf_int(method="pl")])
        return np.roll(estimates, 1, axis=0)

    data = build()
    ours = _time(partial(_infer, firth=True, intervals=intervals), *data, repeats)
    # firthmodels stops at steps of 1e-4. Its Wald errors are from another matrix than ours.
    return _compare(ours, _time(peer, *data, repeats), "firthmodels", 1e-3)


def _infer(X, y, **options):
    result = logitkit.infer(X, y, **options)
    if not options.get("firth"):
        str(result)
    return [
        [term[key] for key in ("estimate", "ci_low", "ci_high")] for term in result.summary["terms"]
    ]


def _time(function, X, y, repeats: int) -> Run:
    def warm_up():
        function(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])

    with Worker(lambda: function(X, y), warm_up, np.array) as worker:
        return worker.best_of(repeats)


def _compare(ours: Run, theirs: Run, peer: str, tolerance: float) -> Row:
    shared = ours.result[:, : theirs.result.shape[1]]
    agree = np.allclose(shared, theirs.result, rtol=tolerance, atol=tolerance)
    return duel(ours, theirs, "Peer", None if agree else f"the results differ from {peer}'s")
