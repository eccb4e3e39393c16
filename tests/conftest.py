import os
from pathlib import Path

import pytest
from hypothesis import settings

# Seeded, and with no deadline, because the first example may wait for a kernel to compile.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def unavailable():
    """Ends a test that lacks something from outside: a skip, but in CI a failure."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared_data(unavailable):
    """The folder of public data sets, which is kept beside the checkout."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LOGITKIT_DATA", default))
    if not folder.is_dir():
        unavailable(f"the public data sets are not in {folder}; set LOGITKIT_DATA")
    return folder
