"""The least that any fit could take: the time to read X once from memory."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count
from scipy import sparse

# Anything smaller may stay in the processor's cache.
LARGE_BYTES = 5e7


def arrays_of(X) -> list[np.ndarray]:
    return [X.data, X.indices, X.indptr] if sparse.issparse(X) else [X]


def reading_seconds(X) -> float:
    """On all cores, best of five. NumPy's maximum of integers runs at the speed of memory."""
    words = [array.ravel(order="K").view(np.int32) for array in arrays_of(X)]
    shares = zip(*(np.array_split(array, cpu_count()) for array in words), strict=True)
    shares, times = list(shares), []
    with ThreadPoolExecutor(len(shares)) as pool:
        for _ in range(5):
            start = time.perf_counter()
            list(pool.map(lambda parts: [part.max() for part in parts], shares))
            times.append(time.perf_counter() - start)
    return min(times)
