"""Other libraries, each set up to minimise summed log loss + |w|^2 / 2C with a free intercept.

Each function gives (coefficients, intercepts). Its effort is an iteration count, with the library's
own stopping test out of the way, except for LIBLINEAR, which has only a tolerance.
"""

import logging
import os
from functools import partial

import cyanure.estimators
import glum
import numpy as np
from joblib import cpu_count
from liblinear import liblinearutil
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.race import Peer

LBFGS = "scikit-learn lbfgs"
THREADS = int(os.environ.get("OMP_NUM_THREADS") or cpu_count())
# One factorisation of a larger Hessian takes longer than other solvers' whole fits.
LARGEST_HESSIAN = 4_000

cyanure.estimators.logger.setLevel(logging.ERROR)


def ridge_peers(X, y, C: float) -> list[Peer]:
    """Those that solve this problem, the likely winner first so that the rest can be cut short."""
    binary = y.max() == 1
    unknowns = _unknowns(X, y)
    peers = [
        Peer("scikit-learn newton-cg", partial(fit_scikit_learn, "newton-cg", C), 4),
        Peer("cyanure", partial(fit_cyanure, C), 4),
    ]
    if binary:  # With more classes, LIBLINEAR fits one against the rest and glum nothing.
        place = 0 if sparse.issparse(X) else len(peers)
        peers.insert(place, Peer("liblinear-multicore", partial(fit_liblinear, C), 24))
        peers.append(Peer("glum", partial(fit_glum, C), 3))
    if unknowns <= LARGEST_HESSIAN:
        place = 0 if unknowns <= 300 else len(peers)
        fit = partial(fit_scikit_learn, "newton-cholesky", C)
        peers.insert(place, Peer("scikit-learn newton-cholesky", fit, 3))
    # Most people's solver has a column of its own, so it is given longer.
    return [*peers, Peer(LBFGS, partial(fit_scikit_learn, "lbfgs", C), 10, patience=3.0)]


def fit_reference(C: float, X, y):
    solver = "newton-cholesky" if _unknowns(X, y) <= 1_000 else "newton-cg"
    return fit_scikit_learn(solver, C, X, y, 1_000, tol=1e-10)


def fit_scikit_learn(solver: str, C: float, X, y, effort: int, tol: float = 1e-14):
    model = LogisticRegression(C=C, solver=solver, tol=tol, max_iter=effort).fit(X, y)
    return model.coef_, model.intercept_


def fit_liblinear(C: float, X, y, effort: int):
    options = f"-s 0 -B 1 -R -q -m {THREADS} -c {C} -e {10 ** (-effort / 8)}"
    model = liblinearutil.train(y, X if sparse.issparse(X) else _quick_csr(X), options)
    weights = np.ctypeslib.as_array(model.w, (X.shape[1] + 1,))
    # LIBLINEAR models whichever label it meets first.
    weights = weights * (1 if model.label[0] == 1 else -1)
    return weights[:-1], weights[-1]


def fit_glum(C: float, X, y, effort: int):
    model = glum.GeneralizedLinearRegressor(
        family="binomial",
        alpha=1 / (C * len(y)),
        l1_ratio=0,
        solver="irls-ls" if X.shape[1] <= LARGEST_HESSIAN else "lbfgs",
        gradient_tol=1e-14,
        max_iter=effort,
    ).fit(X, y)
    return model.coef_, model.intercept_


def fit_cyanure(C: float, X, y, effort: int):
    model = cyanure.estimators.Classifier(
        loss="logistic",
        penalty="l2",
        lambda_1=1 / (C * len(y)),
        tol=1e-14,
        max_iter=effort,
        duality_gap_interval=effort,
        n_threads=THREADS,
        verbose=False,
    ).fit(X, y)
    return model.coef_.T, model.intercept_


def _unknowns(X, y) -> int:
    return X.shape[1] * (1 if y.max() == 1 else y.max() + 1)


def _quick_csr(X):
    """LIBLINEAR reads a dense array cell by cell in Python, and SciPy's conversion is slow too."""
    rows, columns = X.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    matrix = sparse.csr_matrix((X.flatten(), indices, columns * np.arange(rows + 1)), X.shape)
    matrix.eliminate_zeros()
    return matrix
