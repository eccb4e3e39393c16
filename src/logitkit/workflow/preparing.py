"""From a fit's sources to its schema, rows and folds, in memory or in blocks."""

from dataclasses import dataclass
from typing import Any

from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.tables.files import name_source
from logitkit.tables.reading import read_table
from logitkit.tables.table import Table
from logitkit.workflow.messages import Messages
from logitkit.workflow.placing import Backend
from logitkit.workflow.request import Request
from logitkit.workflow.sampled_witness import SampledWitness
from logitkit.workflow.schema import Schema, fit_schema
from logitkit.workflow.streaming import fit_schema_in_chunks, read_labelled_in_chunks
from logitkit.workflow.summary import Validation
from logitkit.workflow.validation import against_file, within_blocks, within_table
from logitkit.workflow.witness import Witness

_HEADING = "Validation: "


@dataclass(frozen=True)
class Prepared:
    schema: Schema
    real: MemoryDataset | PartitionedDataset
    """The training rows without class weights."""
    dataset: MemoryDataset | PartitionedDataset
    witness: Witness
    validation: Validation
    quotable: Table | None = None
    """The cells of the held-out rows, if they were asked for."""


def prepare_in_memory(sources: list[Any], request: Request, messages: Messages) -> Prepared:
    table = read_table(sources[0], request.reading, expected=request.roles.names)
    messages.notes += table.notes
    request.progress("Encoding the columns", None)
    schema, real, table = fit_schema(
        table, request.roles, request.positive, request.columns, messages
    )
    dataset, judged = request.weighted(real), real
    if request.plan.has_own_rows:
        table, judged, own = schema.read_labelled(sources[1], request.reading)
        messages.include(own, _HEADING)
        folds, how = against_file(dataset, request.weighted(judged), table.name)
    else:
        folds, how = within_table(dataset, table, list(schema.labels.names), request.plan, messages)
    # The cells may be larger than the matrix.
    quotable = table if request.mistakes else None
    del table
    return Prepared(schema, real, dataset, Witness(real, folds, judged.weights), how, quotable)


def prepare_in_blocks(
    backend: Backend, sources: list[Any], request: Request, messages: Messages
) -> Prepared:
    schema, real, group_count = fit_schema_in_chunks(backend, sources[0], request, messages)
    messages.notes.append(backend.describe())
    dataset = held_out = request.weighted(real)
    judged, name = real, name_source(sources[-1])
    if request.plan.has_own_rows:
        judged, own = read_labelled_in_chunks(backend, sources[1], request.reading, schema)
        messages.include(own, _HEADING)
        held_out = request.weighted(judged)
        folds, how = against_file(dataset, held_out, name)
    else:
        names = list(schema.labels.names)
        folds, how = within_blocks(dataset, name, group_count, names, request.plan, messages)
    return Prepared(schema, real, dataset, SampledWitness(real, folds, judged, held_out), how)
