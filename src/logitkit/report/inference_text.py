"""An analysis as plain text."""

import textwrap
from collections.abc import Iterable

from rich.cells import cell_len

from logitkit.report.escaping import printable
from logitkit.report.inference_tables import (
    Grid,
    Record,
    coefficient_grids,
    facts,
    figures,
    other_grids,
)

_LEAST_WIDTH, _PROSE_WIDTH = 60, 100
_HEADING_WIDTH = 11


def inference_text(summary: Record, width: int, with_warnings: bool = True) -> str:
    """Odds ratios get a table of their own where one table would be wider than `width`."""
    tables = [_table(grid) for grid in coefficient_grids(summary)]
    if max(cell_len(line) for table in tables for line in table) > width:
        tables = [_table(grid) for grid in coefficient_grids(summary, odds_apart=True)]
    width = max(_LEAST_WIDTH, min(width, _PROSE_WIDTH))
    sections = [_listing(facts(summary), width), *tables, _listing(figures(summary), width)]
    sections += map(_table, other_grids(summary))
    if with_warnings and summary["warnings"]:
        sections.append(_listing((("Warning", each) for each in summary["warnings"]), width))
    return "\n\n".join("\n".join(lines) for lines in sections)


def _listing(pairs: Iterable[tuple[str, str]], width: int) -> list[str]:
    return [
        textwrap.fill(
            printable(sentence),
            width,
            initial_indent=heading.ljust(_HEADING_WIDTH),
            subsequent_indent=" " * _HEADING_WIDTH,
            break_on_hyphens=False,
        )
        for heading, sentence in pairs
    ]


def _table(grid: Grid) -> list[str]:
    rows = [[printable(name), *cells] for name, *cells in (grid.headings, *grid.rows)]
    full = [row for row in rows if len(row) == len(grid.headings)]
    widths = [max(map(len, column)) for column in zip(*full, strict=True)]
    name_width = max(cell_len(row[0]) for row in rows)
    lines = [printable(grid.title)]
    for name, *cells in rows:
        padded = name + " " * (name_width - cell_len(name))
        lines.append("  ".join([padded, *map(str.rjust, cells, widths[1:])]))
    return lines
