"""Where the table starts in a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from logitkit.errors import InputError
from logitkit.tables.limits import check_column_count
from logitkit.tables.options import ReadOptions
from logitkit.tables.spelling import MISSING_MARKERS
from logitkit.tables.table import count_of, name_key, quote

Rows = Sequence[Sequence[str]]

_MOST_TITLE_ROWS = 50
# Enough of a wide row to judge it by, from each end.
_JUDGED_COLUMNS = 50
_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d[-\d.,:/' \xa0\u202f]*([eE][-+]?\d+)?[ %€)]*")
_POSITIONAL_NAME = re.compile(r"column\d+")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: Sequence[str] | None
    """The header's cells as they are written."""
    first_row: int
    """The position of the first row of data."""
    notes: tuple[str, ...]


def find_layout(rows: Rows, options: ReadOptions, expected: Sequence[str], source: str) -> Layout:
    """Judge by the first rows of a file. A row that holds `expected` names is the header."""
    skipped = options.skip_rows or 0
    filled = [at for at in range(skipped, len(rows)) if any(map(str.strip, rows[at]))]
    if not filled:
        raise InputError(f"{source} has no rows{' after --skip-rows' if skipped else ''}.")
    width = usual_width([rows[at] for at in filled])[0]
    check_column_count(width, source)
    candidates = filled[: 1 if options.skip_rows is not None else _MOST_TITLE_ROWS]
    fullest = max(_filled_count(rows[at]) for at in filled[:_MOST_TITLE_ROWS])
    wide = [at for at in candidates if _spans_table(rows[at], width, fullest)] or candidates

    named = None if options.header is False else _row_naming(rows, wide, expected)
    start = named
    if start is None:
        whole = (at for at in wide if len(_complete_header(rows, at)) >= width)
        start = next(whole, wide[0])
    has_header = options.header
    if has_header is None and named is None:
        by_position = expected and all(_POSITIONAL_NAME.fullmatch(name) for name in expected)
        body = [rows[at] for at in filled if at > start and len(rows[at]) == len(rows[start])]
        body = [row for row in body if row != rows[start]]
        has_header = _looks_like_header(rows[start], body, doubtful=bool(by_position))
    if has_header is False:
        # Without a header below it, a row with few cells filled may be data and is not skipped.
        start = next(at for at in filled if len(rows[at]) > 1 or width == 1 or at == start)

    notes = []
    if titles := filled.index(start):
        title = " ".join(" ".join(rows[filled[0]]).split())
        notes.append(
            f"Skipped {count_of(titles, 'row')} above the table in {source}, "
            f"starting with {quote(title)}."
        )
    if has_header is False:
        if options.header is None:
            notes.append(f"{source} has no header, so its columns are column1 to column{width}.")
        return Layout(positional_names(width), None, start, tuple(notes))
    header = _complete_header(rows, start)
    names, renamed = name_columns(header)
    return Layout(names, header, start + 1, (*notes, *renamed))


def usual_width(rows: Rows) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    return max(Counter(map(len, rows)).items(), key=lambda pair: (pair[1], pair[0]))


def looks_like_number(cell: str) -> bool:
    return len(cell) < 100 and _NUMBER.fullmatch(cell.strip()) is not None


def positional_names(count: int) -> list[str]:
    return [f"column{at + 1}" for at in range(count)]


def name_columns(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Distinct names without padding, and a note for each name that was there twice."""
    wanted = [" ".join(cell.split()) or f"column{at + 1}" for at, cell in enumerate(header)]
    # Polars takes "*" and "^...$" for patterns. A space, which names may carry, keeps them plain.
    wanted = [name + " " * bool(re.fullmatch(r"\*|\^.*\$", name)) for name in wanted]
    taken, uses = set(wanted), Counter[str]()
    names, notes = [], []
    for name in wanted:
        uses[name] += 1
        if uses[name] == 1:
            names.append(name)
            continue
        while f"{name}_{uses[name]}" in taken:
            uses[name] += 1
        names.append(f"{name}_{uses[name]}")
        taken.add(names[-1])
        notes.append(f"Two columns are called {quote(name)}; the later is now {quote(names[-1])}.")
    return names, notes[:5]


def find_margins(frame: pl.DataFrame, layout: Layout) -> list[str]:
    """The columns that have neither name nor content, as a trailing separator leaves."""
    if layout.header is None:
        return []
    unnamed = [name for name, cell in zip(layout.names, layout.header, strict=True) if not cell]
    return [name for name in unnamed if frame[name].null_count() == frame.height]


def _filled_count(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _spans_table(row: Sequence[str], width: int, fullest: int) -> bool:
    """Whether a row is as wide as the table, which a title is not."""
    # A saved data frame leaves the first cell of its header empty.
    count = _filled_count(row) + (row[0] == "" and len(row) == 2)
    return 2 * count > min(width, fullest) and len(row) >= width - 1


def _row_naming(rows: Rows, candidates: list[int], expected: Sequence[str]) -> int | None:
    """The first of the rows that hold most of the expected names."""
    # A number can be a column's name, but finding it in a row does not make that row a header.
    keys = {name_key(name) for name in expected if not looks_like_number(str(name))}
    best, best_count = None, 0
    for at in candidates if keys else ():
        count = len(keys.intersection(map(name_key, rows[at])))
        if count > best_count:
            best, best_count = at, count
        # Below a row that holds a number, a match would be a value or a second table.
        if count == len(keys) or any(map(looks_like_number, rows[at][:_JUDGED_COLUMNS])):
            break
    return best


def _looks_like_header(first: Sequence[str], body: Rows, doubtful: bool) -> bool:
    """When `doubtful`, as when `column3` is asked for, only words above numbers are a header."""
    width = len(first)
    if not doubtful and width > 2 and list(first) == [str(at) for at in range(width)]:
        return True  # What pandas writes for unnamed columns.
    data_votes = header_votes = 0
    for at in {*range(width)[:_JUDGED_COLUMNS], *range(width)[-_JUDGED_COLUMNS:]}:
        top, *below = (row[at].strip().lower() for row in (first, *body[:100]))
        if top in MISSING_MARKERS:
            continue
        below = [cell for cell in below if cell not in MISSING_MARKERS]
        if looks_like_number(top) or top in below:
            data_votes += 1
        elif 2 * sum(map(looks_like_number, below)) > len(below):
            return True
        elif 2 * len(set(below)) <= len(below):
            header_votes += 1
    return not doubtful and header_votes >= data_votes


def _complete_header(rows: Rows, start: int) -> list[str]:
    """A header is one cell short when rows end in a separator, or start with R's row names."""
    header = list(rows[start])
    below = [row for row in rows[start + 1 :] if any(row)]
    if not below or any(len(row) != len(header) + 1 for row in below):
        return header
    if not any(row[-1].strip() for row in below):
        return [*header, ""]
    if len(below) > 2 and all(row[0] == str(at + 1) for at, row in enumerate(below)):
        return ["", *header]
    return header
