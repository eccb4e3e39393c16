"""What is particular to a cluster."""

import gzip
import socket
import time
from pathlib import Path

import dask.array as da
import numpy as np
import psutil
import pytest

import logitkit
from logitkit import InputError, LogisticRegression

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")


@pytest.fixture
def file(shop, tmp_path):
    content = shop.select("price", "town", "day", "mood").write_csv().encode()
    (tmp_path / "part-1.csv").write_bytes(content)
    (tmp_path / "part-2.csv.gz").write_bytes(gzip.compress(content))
    return tmp_path


def processes(client):
    return [psutil.Process(nanny.pid) for nanny in client.cluster.workers.values()]


def test_the_cluster_listens_on_loopback_only(client):
    everyone = [psutil.Process(), *processes(client)]
    sockets = [each for process in everyone for each in process.net_connections()]
    addresses = [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
    assert len(addresses) >= 3
    assert set(addresses) == {"127.0.0.1"}


def test_only_sums_travel(client):
    def received():
        between = client.run(
            lambda dask_worker: sum(each["total"] for each in dask_worker.transfer_incoming_log)
        )
        return sum(between.values())

    X = da.random.default_rng(0).normal(size=(200_000, 20), chunks=(20_000, 20))
    y, before = X[:, 0] + X[:, 1] ** 3 > 0, received()
    with client.as_current():
        assert LogisticRegression().fit(X, y).converged_
    # An idle worker may take over a partition, but a pass moves none.
    assert 0 < received() - before < X.nbytes / 4


def test_an_unreachable_scheduler(file):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            logitkit.fit(file, "mood", cluster=address)


@pytest.mark.parametrize(
    ("data", "message"),
    [({"x": [1], "mood": [1]}, "data that its workers can read"), ("-", "standard input")],
)
def test_data_that_workers_cannot_read(data, message):
    with pytest.raises(InputError, match=message):
        logitkit.fit(data, "mood", cluster="local")


def test_a_worker_killed_in_the_fit_changes_nothing(client, file, monkeypatch):
    monkeypatch.chdir(file)
    options = {"C": [0.1, 1], "validation": 0.3, "memory": "1MB"}
    expected = logitkit.fit(Path(), "mood", **options, cluster=client.scheduler.address)
    killed = []

    def kill(step, share):
        if step.startswith("Trying") and "C = 1 " in step:
            holders = client.has_what()
            busiest = max(
                client.cluster.workers.values(), key=lambda w: len(holders[w.worker_address])
            )
            assert holders[busiest.worker_address]
            killed.append(busiest.pid)
            psutil.Process(busiest.pid).kill()

    model = logitkit.fit(Path(), "mood", **options, cluster=client, progress=kill)
    assert len(killed) == 1
    np.testing.assert_array_equal(model.slopes, expected.slopes)
    assert model.summary["path"] == expected.summary["path"]

    deadline = time.monotonic() + 20
    while (held := client.who_has()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not held
