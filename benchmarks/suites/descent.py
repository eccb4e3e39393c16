"""Gradient ascent against a SciPy loop, and SGD against scikit-learn's."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import SGDClassifier

import logitkit
from benchmarks import generated, public
from benchmarks.report import Row, Suite, duel
from benchmarks.worker import Run, Worker
from logitkit import textbook

DESCRIPTION = """\
`study` rows are the penalty study's six runs of 501 steps, with the reported log likelihoods. The
peer is a vectorised SciPy loop on CSR. logitkit gets the dense array of `get_numpy_data`
unless the row says `csr`, and makes one call of `compare_penalties`, as the study does, or six of
`logistic_regression_with_L2`. `sgd` rows compare `solver="sgd"` with `SGDClassifier` on the same
objective (C=1), each with its default step and batch size: `epoch` is one `partial_fit` on all
rows, and `fit` is five epochs, in which logitkit also evaluates the objective after each.
`spread` has the same non-zeros over 25 times as many columns. Best of 3 runs; the gap is the
objective's relative height above its minimum."""

PENALTIES = (0, 4, 10, 1e2, 1e3, 1e5)
STEP, ITERATIONS = 5e-6, 501
REPORTED = {*range(16), *range(20, 100, 10), *range(100, ITERATIONS, 100)}
EPOCHS = 5


def suite(options) -> Suite:
    rows = {
        "study": partial(study, _together, dense=True),
        "study-one-by-one": partial(study, _one_by_one, dense=True),
        "study-one-by-one-csr": partial(study, _one_by_one, dense=False),
    }
    workloads = {
        "dense-400000x90": partial(generated.correlated, 400_000, 90),
        "dense-50000x1000": partial(generated.correlated, 50_000, 1_000),
        "tfidf-100000x80000": partial(generated.tfidf, 100_000, 80_000),
        "tfidf-spread": spread_tfidf,
    }
    for name, build in workloads.items():
        for job in ("epoch", "fit"):
            rows[f"sgd-{job}-{name}"] = partial(stochastic, build, job)
    return Suite(DESCRIPTION, rows)


def study(ascend, dense: bool) -> Row:
    counts, labels = public.amazon_counts()
    features = sparse.hstack([np.ones((len(labels), 1)), counts], format="csr")
    labels = labels.to_numpy()
    ours = _time_study(ascend, features.toarray() if dense else features, labels)
    theirs = _time_study(lambda *rows: [_scipy(*rows, l2) for l2 in PENALTIES], features, labels)
    agree = np.allclose(ours.result, theirs.result, rtol=0, atol=1e-6)
    return duel(ours, theirs, "Peer", None if agree else "the results differ")


def _time_study(ascend, features, labels) -> Run:
    warm_up = partial(ascend, features[:500], labels[:500])
    with Worker(partial(ascend, features, labels), warm_up) as worker:
        return worker.best_of(3)


def _together(features, labels):
    start = np.zeros(features.shape[1])
    runs = textbook.compare_penalties(features, labels, start, STEP, PENALTIES, ITERATIONS)
    return [[*run.coefficients, *run.log_likelihoods.values()] for run in runs]


def _one_by_one(features, labels):
    start, results = np.zeros(features.shape[1]), []
    for l2 in PENALTIES:
        reports = {}
        coefficients = textbook.logistic_regression_with_L2(
            features, labels, start, STEP, l2, ITERATIONS, reports.__setitem__
        )
        results.append([*coefficients, *reports.values()])
    return results


def _scipy(features, labels, l2):
    w, reports = np.zeros(features.shape[1]), []
    positive, transposed = (labels == 1).astype(float), features.T.tocsr()
    scores = features @ w
    for iteration in range(ITERATIONS):
        gradient = transposed @ (positive - expit(scores))
        gradient[1:] -= 2 * l2 * w[1:]
        w += STEP * gradient
        scores = features @ w
        if iteration in REPORTED:
            reports.append(-np.logaddexp(0, -labels * scores).sum() - l2 * w[1:] @ w[1:])
    return [*w, *reports]


def spread_tfidf():
    X, y = generated.tfidf(100_000, 80_000)
    return sparse.csr_matrix((X.data, 25 * X.indices, X.indptr), (len(y), 25 * X.shape[1])), y


def stochastic(build, job: str) -> Row:
    X, y = build()
    ours = partial(logitkit.LogisticRegression, solver="sgd", max_iter=EPOCHS, random_state=0)
    theirs = partial(
        SGDClassifier, "log_loss", alpha=1 / len(y), max_iter=EPOCHS, tol=None, random_state=0
    )
    runs = [_time_sgd(make, job, X, y) for make in (ours, theirs)]
    with Worker(lambda: logitkit.LogisticRegression().fit(X, y).history_[-1], list) as worker:
        minimum = worker.run().result
    our_gap, their_gap = (run.result / minimum - 1 for run in runs)
    gaps = {"Our gap": f"{our_gap:.1e}", "Peer's gap": f"{their_gap:.1e}"}
    learned = runs[0].result < len(y) * np.log(2)
    return duel(*runs, "Peer", None if learned else "the objective did not fall", **gaps)


def _time_sgd(make, job: str, X, y) -> Run:
    def run(X=X, y=y):
        return make().fit(X, y) if job == "fit" else make().partial_fit(X, y, classes=[0, 1])

    def objective(model) -> float:
        w = model.coef_[0]
        return np.logaddexp(0, (1 - 2 * y) * (X @ w + model.intercept_)).sum() + w @ w / 2

    with Worker(run, lambda: run(X[:2_000], y[:2_000]), objective) as worker:
        return worker.best_of(3)
