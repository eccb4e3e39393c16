"""Times adelie's lasso path at its default tolerance. Arguments: the folder of inputs, repeats."""

import os
import sys
import time
from pathlib import Path

import adelie
import numpy as np
from scipy import sparse

os.chdir(sys.argv[1])
shape, y = np.fromfile("shape", np.int32), np.fromfile("y", np.int32)
values, lambdas = np.fromfile("values"), np.fromfile("lambdas")
if Path("starts").exists():
    parts = values, np.fromfile("rows", np.int32), np.fromfile("starts", np.int32)
    X, wrap = sparse.csc_matrix(parts, shape), adelie.matrix.sparse
else:
    X, wrap = values.reshape(shape, order="F"), adelie.matrix.dense
family = adelie.glm.binomial(y.astype(float))

times = []
for run in range(int(sys.argv[2])):
    threads = (1, os.cpu_count())[run % 2]
    start = time.perf_counter()
    fit = adelie.grpnet(
        wrap(X, n_threads=threads),
        family,
        lmda_path=lambdas,
        early_exit=False,
        n_threads=threads,
        progress_bar=False,
    )
    times.append(time.perf_counter() - start)
    if min(times) > 10:
        break
np.array([min(times)]).tofile("seconds")
np.column_stack([fit.betas.toarray(), fit.intercepts]).tofile("answer")
