"""Read a numeric column in SQL, whether the table holds it as numbers or as text.

A bare cast will not do: SQLite reads `NA` as 0 and `1,234` as 1, and the others stop.
"""

from logitkit.export.parts import NumberPart
from logitkit.export.spellings import PRINTABLE_ASCII
from logitkit.export.sql_syntax import DIGITS, Step, as_double, as_text, case, number, text
from logitkit.tables.numbers import LARGEST, NumberColumn
from logitkit.tables.spelling import MISSING_MARKERS

# PostgreSQL stops when a product rounds to 0.
_SMALLEST = 1e-200


def read_number(part: NumberPart, source: str, name: str, has_comma: bool) -> list[Step]:
    """Steps that end in the filled number `name`, and in `name_missing` if that has an effect."""
    column, steps = part.column, []
    cell, spelled = source, f"lower(trim({as_text(source)}))"
    if has_comma or column.unit or _may_be_flag(column):
        steps = [{name: step} for step in _make_plain(column, source, name, has_comma)]
        cell, spelled = name, f"lower({name})"

    value, missing = as_double(cell), _is_marker(spelled)
    sizes = {f"abs({value}) < {_SMALLEST}": "0", f"abs({value}) <= {LARGEST}": value}
    branches = {
        _is_short_decimal(as_text(cell)): value,
        _is_number(spelled): case(sizes),
    }
    if column.lenient:
        missing = f"({missing} OR {_is_word(spelled, column.unit)})"
    if part.may_be_missing:
        branches[missing] = number(column.fill)
    last = {name: case(branches)}
    if part.if_missing.any():
        last[f"{name}_missing"] = case({missing: "1"}, "0")
    return [*steps, last]


def _may_be_flag(column: NumberColumn) -> bool:
    """Whether its spread is that of 0s and 1s, so that a table may hold it as booleans."""
    spread = column.fill * (1 - column.fill)
    return spread / 4 <= column.scale**2 <= spread * 1.001


def _make_plain(column: NumberColumn, source: str, name: str, has_comma: bool) -> list[str]:
    """Steps that rewrite the cell as text with no unit and a decimal point."""
    cell = f"trim({as_text(source)})"
    if has_comma:
        # A point may group thousands in text, so it must not pass as a plain number.
        as_it_is = f"{_is_typed(source)} OR {_is_marker(f'lower({cell})')}"
        cell = case({as_it_is: cell}, f"replace(replace({cell}, '.', '|'), ',', '.')")
    steps = [cell]
    if column.unit:
        unit, size = text(column.unit), len(column.unit)
        after, before = f"substr({name}, {size + 1})", f"substr({name}, 1, length({name}) - {size})"
        signed = f"'-' || substr({name}, {size + 2})"
        tests = {
            f"{name} = {unit} || {after}": f"ltrim({after})",
            f"substr({name}, 1, {size + 1}) = '-' || {unit}": signed,
            f"length({name}) > {size} AND {name} = substr({name}, 1, "
            f"abs(length({name}) - {size})) || {unit}": f"rtrim({before})",
        }
        # A unit alone, or with a missing marker, is not a missing cell.
        steps.append(case({_is_marker(f"lower({name})"): name}, _unless_marker(case(tests, name))))
    if _may_be_flag(column):
        steps.append(case({"'true'": "'1'", "'false'": "'0'"}, name, subject=name))
    return steps


def _unless_marker(cell: str) -> str:
    return case({_is_marker(f"lower({cell})"): "'|'"}, cell)


def _is_typed(cell: str) -> str:
    """Whether a cell is a number rather than text; the engines share no function for it."""
    # SQLite sorts every number before any text. The others give '00' the column's type.
    sorts_first = f"coalesce({cell}, {cell}) < '+0' AND {as_text(cell)} >= '+0'"
    zero = as_text(f"coalesce(nullif({cell}, {cell}), '00')")
    return f"({sorts_first}) OR {zero} <> '00'"


def _is_marker(spelled: str) -> str:
    # DuckDB would plan a join for each long IN list. No cell in lower case holds the separator.
    markers = "X" + "X".join(sorted(MISSING_MARKERS)) + "X"
    found = f"'X' || coalesce({spelled}, '') || 'X'"
    return f"length(replace({text(markers)}, {found}, '')) < {len(markers)}"


def _is_short_decimal(spelled: str) -> str:
    """A quick test that most cells pass."""
    return (
        f"length({spelled}) BETWEEN 1 AND 99 AND {spelled} <> '.' "
        f"AND trim({spelled}, {DIGITS}) IN ('', '.')"
    )


def _is_number(spelled: str) -> str:
    """[-+]digits[.digits][e[-+]digits], without the regular expressions that SQLite lacks."""
    unsigned = f"ltrim({spelled}, '+-')"
    tests = [
        f"ltrim(rtrim({unsigned}, {DIGITS}), '.0123456789') IN ('', 'e', 'e+', 'e-')",
        f"ltrim(substr(ltrim({unsigned}, '.') || 'x', 1, 1), {DIGITS}) = ''",
        f"ltrim(substr({spelled} || 'x', 1, 2), '+-') <> ''",
        f"rtrim({spelled}, 'e+-') = {spelled}",
        f"{spelled} NOT LIKE '%.%.%'",
    ]
    return " AND ".join(tests)


def _is_word(spelled: str, unit: str) -> str:
    """Whether a cell is certainly no number in any of the ways that people write them."""
    numeral = text("0123456789e+-., '()|" + unit.lower())
    return f"(ltrim({spelled}, {text(PRINTABLE_ASCII)}) = '' AND ltrim({spelled}, {numeral}) <> '')"
