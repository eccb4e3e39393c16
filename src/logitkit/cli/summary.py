"""The printed account of a fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from logitkit.arrays import Floats, Integers
from logitkit.cli.terminal import printable
from logitkit.tables.table import count_of
from logitkit.workflow.model import Model
from logitkit.workflow.summary import FitSummary, PlainScores, describe_penalty, describe_scores

_WIDTH = 100
_MOST_NAMES = 8
_MOST_TERMS = 10
_MOST_CLASSES = 20
_TERMS_PER_CLASS = 4
_LONGEST_NAME = 36
_PLAIN_REASONS = ("", "numbers", "free text")
_SCORE_NAMES = {"log_loss": "log loss", "accuracy": "accuracy", "auc": "AUC"}


def print_summary(model: Model, saved_as: Path | None) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width, _WIDTH) if console.is_terminal else _WIDTH
    summary = model.summary
    sections = [_facts(_data_facts(model))]
    if summary["path"]:
        sections.append(_path(summary))
    if summary["terms"]:
        sections.append(_terms(model) if len(model.slopes) == 1 else _terms_by_class(model))
    sections.append(_facts(_result_facts(summary, saved_as)))
    for number, section in enumerate(sections):
        if number:
            console.print()
        # Line by line, because a table pads its lines with spaces.
        for segments in console.render_lines(section, pad=False):
            line = Text.assemble(*((part.text, part.style or "") for part in segments))
            line.rstrip()
            console.print(line)


def _facts(facts: Iterator[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", min_width=11, no_wrap=True)
    table.add_column(overflow="fold")
    for heading, sentence in facts:
        table.add_row(heading, printable(sentence))
    return table


def _data_facts(model: Model) -> Iterator[tuple[str, str]]:
    summary = model.summary
    names, counts = [_short(name) for name in summary["classes"]], summary["class_rows"]
    shares = [f"{name} ({count:,})" for name, count in zip(names, counts, strict=True)]
    if len(names) == 2:
        yield "Target", f"{summary['target']}: modelling {shares[1]} against {shares[0]}"
    else:
        yield "Target", f"{summary['target']}: {len(names):,} classes, {_some(shares, 4)}"
    yield "Data", f"{count_of(summary['rows'], 'row')}, {count_of(summary['terms'], 'term')}"
    listed = defaultdict(list)
    for column in model.schema.encoder.columns:
        reason = f" ({column.reason})" if column.reason not in _PLAIN_REASONS else ""
        listed[column.kind].append(_short(column.name) + reason)
    for kind in ("numeric", "categorical", "text", "ignored"):
        if listed[kind]:
            yield kind.capitalize(), _some(listed[kind], _MOST_NAMES)
    for note in summary["notes"]:
        yield "Note", note
    yield "Validation", summary["validation"]["description"]


def _result_facts(summary: FitSummary, saved_as: Path | None) -> Iterator[tuple[str, str]]:
    chosen = ", the lowest validation log loss" if len(summary["path"]) > 1 else ""
    state = "" if summary["converged"] else "; the fit did not converge"
    yield "Penalty", describe_penalty(summary["C"]) + chosen + state
    scored = "validation" if summary["path"] else "training"
    yield "Scores", f"{scored} {describe_scores(summary['scores'])}"
    yield "Model", f"saved as {saved_as}" if saved_as else "not saved; add --model FILE to keep it"


def _path(summary: FitSummary) -> Table:
    names = [_SCORE_NAMES[name] for name in summary["scores"]]
    headings = ["C", "l2", "objective"]
    for part in ("training", "validation"):
        headings += [f"{part}\n{names[0]}", *names[1:]]
    table = _table(headings)
    table.add_column()
    for point in summary["path"]:
        is_chosen = point["C"] == summary["C"]
        table.add_row(
            "inf" if point["C"] is None else f"{point['C']:.4g}",
            f"{point['l2']:.4g}",
            f"{point['objective']:.7g}" if point["objective"] < 1 else f"{point['objective']:.2f}",
            *_score_cells(point["train"]),
            *_score_cells(point["validation"]),
            ("*" if is_chosen else "") + ("" if point["converged"] else "!"),
            style="bold" if is_chosen else None,
        )
    if not all(point["converged"] for point in summary["path"]):
        table.caption = "! did not converge"
    return table


def _score_cells(scores: PlainScores) -> list[str]:
    return ["-" if value is None else f"{value:.4f}" for value in scores.values()]


def _terms(model: Model) -> Table:
    slopes, effects = model.slopes[0], _effects(model)[0]
    sides = [_largest(effects, _MOST_TERMS), _largest(-effects, _MOST_TERMS)]
    is_scaled = any((slopes[side] != effects[side]).any() for side in sides)
    both = Table.grid(padding=(0, 4))
    tables = []
    for name, side in zip(reversed(model.summary["classes"]), sides, strict=True):
        table = _table([f"Towards {_short(name)}"], "left")
        for heading in ["coefficient", "per SD"][: 1 + is_scaled]:
            table.add_column(heading, justify="right", no_wrap=True)
        for term, at in zip(model.schema.encoder.terms_at(side), side, strict=True):
            per_sd = "" if effects[at] == slopes[at] else f"{effects[at]:+.3f}"
            table.add_row(*[_short(term), f"{slopes[at]:+#.4g}", per_sd][: 2 + is_scaled])
        tables.append(table)
    both.add_row(*tables)
    both.add_row(f"(intercept) {model.intercepts[0]:+#.4g}")
    return both


def _terms_by_class(model: Model) -> Table:
    table = _table(["Class", "Most positive terms", "Most negative terms"], "left")
    names, terms_at = model.summary["classes"], model.schema.encoder.terms_at
    for name, effects in zip(names[:_MOST_CLASSES], _effects(model), strict=False):
        sides = _largest(effects, _TERMS_PER_CLASS), _largest(-effects, _TERMS_PER_CLASS // 2)
        table.add_row(_short(name), *(", ".join(map(_short, terms_at(side))) for side in sides))
    if len(names) > _MOST_CLASSES:
        table.caption = (
            f"and {len(names) - _MOST_CLASSES:,} more; Model.coefficients() has them all"
        )
    return table


def _effects(model: Model) -> Floats:
    """Coefficients as the penalty saw them, in which columns with different units compare."""
    slopes = model.slopes
    return slopes * model.schema.encoder.scales if model.summary["standardized"] else slopes


def _largest(values: Floats, count: int) -> Integers:
    """The positions of the largest positive values, the largest first."""
    top = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    top = top[np.argsort(-values[top], kind="stable")]
    return top[values[top] > 0]


def _table(headings: Sequence[str], justify: JustifyMethod = "right") -> Table:
    table = Table(box=None, pad_edge=False, caption_justify="left")
    for heading in headings:
        table.add_column(heading, justify=justify, overflow="fold")
    return table


def _some(items: Sequence[str], most: int) -> str:
    if len(items) <= most + 4:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "...")
