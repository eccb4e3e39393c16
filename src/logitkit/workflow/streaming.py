"""Learn a schema from a table that is seen only in chunks, and encode it into blocks.

The source is parsed once. The parsed chunks are kept while the classes and then the columns are
learned, and give way to the encoded blocks.
"""

from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any

from logitkit.arrays import Array
from logitkit.data.dataset import score_width
from logitkit.data.partitioned import (
    Facts,
    Part,
    PartitionedDataset,
    as_tickets,
    stratified_tickets,
)
from logitkit.data.parts import Parts, add_items
from logitkit.tables.files import name_source
from logitkit.tables.fitting import read_plain_columns, resolve
from logitkit.tables.guessing import is_identifier_name
from logitkit.tables.labels import LabelEncoder, fit_labels, learn_labels, refuse_totals
from logitkit.tables.leaks import find_giveaways
from logitkit.tables.limits import MOST_CLASSES
from logitkit.tables.numbers import NumberColumn, read_numbers
from logitkit.tables.options import ColumnOptions, ReadOptions
from logitkit.tables.roles import hash_groups
from logitkit.tables.sampling import RowSample, chunk_number
from logitkit.tables.stashing import stash
from logitkit.tables.surveying import Survey
from logitkit.tables.table import Table
from logitkit.tables.tallies import LevelTally, Sketch, detached
from logitkit.workflow.budget import BASE_BYTES
from logitkit.workflow.messages import Messages
from logitkit.workflow.placing import Backend
from logitkit.workflow.request import Request
from logitkit.workflow.schema import (
    NO_WEIGHT,
    Roles,
    Schema,
    check_offset,
    find_roles,
    leave_out,
    no_usable_rows,
)

# Enough spellings of labels to tell that there are too many classes.
_LABEL_ROOM = 8 * MOST_CLASSES


@dataclass(frozen=True)
class _FirstLook:
    """What parsing finds. All but the messages are None for a chunk with no rows."""

    messages: Messages
    sample: RowSample | None = None
    labels: Any = None
    last_row: Any = None
    groups: Sketch | None = None
    # The columns that were turned into floats in some chunk.
    converted: frozenset[str] = frozenset()

    def __add__(self, later: "_FirstLook") -> "_FirstLook":
        messages = self.messages + later.messages
        if self.sample is None or later.sample is None:
            return replace(later if self.sample is None else self, messages=messages)
        return _FirstLook(
            messages,
            self.sample + later.sample,
            self.labels + later.labels,
            later.last_row,
            self.groups + later.groups if self.groups and later.groups else None,
            self.converted | later.converted,
        )


@dataclass(frozen=True)
class _Dealer:
    """Gives each row the ticket that decides its fold. A group's rows all get the same."""

    seed: int
    group: str | None
    groups: Sketch | None

    def tickets(self, chunk: Table, labels: Array) -> Array:
        if self.group is None or self.groups is None:
            return stratified_tickets(labels, self.seed, chunk_number(chunk))
        hashes = hash_groups(chunk, self.group, self.seed)
        if not self.groups.is_exact:
            return as_tickets(hashes / 2.0**64)
        # By rank, so that even a few groups fill the folds evenly.
        return as_tickets((self.groups.hashes.searchsorted(hashes) + 0.5) / self.groups.count)


def fit_schema_in_chunks(
    backend: Backend, source: Any, request: Request, messages: Messages
) -> tuple[Schema, PartitionedDataset, int | None]:
    """The schema, the encoded rows, and the number of groups if rows are in groups."""
    roles, options, plan = request.roles, request.columns, request.plan
    name, as_text = name_source(source), frozenset[str]()
    while True:
        parse = partial(_parse, roles, options, plan.seed, as_text)
        chunks, look = backend.chunks(source, request.reading, roles.names).keep(parse, add)
        if look.sample is None:
            raise no_usable_rows(name, look.messages)
        sample = look.sample.table(name)
        labels = _learn_labels(sample, look, roles, request.positive)
        codes = labels.transform(sample)
        if (codes >= 0).any():
            sample, codes = sample.filter(codes >= 0), codes[codes >= 0]
        survey = Survey(sample, options, roles.names)
        # Rarely, a column that looked like numbers in one chunk is not, and needs its text back.
        mistaken = look.converted - {column.name for column in survey.numbers}
        if not mistaken:
            break
        as_text |= mistaken
        del chunks

    request.progress("Surveying the columns", None)
    width, budget = score_width(len(labels.names)), backend.budget
    encoder = survey.learn(chunks, partial(_labelled, labels), budget.room(width, plan.folds or 1))
    schema = Schema(encoder, labels, roles.weight, roles.offset)
    messages.include(look.messages + Messages(survey.notes))
    needed = BASE_BYTES + encoder.term_count * budget.term_bytes(width, plan.folds or 1)
    if needed > budget.kept:
        messages.warnings.append(
            f"The model's {encoder.term_count:,} terms alone need about {needed / 1e9:.1f} GB to "
            "fit, which is more than --memory allows. Use fewer columns, classes or folds."
        )
    if (codes >= 0).all():
        messages.warnings += find_giveaways(encoder, encoder.transform(sample), codes)

    request.progress("Encoding the columns", None)
    dealer = (
        None if plan.has_own_rows or plan.is_off else _Dealer(plan.seed, roles.group, look.groups)
    )
    dataset, own = _encode_all(backend, chunks, schema, dealer, name)
    # Levels that were too rare to count are not news here, and have their own note.
    own.notes = [note for note in own.notes if "not seen in training" not in note]
    messages.include(own)
    return schema, dataset, look.groups and look.groups.count


def read_labelled_in_chunks(
    backend: Backend, source: Any, options: ReadOptions, schema: Schema
) -> tuple[PartitionedDataset, Messages]:
    chunks = backend.chunks(source, options, schema.encoder.inputs)
    return _encode_all(backend, chunks, schema, None, name_source(source))


def _parse(
    roles: Roles, options: ColumnOptions, seed: int, as_text: frozenset[str], chunk: Table
) -> tuple[Table, _FirstLook]:
    messages = Messages(list(chunk.notes))
    declared = resolve(chunk, options, find_roles(chunk, roles))[0]
    if roles.weight is not None and chunk.row_count:
        # Faulty weights are refused later, once the rows without a label are gone.
        weights = read_numbers(chunk, [NumberColumn(roles.weight, 0, 1, False, lenient=True)], "")
        chunk = leave_out(chunk, weights[0] != 0, NO_WEIGHT, messages)
    if chunk.row_count == 0:
        return replace(chunk, notes=()), _FirstLook(messages)
    labels = LevelTally.of(chunk, roles.target, _LABEL_ROOM)
    if len(labels.values) > _LABEL_ROOM // 2:
        fit_labels(chunk, roles.target)  # Refuses now what the whole table would be refused for.
    groups = None
    if roles.group is not None:
        groups = Sketch.of(hash_groups(chunk, roles.group, seed, lenient=True))
    # An identifier may have more digits than a float holds.
    candidates = {
        name: kind
        for name, kind in declared.items()
        if name not in as_text and not is_identifier_name(name)
    }
    numbers = dict(zip(*read_plain_columns(chunk, candidates), strict=True))
    unused = [name for name, kind in declared.items() if kind == "ignored"]
    stashed, converted = stash(chunk, numbers, unused)
    last_row = replace(
        chunk, frame=detached(chunk.frame[-1:]), row_numbers=chunk.row_numbers[-1:].copy()
    )
    return stashed, _FirstLook(messages, RowSample.of(chunk), labels, last_row, groups, converted)


def _learn_labels(sample: Table, look: _FirstLook, roles: Roles, positive: Any) -> LabelEncoder:
    labels = learn_labels(sample, sample.find(roles.target), look.labels, positive)
    check_offset(roles, labels)
    (last,) = labels.transform(look.last_row)
    if last >= 0 and look.labels.counts[look.labels.keys == labels.keys[last]].sum() == 1:
        refuse_totals(look.last_row, labels.column)
    return labels


def _labelled(labels: LabelEncoder, chunk: Table) -> Table:
    return chunk.filter(labels.transform(chunk) >= 0) if chunk.row_count else chunk


def _encode_all(
    backend: Backend, chunks: Parts[Table], schema: Schema, dealer: _Dealer | None, name: str
) -> tuple[PartitionedDataset, Messages]:
    encode = partial(_encode, schema, dealer)
    parts, figures = chunks.keep(encode, add_items)
    facts, messages = figures
    if facts.centre is None:
        raise no_usable_rows(name, messages)
    return PartitionedDataset(parts, facts, backend.budget.spare), messages


def _encode(
    schema: Schema, dealer: _Dealer | None, chunk: Table
) -> tuple[Part, tuple[Facts, Messages]]:
    messages, part = Messages(list(chunk.notes)), Part(None)
    chunk, rows = schema.encode_labelled(chunk, messages)
    if rows is not None:
        tickets = None if dealer is None else dealer.tickets(chunk, rows.labels)
        part = Part(rows.block, chunk_number(chunk), tickets)
    return part, (Facts.of(part.block, len(schema.labels.names)), messages)
