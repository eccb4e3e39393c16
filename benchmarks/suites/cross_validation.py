"""`LogisticRegressionCV` against scikit-learn's, on the same grid and folds."""

import multiprocessing
import os
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn import linear_model
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

import logitkit
from benchmarks import generated
from benchmarks.report import Row, Suite, duel
from benchmarks.worker import Run, Worker
from benchmarks.workloads import WORKLOADS, Workload

DESCRIPTION = """\
Ten values of C, five folds, log loss and a refit, everyone at their default tolerance. scikit-learn
gets the solver that is fastest on one fold, and the better of one job and all, with its processes
already started; memory leaves those processes out. Best of 3 runs for logitkit, and one for each of
scikit-learn's settings. A loss is that of the chosen C over the folds, from tight fits by
scikit-learn."""

# A choice is equally good if its validation loss is within this share of the peer's.
EQUALLY_GOOD = 1e-3
# The likeliest winner comes first, since each is stopped once it has lost.
SOLVERS = {
    0.0: ("lbfgs", "newton-cg", "newton-cholesky", "liblinear", "saga"),
    1.0: ("liblinear", "saga"),
}
# Beyond this, newton-cholesky's matrix alone takes gigabytes.
MOST_CHOLESKY_COLUMNS = 5_000


@dataclass(frozen=True)
class Contest:
    workload: Workload
    l1_ratio: float
    # The grid's ends as powers of ten, with the best C well inside.
    powers: tuple[float, float]


TALL = Workload("dense-tall-100k", partial(generated.correlated, 100_000, 90))
CLASSES = Workload("dense-5-classes", partial(generated.correlated, 10_000, 50, classes=5))
CONTESTS = {
    "ridge-dense": Contest(TALL, 0.0, (-4, 4)),
    "ridge-5-classes": Contest(CLASSES, 0.0, (-4, 4)),
    "ridge-amazon-counts": Contest(WORKLOADS["amazon-counts"], 0.0, (-4, 4)),
    "ridge-imdb-words": Contest(WORKLOADS["imdb-words"], 0.0, (-2, 3)),
    "lasso-dense": Contest(
        Workload("dense-20k", partial(generated.correlated, 20_000, 90)), 1.0, (-3, 1)
    ),
    "lasso-leukemia": Contest(WORKLOADS["leukemia"], 1.0, (-1, 3)),
    "lasso-amazon-counts": Contest(WORKLOADS["amazon-counts"], 1.0, (-3, 2)),
    "lasso-imdb-words": Contest(WORKLOADS["imdb-words"], 1.0, (-1, 1.5)),
}


def suite(options) -> Suite:
    return Suite(DESCRIPTION, {name: partial(measure, each) for name, each in CONTESTS.items()})


def measure(contest: Contest) -> Row:
    X, y = contest.workload.load()
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    shared = {
        "Cs": np.logspace(*contest.powers, 10),
        "l1_ratios": (contest.l1_ratio,),
        "cv": folds,
        "scoring": "neg_log_loss",
        "use_legacy_attributes": False,
    }

    def choose() -> float:
        return logitkit.LogisticRegressionCV(**shared).fit(X, y).C_

    with Worker(choose, choose) as worker:
        ours = worker.best_of(3)
    theirs, setting = _fastest_peer(X, y, shared)
    with Worker(partial(_tight_loss, X, y, folds, contest.l1_ratio), lambda: None) as worker:
        losses = {C: worker.run(C).result for C in {ours.result, theirs.result}}
    is_good = losses[ours.result] <= losses[theirs.result] * (1 + EQUALLY_GOOD)
    cells = {
        "Shape": f"{X.shape[0]:,} x {X.shape[1]:,}",
        "Peer's setting": setting,
        "Our C and loss": f"{ours.result:.3g}, {losses[ours.result]:.5f}",
        "Peer's C and loss": f"{theirs.result:.3g}, {losses[theirs.result]:.5f}",
    }
    return duel(ours, theirs, "scikit-learn", None if is_good else "our choice is worse", **cells)


def _fastest_peer(X, y, shared: dict) -> tuple[Run, str]:
    def choose(solver: str, changes: dict) -> float:
        model = linear_model.LogisticRegressionCV(**shared | changes, solver=solver)
        return float(model.fit(X, y).C_)

    times: dict[str, float] = {}
    one_fold = {"cv": shared["cv"][:1], "refit": False}
    with Worker(choose, lambda: None) as worker:
        for solver in SOLVERS[shared["l1_ratios"][0]]:
            too_wide = solver == "newton-cholesky" and X.shape[1] > MOST_CHOLESKY_COLUMNS
            if too_wide or (solver == "liblinear" and y.max() > 1):
                continue
            if run := worker.run(solver, one_fold, limit=min(times.values(), default=None)):
                times[solver] = run.seconds
        solver = min(times, key=times.get)
        with Worker(choose, partial(_start_processes, solver), _stop_processes) as parallel:
            together = parallel.run(solver, {"n_jobs": -1})
        alone = worker.run(solver, {}, limit=together.seconds)
    return (alone, f"{solver}, one job") if alone else (together, f"{solver}, n_jobs=-1")


def _start_processes(solver: str) -> None:
    os.environ["PYTHONWARNINGS"] = "ignore"
    # joblib runs on one job in a daemon.
    multiprocessing.current_process().daemon = False
    model = linear_model.LogisticRegressionCV(solver=solver, n_jobs=-1)
    model.fit(*generated.correlated(500, 5))


def _stop_processes(result: float) -> float:
    get_reusable_executor(reuse=True).shutdown()
    return result


def _tight_loss(X, y, folds: list, l1_ratio: float, C: float) -> float:
    # LIBLINEAR penalises the intercept, but hardly once its column is large.
    lasso = {"solver": "liblinear", "intercept_scaling": 10, "tol": 1e-5}
    ridge = {"solver": "newton-cg" if X.shape[1] > 1_000 else "newton-cholesky", "tol": 1e-8}
    method = lasso if l1_ratio else ridge
    model = linear_model.LogisticRegression(C=C, l1_ratio=l1_ratio, max_iter=1_000, **method)
    losses = [
        log_loss(y[test], model.fit(X[train], y[train]).predict_proba(X[test]))
        for train, test in folds
    ]
    return float(np.mean(losses))
