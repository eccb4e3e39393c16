"""Other libraries, each set up to minimise summed log loss + penalty / C with a free intercept.

Each function gives (coefficients, intercepts). Its effort is an iteration count, with the library's
own stopping test out of the way, except for LIBLINEAR and skglm, where it sets the tolerance.
"""

import logging
from functools import partial

import glum
import numpy as np
import skglm
from cyanure.estimators import Classifier, logger
from joblib import cpu_count
from liblinear import liblinearutil
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController

from benchmarks.race import Peer

LBFGS = "scikit-learn lbfgs"
THREAD_POOLS = ThreadpoolController()
# One factorisation of a larger Hessian takes longer than other solvers' whole fits.
LARGEST_HESSIAN = 4_000

logger.setLevel(logging.ERROR)


def ridge_peers(X, y, C: float) -> list[Peer]:
    """Those that solve this problem, likely winners first so that the rest can be cut short."""
    binary = y.max() == 1
    unknowns = X.shape[1] * (1 if binary else y.max() + 1)
    liblinear = [Peer("liblinear-multicore", partial(fit_liblinear, C), 24)]
    factorising = [Peer("glum", partial(fit_glum, C), 3)] if unknowns <= LARGEST_HESSIAN else []
    if not binary:  # LIBLINEAR would fit each class against the rest; glum has no softmax.
        liblinear, factorising = [], []
    if unknowns <= LARGEST_HESSIAN:
        cholesky = partial(fit_scikit_learn, "newton-cholesky", C)
        factorising.append(Peer("scikit-learn newton-cholesky", cholesky, 3))
    iterative = [
        Peer("scikit-learn newton-cg", partial(fit_scikit_learn, "newton-cg", C), 4),
        Peer(f"{LBFGS}, one BLAS thread", partial(fit_lbfgs_on_one_blas_thread, C), 10),
    ]
    cyanure = [Peer("cyanure", partial(fit_cyanure, C), 8)]
    if not binary:
        # Cyanure 1.2.2's softmax diverges on sparse input, at its own defaults too.
        peers = iterative + ([] if sparse.issparse(X) else cyanure) + factorising
    elif sparse.issparse(X):
        peers = liblinear + cyanure + iterative + factorising
    elif unknowns <= 300:
        peers = factorising + cyanure + iterative + liblinear
    else:
        peers = cyanure + iterative + factorising + liblinear
    # Most people's solver has a column of its own, so it is given longer.
    return [*peers, Peer(LBFGS, partial(fit_scikit_learn, "lbfgs", C), 10, patience=2.5)]


def lasso_peers(X, y, C: float) -> list[Peer]:
    """For two classes. scikit-learn's saga takes minutes on all but small data."""
    peers = [
        Peer("liblinear-multicore", partial(fit_liblinear, C, l1_ratio=1), 24),
        Peer("skglm", partial(fit_skglm, C), 16),
        Peer("cyanure", partial(fit_cyanure, C, l1_ratio=1), 8),
    ]
    # glum forms the Hessian of all columns.
    factorising = [Peer("glum", partial(fit_glum, C, l1_ratio=1), 3)] * (X.shape[1] <= 20_000)
    return factorising + peers if X.shape[1] <= 300 else peers + factorising


def fit_lasso_reference(C: float, X, y):
    if X.shape[1] <= 300:
        return fit_glum(C, X, y, 50, tol=1e-10, l1_ratio=1)
    return fit_liblinear(C, X, y, 56, l1_ratio=1)


def fit_reference(C: float, X, y):
    X = X.astype(np.float64, copy=False)
    if y.max() == 1 and X.shape[1] <= 300:  # Only glum copes with columns in any units.
        return fit_glum(C, X, y, 50, tol=1e-10)
    return fit_scikit_learn("newton-cg", C, X, y, 200, tol=1e-10)


def fit_scikit_learn(solver: str, C: float, X, y, effort: int, tol: float = 1e-14):
    model = LogisticRegression(C=C, solver=solver, tol=tol, max_iter=effort).fit(X, y)
    return model.coef_, model.intercept_


def fit_lbfgs_on_one_blas_thread(C: float, X, y, effort: int):
    """Often twice as fast on few cores, where NumPy's and SciPy's thread pools compete."""
    with THREAD_POOLS.limit(limits=1, user_api="blas"):
        return fit_scikit_learn("lbfgs", C, X, y, effort)


def fit_liblinear(C: float, X, y, effort: int, l1_ratio: int = 0):
    options = f"-s {6 * l1_ratio} -B 1 -R -q -m {cpu_count()} -c {C} -e {10 ** (-effort / 8)}"
    model = liblinearutil.train(y, X if sparse.issparse(X) else _quick_csr(X), options)
    weights = np.ctypeslib.as_array(model.w, (X.shape[1] + 1,))
    # LIBLINEAR models whichever label it meets first.
    weights = weights * (1 if model.label[0] == 1 else -1)
    return weights[:-1], weights[-1]


def fit_glum(C: float, X, y, effort: int, tol: float = 1e-14, l1_ratio: int = 0):
    model = glum.GeneralizedLinearRegressor(
        family="binomial",
        alpha=1 / (C * len(y)),
        l1_ratio=l1_ratio,
        gradient_tol=tol,
        max_iter=effort,
    ).fit(X, y)
    return model.coef_, model.intercept_


def fit_skglm(C: float, X, y, effort: int):
    model = skglm.SparseLogisticRegression(
        alpha=1 / (C * len(y)), tol=10 ** (-effort / 4), max_iter=200
    )
    return model.fit(X, y).coef_, model.intercept_


def fit_cyanure(C: float, X, y, effort: int, l1_ratio: int = 0):
    model = Classifier(
        loss="logistic",
        penalty="l1" if l1_ratio else "l2",
        lambda_1=1 / (C * len(y)),
        tol=1e-14,
        max_iter=effort,
        duality_gap_interval=effort,
        n_threads=cpu_count(),
        verbose=False,
    ).fit(X, y)
    return model.coef_.T, model.intercept_


def _quick_csr(X):
    """LIBLINEAR reads a dense array cell by cell in Python, and SciPy's conversion is slow too."""
    rows, columns = X.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    matrix = sparse.csr_matrix(
        (X.flatten().astype(np.float64, copy=False), indices, columns * np.arange(rows + 1)),
        X.shape,
    )
    matrix.eliminate_zeros()
    return matrix
