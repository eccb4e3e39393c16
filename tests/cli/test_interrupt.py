"""Ctrl-C, which a terminal sends to the command and to every process that it has started."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs process groups")

# A background job inherits an ignored SIGINT. Reading is slowed so that the fit cannot end first.
PROGRAM = """
import signal, time
from pathlib import Path
from logitkit.cli.main import main
from logitkit.workflow import placing

def stall():
    Path("reading").touch()
    time.sleep(1)

def read_slowly(client, *rest):
    while True:
        client.submit(stall, pure=False).result()

signal.signal(signal.SIGINT, signal.default_int_handler)
placing.read_on_workers = read_slowly
main()
"""


@pytest.mark.parametrize("moment", ["starting", "reading"])
def test_a_local_cluster_ends_quietly(tmp_path, moment):
    (tmp_path / "data.csv").write_text("x,y\n1,0\n2,1\n")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    arguments = ["fit", "data.csv", "--target", "y", "--cluster", "local", "--scratch", scratch]

    def has_come():
        if moment == "reading":
            return (tmp_path / "reading").exists()
        # The first child is multiprocessing's resource tracker.
        return len(psutil.Process(process.pid).children()) > 1

    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM, *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            deadline = time.monotonic() + 60
            while not has_come():
                assert time.monotonic() < deadline
                time.sleep(0.02)
            time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)
            # The workers share this pipe, so it closes only when they have all gone.
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors.strip()) == (130, "")
    assert not list(scratch.iterdir())
