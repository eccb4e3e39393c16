import multiprocessing
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib.externals.loky import get_reusable_executor
from sklearn.model_selection import GridSearchCV

from logitkit import LogisticRegression, LogisticRegressionCV
from tests.engine.problems import labelled

# Large enough for the fits to use threads of their own.
JOBS = [
    (LogisticRegression, {}, (30_000, 30)),
    (LogisticRegression, {"l1_ratio": 1, "C": 0.01}, (30_000, 30)),
    (LogisticRegressionCV, {"l1_ratios": [1], "cv": 3}, (200, 3_000)),
]


def coefficients(job):
    estimator, options, shape = job
    return estimator(**options).fit(*labelled(*shape)).coef_


@pytest.fixture(scope="module")
def expected():
    return [coefficients(job) for job in JOBS]


def test_fits_from_several_threads_at_once(expected):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(coefficients, 2 * JOBS, timeout=60))
    np.testing.assert_equal(found, 2 * expected)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_fits_after_a_fork(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_equal(pool.map_async(coefficients, JOBS).get(60), expected)


def test_the_number_of_threads_does_not_change_the_fit(expected):
    for (estimator, options, shape), own in zip(JOBS, expected, strict=True):
        alone = coefficients((estimator, options | {"n_jobs": 1}, shape))
        np.testing.assert_allclose(alone, own, atol=1e-3)


def test_a_grid_search_on_two_processes():
    grid = {"C": [0.01, 1], "l1_ratio": [0, 1]}
    try:
        alone, together = (
            GridSearchCV(LogisticRegression(), grid, scoring="neg_log_loss", cv=2, n_jobs=n_jobs)
            .fit(*labelled())
            .cv_results_["mean_test_score"]
            for n_jobs in (1, 2)
        )
    finally:
        get_reusable_executor(reuse=True).shutdown()
    np.testing.assert_allclose(together, alone, rtol=1e-9)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pthread_kill")
@pytest.mark.parametrize("l1_ratio", [0.0, 1.0], ids=["ridge", "lasso"])
def test_ctrl_c_stops_a_long_search_on_every_thread(l1_ratio, expected):
    X, y = labelled(1_500, 3_000)
    model = LogisticRegressionCV(np.geomspace(1, 1e4, 5_000), [l1_ratio])
    LogisticRegression(l1_ratio=l1_ratio, C=0.01).fit(X, y)  # Compiled before the clock starts.
    sent = []

    def press():
        sent.append(time.process_time())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A background job inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.4, press)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    # In processor time, which other work on the machine does not stretch.
    assert time.process_time() - sent[0] < 2
    np.testing.assert_equal(coefficients(JOBS[0]), expected[0])
