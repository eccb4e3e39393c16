"""Times whole processes, from start to exit."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.worker import ContestantError, Run

SCRIPTS = Path(__file__).with_name("scripts")
LOGITKIT = Path(sys.executable).with_name("logitkit")


def run_process(*command, **environment: str) -> Run:
    """The command's time, peak memory and standard output."""
    launcher = [sys.executable, "-S", SCRIPTS / "launch.py"]
    finished = subprocess.run(
        [*launcher, *command], capture_output=True, text=True, env=os.environ | environment
    )
    if finished.returncode:
        raise ContestantError(f"{Path(command[0]).name} failed: {finished.stderr[-400:].strip()}")
    return Run(**json.loads(finished.stdout))


def best_process(*command, repeats: int = 3, budget: float = 10.0) -> Run:
    """The quickest of `repeats` runs, or of fewer once `budget` seconds have been spent."""
    runs = [run_process(*command)]
    while len(runs) < repeats and sum(run.seconds for run in runs) < budget:
        runs.append(run_process(*command))
    return replace(runs[-1], seconds=min(run.seconds for run in runs))
