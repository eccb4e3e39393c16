import tracemalloc

import pytest


@pytest.fixture
def peak_bytes():
    """Calls a function, and gives its result and the most memory that it held."""

    def measure(function):
        tracemalloc.start()
        try:
            return function(), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()
