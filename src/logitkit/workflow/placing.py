"""Decide where a fit's rows will live: in memory, in scratch files or on a cluster."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from logitkit.data.collections import current_client, delayed_parts, is_dask_frame
from logitkit.data.disk import LocalParts, Scratch, reporting_full_disk
from logitkit.data.parts import Parts
from logitkit.errors import InputError
from logitkit.tables.chunks import read_chunks, read_partition
from logitkit.tables.files import Files, Part, list_parts, open_packed
from logitkit.tables.footprint import file_footprint, table_footprint
from logitkit.tables.options import ReadOptions
from logitkit.tables.reading import read_table
from logitkit.tables.table import Table, count_of
from logitkit.workflow.budget import Budget
from logitkit.workflow.cluster import connected, read_on_workers

# Data that needs less is held in memory without asking how much there is.
_HARMLESS_BYTES = 100e6
_PIPE_BYTES = 2**24


@dataclass(frozen=True)
class Backend:
    """Scratch files on this machine or, given a client, a Dask cluster."""

    budget: Budget
    scratch: Scratch
    client: Any = None

    def describe(self) -> str:
        if self.client is not None:
            workers = count_of(len(self.client.nthreads()), "Dask worker")
            return f"The rows were held by {workers}."
        note, budget = "The rows were kept in scratch files", self.budget
        limit = f"{budget.kept / 1e6:,.0f} MB"
        if budget.total < budget.kept:
            return f"{note}. --memory is too low to promise, so the fit was allowed {limit}."
        return f"{note}, to stay within {limit} of memory."

    def chunks(self, source: Any, options: ReadOptions, expected: Sequence[str]) -> Parts[Table]:
        size = self.budget.chunk_bytes
        if is_dask_frame(source):
            from dask import delayed

            read = delayed(partial(read_partition, options), pure=False)
            tables = [read(*numbered) for numbered in enumerate(source.to_delayed())]
            return delayed_parts(tables, self.client, self.scratch)
        files = list_parts(source)
        if files is None:
            loaders = _slices(read_table(source, options), size)
        elif self.client is None:
            loaders = read_chunks(files, options, expected, size)
        else:
            return read_on_workers(self.client, files, options, expected, size)
        return LocalParts(loaders, self.scratch, self.budget.chunks_at_once)


@contextmanager
def placed(
    sources: list[Any],
    options: ReadOptions,
    memory: str | float | None,
    cluster: Any,
    scratch: str | os.PathLike[str] | None,
) -> Iterator[tuple[list[Any], Backend | None]]:
    """The sources, in a form that can be read twice, and their back end: None for memory."""
    budget = None if memory is None else Budget.parse(memory)
    folder = None if scratch is None else Path(scratch)
    if folder is not None and not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError(f"There is no folder {folder} for --scratch. Make it, or name another.")
    sources = [list_parts(source) or source for source in sources]
    with ExitStack() as stack:
        client = current_client() if is_dask_frame(sources[0]) else None
        if cluster is not None:
            _check_for_cluster(sources)
            client = stack.enter_context(connected(cluster, folder))
        if client is None:
            sources = [_without_pipes(source, folder, stack) for source in sources]
        if client is None and not any(map(is_dask_frame, sources)):
            if budget is not None:
                sources = [
                    each if isinstance(each, Files) else read_table(each, options)
                    for each in sources
                ]
            footprint = sum(map(_footprint, sources))
            if budget is None and footprint > _HARMLESS_BYTES:
                budget = Budget.of_machine()
            if budget is None or budget.holds(footprint):
                yield sources, None
                return
        files = stack.enter_context(closing(Scratch(folder)))
        yield sources, Backend(budget or Budget.of_machine(), files, client)


def _check_for_cluster(sources: list[Any]) -> None:
    if not (isinstance(sources[0], Files) or is_dask_frame(sources[0])):
        raise InputError(
            "cluster needs data that its workers can read: paths, or a Dask data frame. "
            "For a table in memory, leave it out."
        )
    for file in (file for source in sources if isinstance(source, Files) for file in source):
        if file.is_pipe:
            raise InputError(f"--cluster cannot read {file.name}. Save the data to a file first.")


def _footprint(source: Any) -> float:
    """A table in memory counts only if it has been read, which it is when there is a limit."""
    if isinstance(source, Files):
        return sum(map(file_footprint, source))
    return table_footprint(source) if isinstance(source, Table) else 0.0


def _without_pipes(source: Any, scratch: Path | None, stack: ExitStack) -> Any:
    def copied(file: Part) -> Part:
        folder = None if scratch is None else str(scratch)
        copy = stack.enter_context(tempfile.SpooledTemporaryFile(_PIPE_BYTES, dir=folder))  # noqa: SIM115
        with open_packed(file) as stream:
            while block := stream.read(_PIPE_BYTES):
                with reporting_full_disk(scratch):
                    copy.write(block)
                    copy.flush()
        return file._replace(copy=copy)

    if not isinstance(source, Files):
        return source
    return Files([copied(file) if file.is_pipe else file for file in source], source.name)


def _slices(table: Table, size: int) -> Iterator[Any]:
    def piece(rows: slice) -> Table:
        return replace(table, frame=table.frame[rows], row_numbers=table.row_numbers[rows])

    cell_bytes = max(table.frame.estimated_size(), 8 * table.row_count * table.frame.width, 1)
    step = int(size * table.row_count / cell_bytes) + 1
    for start in range(0, max(table.row_count, 1), step):
        yield partial(piece, slice(start, start + step))
