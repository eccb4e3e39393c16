"""The printed account of a fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rich.columns import Columns
from rich.console import Console, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from logitkit.arrays import Floats
from logitkit.report.escaping import printable
from logitkit.report.terms import bare_terms
from logitkit.selection.ranking import largest
from logitkit.tables.table import count_of
from logitkit.workflow.model import Model
from logitkit.workflow.summary import (
    SCORE_NAMES,
    Evaluation,
    FitSummary,
    PlainScores,
    chosen_path,
    count_used,
    describe_choice,
    describe_scores,
)

_LEAST_WIDTH, _WIDTH = 80, 100
_MOST_NAMES = 8
_MOST_TERMS = 10
_MOST_CLASSES = 20
_LONGEST_NAME = 32
_MOST_POINTS = 15


def print_summary(model: Model, saved_as: Path | None, report: Path | None) -> None:
    console, summary = _console(), model.summary
    sections: list[RenderableType] = [_facts(_data_facts(model))]
    if summary["path"]:
        sections.append(_path(summary, tight=console.width < _WIDTH))
    if model.slopes.any():
        sections.append(_terms(model) if len(model.slopes) == 1 else _terms_by_class(model))
    _print(console, [*sections, _facts(_result_facts(model, saved_as, report))])


def print_evaluation(result: Evaluation) -> None:
    print(f"{count_of(result['rows'], 'row')}: {describe_scores(result['scores'])}")
    if result["threshold"] is not None:
        print(f"Accuracy, precision and recall are at the threshold {result['threshold']:g}.")
    table = _table(["Class", "rows", "precision", "recall"])
    table.columns[0].justify = "left"
    for each in result["classes"]:
        shares = _score_cells({"precision": each["precision"], "recall": each["recall"]})
        table.add_row(printable(each["name"]), f"{each['rows']:,}", *shares)
    print()
    _print(_console(), [table])


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(_LEAST_WIDTH, min(console.width, _WIDTH)) if console.is_terminal else _WIDTH
    return console


def _print(console: Console, sections: Sequence[RenderableType]) -> None:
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
        reason = column.reason.removeprefix("numbers").removeprefix(", with ")
        listed[column.kind].append(_short(column.name) + (reason and f" ({reason})"))
    for kind in ("numeric", "categorical", "text", "ignored"):
        if listed[kind]:
            yield (
                kind.capitalize(),
                _some(listed[kind], _MOST_NAMES * (4 if kind == "ignored" else 1)),
            )
    for note in summary["notes"]:
        yield "Note", note
    yield "Validation", summary["validation"]["description"]


def _result_facts(
    model: Model, saved_as: Path | None, report: Path | None
) -> Iterator[tuple[str, str]]:
    summary = model.summary
    yield "Penalty", describe_choice(summary).replace(", chosen", ", chosen (*)")
    if summary["l1_ratio"] > 0:
        yield "Terms", f"{count_used(model.slopes):,} of {summary['terms']:,} are not zero"
    if not summary["converged"]:
        yield "Caution", "the fit did not converge; see the warning"
    scored = "validation" if summary["path"] else "training"
    yield "Scores", f"{scored} {describe_scores(summary['scores'])}"
    if model.threshold is not None:
        name = _short(summary["classes"][1])
        yield "Threshold", f"{name} is predicted from a probability of {model.threshold:g} up"
    yield "Model", f"saved as {saved_as}" if saved_as else "not saved; add --model FILE to keep it"
    if report is not None:
        yield "Report", f"written to {report}"


def _path(summary: FitSummary, tight: bool) -> Table:
    path, is_ridge = chosen_path(summary), summary["l1_ratio"] == 0
    names = [SCORE_NAMES[name] for name in summary["scores"]]
    headings = ["C", *["l2"] * is_ridge, "objective"]
    for part in ("training", "validation"):
        headings += [f"{part}\n{names[0]}", *names[1:]]
    table = _table(headings)
    table.add_column()
    table.padding = (0, 0, 0, 1) if tight else (0, 1)
    shown = path
    if len(path) > _MOST_POINTS:
        spaced = set(np.linspace(0, len(path) - 1, _MOST_POINTS - 4).round())
        shown = [each for at, each in enumerate(path) if at in spaced or each["C"] == summary["C"]]
    for point in shown:
        is_chosen = point["C"] == summary["C"]
        table.add_row(
            "inf" if point["C"] is None else f"{point['C']:.4g}",
            *[f"{point['l2']:.4g}"] * is_ridge,
            f"{point['objective']:.4f}",
            *_score_cells(point["train"]),
            *_score_cells(point["validation"]),
            ("*" if is_chosen else "") + ("" if point["converged"] else "!"),
            style="bold" if is_chosen else None,
        )
    captions = [] if all(point["converged"] for point in shown) else ["! did not converge"]
    if len(shown) < len(summary["path"]):
        captions.append(f"{len(shown)} of {len(summary['path'])} penalties; --json has them all")
    table.caption = "; ".join(captions) or None
    return table


def _score_cells(scores: PlainScores) -> list[str]:
    return ["-" if value is None else f"{value:.4f}" for value in scores.values()]


def _terms(model: Model) -> Columns:
    slopes, effects = model.slopes[0], _effects(model)[0]
    sides = [largest(effects, _MOST_TERMS), largest(-effects, _MOST_TERMS)]
    is_scaled = any((slopes[side] != effects[side]).any() for side in sides)
    tables = []
    for name, side in zip(reversed(model.summary["classes"]), sides, strict=True):
        table = _table([f"Towards {_short(name)}"], "left")
        for heading in ["coefficient", "per SD"][: 1 + is_scaled]:
            table.add_column(heading, justify="right", no_wrap=True)
        for term, at in zip(model.schema.encoder.terms_at(side), side, strict=True):
            per_sd = "" if effects[at] == slopes[at] else f"{effects[at]:+.3f}"
            table.add_row(*[_short(term), f"{slopes[at]:+#.4g}", per_sd][: 2 + is_scaled])
        tables.append(table)
    tables[0].add_row("(intercept)", f"{model.intercepts[0]:+#.4g}", style="dim")
    return Columns(tables, padding=(1, 3))


def _terms_by_class(model: Model) -> Table:
    names, encoder = model.summary["classes"], model.schema.encoder

    def listed(effects: Floats, count: int) -> str:
        return ", ".join(map(_short, bare_terms(encoder, largest(effects, count))))

    table = _table(["Class", "Most positive terms", "Most negative terms"], "left")
    table.columns[0].no_wrap = True
    for name, effects in zip(names[:_MOST_CLASSES], _effects(model), strict=False):
        table.add_row(_short(name), listed(effects, 3), listed(-effects, 2))
    if len(names) > _MOST_CLASSES:
        table.caption = (
            f"and {len(names) - _MOST_CLASSES:,} more; Model.coefficients() has them all"
        )
    return table


def _effects(model: Model) -> Floats:
    """Coefficients per standard deviation, unless the user has said that the units compare."""
    slopes = model.slopes
    return slopes * model.diagnostics.spreads if model.summary["standardized"] else slopes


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
