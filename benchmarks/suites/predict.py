"""`predict_proba` against scikit-learn's, with the same coefficients."""

from functools import partial

import numpy as np
import sklearn.linear_model

import logitkit
from benchmarks import generated
from benchmarks.report import Row, Suite, duel
from benchmarks.worker import Run, Worker

DESCRIPTION = "`predict_proba`, best of 7 calls, or of 2,000 for one row."


def suite(options) -> Suite:
    rows = {
        "one-row": partial(measure, partial(generated.correlated, 1_000, 50), one_row=True),
        "million-rows": partial(measure, partial(generated.correlated, 1_000_000, 50)),
        "million-rows-8-classes": partial(measure, partial(generated.correlated, 1_000_000, 50, 8)),
        "sparse-tfidf-rows": partial(measure, partial(generated.tfidf, 100_000, 80_000)),
    }
    return Suite(DESCRIPTION, rows)


def measure(build, one_row: bool = False) -> Row:
    X, y = build()
    ours, theirs = (
        _time(library.LogisticRegression, X, y, one_row)
        for library in (logitkit, sklearn.linear_model)
    )
    agree = np.allclose(ours.result, theirs.result, rtol=1e-9, atol=0)
    return duel(ours, theirs, "scikit-learn", None if agree else "the probabilities differ")


def _time(estimator, X, y, one_row: bool) -> Run:
    model, rows = estimator(), X[:1] if one_row else X

    def warm_up():
        model.fit(X[:1_000], y[:1_000])
        random = np.random.default_rng(0)
        model.coef_ = 0.3 * random.standard_normal(model.coef_.shape)
        model.intercept_ = random.standard_normal(model.intercept_.shape)
        model.predict_proba(X[:1_000])

    with Worker(lambda: model.predict_proba(rows), warm_up, lambda p: p[::100]) as worker:
        return worker.best_of(2_000 if one_row else 7)
