import pytest
from numba.core.caching import _CacheLocator

from logitkit import LogitkitWarning
from logitkit.kernels.compiling import kernel


def test_kernels_run_with_one_warning_where_no_cache_can_be_written(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", refuse)
    monkeypatch.setattr("logitkit.kernels.compiling._source_digest", lambda module: 0)
    with pytest.warns(LogitkitWarning, match="NUMBA_CACHE_DIR") as caught:
        double, triple = kernel(lambda x: 2 * x), kernel(lambda x: 3 * x)
    assert (double(2), triple(2), len(caught)) == (4, 6, 1)
