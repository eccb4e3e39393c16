"""Reach a Dask cluster, or start one, and have its workers read the files."""

import logging
import signal
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from multiprocessing import resource_tracker
from operator import add
from pathlib import Path
from typing import Any

from logitkit.data.disk import reporting_full_disk
from logitkit.data.parts import Parts
from logitkit.errors import InputError
from logitkit.tables.chunks import Cutter, Loader, heading_of, read_chunks
from logitkit.tables.files import Files, Part
from logitkit.tables.options import ReadOptions
from logitkit.tables.table import Table

_CONNECT_SECONDS, _WORKER_SECONDS = 3, 10
_MOST_CHUNKS_IN_A_TASK = 8


@contextmanager
def connected(cluster: Any, scratch: Path | None) -> Iterator[Any]:
    """A client for "local", an address, or a Dask cluster. A user's own client is left open."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--cluster needs Dask: pip install 'dask[array,dataframe,distributed]'"
        ) from None
    if isinstance(cluster, distributed.Client):
        yield cluster
        return
    if not (isinstance(cluster, str) or hasattr(cluster, "scheduler_address")):
        raise InputError(f"cluster must be 'local', an address or a Dask client, not {cluster!r}.")
    with ExitStack() as stack:
        target = stack.enter_context(local_cluster(scratch)) if cluster == "local" else cluster
        try:
            client = distributed.Client(target, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            reason = str(error.__cause__ or error).rpartition(": ")[2]
            raise InputError(
                f"Cannot reach a Dask scheduler at {cluster} ({reason}). Check that it is running "
                "and that the address is like tcp://host:8786, or give --cluster local."
            ) from None
        stack.enter_context(client)
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {cluster} has no workers. Start some."
            ) from None
        yield client


@contextmanager
def local_cluster(scratch: Path | None = None, **settings: Any) -> Iterator[Any]:
    """Workers on this machine. Nothing in it listens beyond the loopback interface."""
    import distributed

    def start() -> Any:
        _block_interrupts()
        # Without a dashboard the scheduler still serves HTTP, by default on every interface.
        cluster = distributed.LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=folder.name,
            silence_logs=logging.CRITICAL,
            **settings,
        )
        return stack.enter_context(cluster)

    with reporting_full_disk(scratch):
        folder = tempfile.TemporaryDirectory(prefix="logitkit-", dir=scratch)
    with folder, ExitStack() as stack:
        # Dask cannot close a cluster that is half started, so Ctrl-C waits for this thread.
        with ThreadPoolExecutor(1) as starter:
            cluster = starter.submit(start).result()
        yield cluster


def _block_interrupts() -> None:
    """Keep Ctrl-C from this thread, and from the threads and processes that descend from it.

    A terminal sends it to the workers too, and each would print a traceback.
    """
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # Starting it unblocks the signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def read_on_workers(
    client: Any, files: Files, options: ReadOptions, expected: Sequence[str], size: int
) -> Parts[Table]:
    """Every worker must find the files at the paths that they have here."""
    from logitkit.data.cluster import DaskParts

    first = heading_of(next(read_chunks(files, options, expected, size))())
    cutter = Cutter(options, expected, size, first, by_place=True)
    paths = [file._replace(path=file.path.absolute()) for file in files]
    whole: Parts[Part] = DaskParts(client, paths, lambda file: [file])
    pieces = whole.reduce(partial(_plan, cutter), add)
    threads = sum(client.nthreads().values()) or 1
    step = min(max(len(pieces) // (2 * threads), 1), _MOST_CHUNKS_IN_A_TASK)
    tasks = [pieces[start : start + step] for start in range(0, len(pieces), step)]
    return DaskParts(client, tasks, partial(_read, replace(cutter, by_place=False)))


def _plan(cutter: Cutter, file: Part) -> list[Loader | Part]:
    """The chunks of a file, if each can be found by its place. If not, one task reads it all."""
    if not file.path.exists():
        raise InputError(
            f"A worker has no file {file.name}. Every worker must find the data at that path."
        )
    chunks: list[Loader | Part] = []
    for chunk in cutter.cut(file):
        if not chunk.is_placed:
            return [file]
        chunks.append(chunk)
    return chunks


def _read(cutter: Cutter, pieces: Iterable[Loader | Part]) -> Iterator[Table]:
    for piece in pieces:
        for load in cutter.cut(piece) if isinstance(piece, Part) else [piece]:
            yield load()
