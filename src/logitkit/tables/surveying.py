"""Learn the encoding of a table that is seen only in chunks.

A sample of its rows tells how each column is written: as numbers, dates, levels or prose. All that
the model holds, and whether a column is of use, is then worked out from every row, by the rules
that `fit_encoder` applies to a whole table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import polars as pl

from logitkit.data.parts import Parts
from logitkit.tables import guessing
from logitkit.tables.date_spelling import read_days
from logitkit.tables.dates import DateColumn, DateFigures
from logitkit.tables.decisions import (
    IDENTIFIER,
    NUMBER_CURE,
    PAIRS_REASON,
    Decision,
    judge_dates,
    judge_levels,
)
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.fitting import (
    blank_number,
    block_columns,
    build_encoder,
    decide_columns,
    fit_numbers,
    resolve,
)
from logitkit.tables.numbers import NumberColumn, Summary, read_numbers, summarise
from logitkit.tables.options import ColumnOptions
from logitkit.tables.pairs import PairFigures, PairsColumn
from logitkit.tables.table import Table, quote
from logitkit.tables.tallies import LevelTally, Sketch
from logitkit.tables.texts import TextColumn, documents, naming_column, text_settings

# From a chunk to figures that can be added.
Measure: TypeAlias = Callable[[Table], Any]

_SPELLING_BYTES = 400


@dataclass(frozen=True)
class Room:
    tally_bytes: float
    """For the levels of all columns together, and as much again for their words."""
    terms: int
    """The most terms that text may give."""


class Survey:
    """`sample` has the cells as they were read."""

    def __init__(self, sample: Table, options: ColumnOptions, reserved: Sequence[str]) -> None:
        self._sample, self._options = sample, options
        self._declared, self._wanted = resolve(sample, options, reserved)
        self._decisions, names, _ = decide_columns(sample, self._declared, self._wanted)
        self.numbers = [
            blank_number(sample, name, self._declared, self._decisions) for name in names
        ]
        self.notes: list[str] = []

    def learn(
        self, chunks: Parts[Table], usable: Callable[[Table], Table], room: Room
    ) -> TableEncoder:
        """`usable` leaves out the rows of a chunk that the fit will not use."""
        sample, declared, decisions = self._sample, self._declared, self._decisions

        def gather(measures: dict[Any, Measure]) -> dict[Any, Any]:
            return chunks.reduce(partial(_measure, usable, measures), _add) if measures else {}

        counted = {name: each.words for name, each in decisions.items() if each.words is not None}
        dated = {name: _day_first(each) for name, each in decisions.items() if each.is_dated}
        levels = partial(
            LevelTally.of, room=int(room.tally_bytes / _SPELLING_BYTES / (len(counted) or 1))
        )
        found = gather(
            {None: partial(_summarise, self.numbers)}
            | {name: partial(levels, name=name) for name in counted}
            | {name: partial(_date_figures, name, order) for name, order in dated.items()}
            | self._block_measures([name for name in decisions if name not in counted], room)
        )
        for name, words in counted.items():
            decisions[name] = self._judge_levels(name, found.pop(name), words)
        for name, order in dated.items():
            decisions[name] = judge_dates(name, found[name], order)

        def as_identifier(name: str, at: int, share: float | None) -> Decision | None:
            blank = self.numbers[at]
            closer = partial(_sketch, blank) if share else partial(levels, name=name)
            seen = gather({"fractions": partial(_has_fractions, blank), "values": closer})
            if seen["fractions"]:
                return None
            if share is None:
                return self._judge_levels(name, seen["values"], words=1)
            differ = seen["values"].could_reach(share * found[None].rows)
            return Decision("ignored", IDENTIFIER) if differ else None

        numbers = fit_numbers(
            self.numbers, found[None], declared, self._wanted, decisions, as_identifier
        )
        names = block_columns(sample, self._options, declared, decisions)
        # Short texts are told from levels only once their levels have been counted.
        found |= gather(self._block_measures([name for name in names if name not in found], room))
        blocks = [self._block(name, found.pop(name), room.terms // len(names)) for name in names]
        return build_encoder(sample, declared, decisions, numbers, blocks)

    def _block_measures(self, names: list[str], room: Room) -> dict[Any, Measure]:
        texts = [name for name in names if self._decisions[name].kind == "text"]
        pairs = [name for name in names if self._decisions[name].reason == PAIRS_REASON]
        share = room.tally_bytes / (len(texts) or 1)
        measures: dict[Any, Measure] = {name: partial(_pair_figures, name) for name in pairs}
        return measures | {
            name: partial(_tally_terms, name, self._options, share) for name in texts
        }

    def _judge_levels(self, name: str, tally: LevelTally, words: float) -> Decision:
        decision = judge_levels(name, tally, name in self._wanted, words)
        if decision.column is not None and not tally.is_complete:
            self.notes.append(
                f"Column {quote(name)} has about {tally.count_filled()[0]:,} levels, too many to "
                "count in this much memory, so its rarest have no term and count as neutral. "
                "A larger --memory would pool them."
            )
        return decision

    def _block(self, name: str, figures: Any, most_terms: int) -> PairsColumn | TextColumn:
        if isinstance(figures, PairFigures):
            return figures.column(name, self._sample.name)
        encoder, fewest = figures.encoder(most_terms)
        if fewest is not None:
            self.notes.append(
                f"Column {quote(name)} has too many words and pairs for this much memory, so only "
                f"the {encoder.term_count:,} commonest are used, each counted in {fewest:,} rows "
                "or more. A larger --memory would keep more."
            )
        return TextColumn(name, encoder)


def _day_first(decision: Decision) -> bool | None:
    return decision.column.day_first if isinstance(decision.column, DateColumn) else None


def _measure(
    usable: Callable[[Table], Table], measures: dict[Any, Measure], chunk: Table
) -> dict[Any, Any]:
    chunk = usable(chunk)
    return {key: measure(chunk) for key, measure in measures.items()} if chunk.row_count else {}


def _add(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    return {key: first[key] + second[key] for key in first} if first and second else first or second


def _summarise(columns: list[NumberColumn], chunk: Table) -> Summary:
    return summarise(read_numbers(chunk, columns, NUMBER_CURE))


def _has_fractions(column: NumberColumn, chunk: Table) -> int:
    return int(not guessing.is_whole(read_numbers(chunk, [column], NUMBER_CURE)[0]))


def _sketch(column: NumberColumn, chunk: Table) -> Sketch:
    values = read_numbers(chunk, [column], NUMBER_CURE)[0]
    return Sketch.of(pl.Series(values).hash().to_numpy())


def _date_figures(name: str, day_first: bool | None, chunk: Table) -> DateFigures:
    return DateFigures.of(read_days(chunk, name, day_first))


def _pair_figures(name: str, chunk: Table) -> PairFigures:
    return PairFigures.of(chunk, name)[0]


def _tally_terms(name: str, options: ColumnOptions, room_bytes: float, chunk: Table) -> Any:
    from logitkit.text.tally import GivenTally, TermTally

    with naming_column(chunk, name):
        settings, texts = text_settings(options), documents(chunk, name)
        if settings.vocabulary is not None:
            return GivenTally.of(texts, settings)
        return TermTally.of(texts, settings, room_bytes)
