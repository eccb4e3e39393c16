"""A model as one SELECT that SQLite, DuckDB and PostgreSQL all run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from logitkit.errors import InputError
from logitkit.export.parts import Parts, take_apart
from logitkit.export.spellings import ascii_lookalikes
from logitkit.export.sql_levels import LOOKALIKES, read_level
from logitkit.export.sql_numbers import read_number
from logitkit.export.sql_syntax import Step, as_double, case, identifier, number, pick, text, total
from logitkit.tables.table import quote
from logitkit.workflow.model import Model

# PostgreSQL's limit for one SELECT, which is the lowest of the three.
_MOST_COLUMNS = 1664
_MOST_COEFFICIENTS = 1_000_000
# PostgreSQL stops when exp rounds to 0.
_LOWEST_EXPONENT = -700
_RIVALS = 8
# Keeps an engine from pasting each step into the next, which would multiply the work. As a
# subquery, the limit also lowers PostgreSQL's estimate of the cost, so that it does not compile
# the query to machine code, which takes seconds for every few columns.
_FENCE = "LIMIT (SELECT 4000000000000000000) OFFSET 0"


def to_sql(model: Model, table: str | Sequence[str] = "data", keep: Sequence[str] = ()) -> str:
    """One SELECT that gives the columns of `Model.predict_table` for each row of `table`.

    `table` is a name, `schema.name`, or a list of such parts to be taken as they are. `keep`
    names columns to copy, such as a key. A row with a cell that cannot be read exactly gets NULL.
    """
    parts = _without_unused(take_apart(model, "SQL"))
    keep = [keep] if isinstance(keep, str) else list(keep)
    path = table.split(".") if isinstance(table, str) else list(table)
    outputs = [*keep, "prediction", *(f"p_{name}" for name in parts.classes)]
    inputs = [part.column.name for part in parts.numbers]
    inputs += [part.column.name for part in parts.levels]
    if not (path and all(path)):
        raise InputError(f"--table needs a name such as data or sales.customers, not {table!r}.")
    _check_distinct(inputs, "The model reads", "Rename one and fit again.")
    _check_distinct(outputs, "--keep would give the output", "Leave one out.")
    _check_size(parts, len(inputs))

    kept = {f"kept{at}": _source(name) for at, name in enumerate(keep, 1)}
    steps = [*_read_columns(parts), _score(parts), *_softmax(len(parts.classes))]
    steps = [(_carry(kept) if at else kept) | step for at, step in enumerate(steps)]
    _check_width(max(len(outputs), *map(len, steps)), len(inputs), len(parts.classes))
    results = zip(map(identifier, outputs), [*kept, *_results(parts)], strict=True)
    return _write(dict(results), steps, path)


def _without_unused(parts: Parts) -> Parts:
    numbers = [part for part in parts.numbers if part.slopes.any() or part.if_missing.any()]
    levels = [part for part in parts.levels if part.effects.any()]
    return replace(parts, numbers=numbers, levels=levels)


def _check_distinct(names: list[str], opening: str, cure: str) -> None:
    # Only the case of ASCII letters is ignored, and that is what bytes.lower changes.
    counts = Counter(name.encode().lower() for name in names)
    if alike := [name for name in names if counts[name.encode().lower()] > 1]:
        raise InputError(
            f"{opening} two columns that SQL takes for {quote(alike[0])}, ignoring case. {cure}"
        )


def _check_size(parts: Parts, input_count: int) -> None:
    _check_width(input_count, input_count, len(parts.classes))
    terms = len(parts.numbers) + sum(len(part.effects) for part in parts.levels)
    if (count := terms * len(parts.classes)) > _MOST_COEFFICIENTS:
        raise InputError(
            f"The model has {count:,} coefficients, and a query may have {_MOST_COEFFICIENTS:,}. "
            "Use --to onnx."
        )


def _check_width(width: int, input_count: int, class_count: int) -> None:
    if width > _MOST_COLUMNS:
        raise InputError(
            f"A query over {input_count:,} columns and {class_count:,} classes would be "
            f"{width:,} columns wide, and PostgreSQL allows {_MOST_COLUMNS:,}. "
            "Use --to onnx, or fit on fewer columns."
        )


def _source(name: str) -> str:
    # Unqualified, a column that the table lacks would be a string to SQLite.
    return f"t.{identifier(name)}"


def _carry(step: Step) -> Step:
    return {name: name for name in step}


def _read_columns(parts: Parts) -> list[Step]:
    """Steps that end in x1, x2, ... for the numbers and level1, level2, ... for the levels."""
    marks = {part.column.decimal for part in parts.numbers} - {None}
    readers = [
        read_number(
            part, _source(part.column.name), f"x{at}", _has_comma(part.column.decimal, marks)
        )
        for at, part in enumerate(parts.numbers, 1)
    ]
    readers += [
        read_level(part.column, _source(part.column.name), f"level{at}")
        for at, part in enumerate(parts.levels, 1)
    ]
    steps: list[Step] = [{} for _ in range(max(map(len, readers), default=0))]
    for reader in readers:
        for at, step in enumerate(steps):
            step |= reader[at] if at < len(reader) else _carry(reader[-1])
    if parts.levels:
        steps[0][LOOKALIKES] = text(ascii_lookalikes())
        for step in steps[1:-2]:
            step[LOOKALIKES] = LOOKALIKES
    return steps


def _has_comma(own: str | None, marks: set[str | None]) -> bool:
    return own == "," or marks == {","}


def _score(parts: Parts) -> Step:
    scores = {}
    for code, intercept in enumerate(parts.intercepts):
        terms = [as_double(number(intercept))]
        for at, part in enumerate(parts.numbers, 1):
            slopes = {f"x{at}": part.slopes[code], f"x{at}_missing": part.if_missing[code]}
            terms += [f"{number(slope)} * {name}" for name, slope in slopes.items() if slope]
        for at, levels in enumerate(parts.levels, 1):
            if (effects := levels.effects[:, code]).any():
                terms.append(pick(f"level{at}", [*map(number, effects), as_double("0")]))
        scores[f"score{code}"] = total(terms)
    return scores


def _softmax(class_count: int) -> list[Step]:
    """Steps that end in each class's `odds` against the `likeliest`, and their `total`."""
    scores = [f"score{code}" for code in range(class_count)]
    steps, rivals = [], scores
    # The engines share no function for the greatest of several values.
    while len(rivals) > 1:
        heats = range(0, len(rivals), _RIVALS)
        winners = {f"top{at // _RIVALS}": _greatest(rivals[at : at + _RIVALS]) for at in heats}
        steps.append({score: score for score in scores} | winners)
        rivals = list(winners)
    odds = {
        f"odds{code}": case({f"{score} - top0 < {_LOWEST_EXPONENT}": "0"}, f"exp({score} - top0)")
        for code, score in enumerate(scores)
    }
    likeliest = case({score: str(code) for code, score in enumerate(scores)}, subject="top0")
    step = odds | {"likeliest": likeliest}
    return [*steps, step, _carry(step) | {"total": total(list(odds))}]


def _greatest(names: list[str]) -> str:
    branches = {
        " AND ".join(f"{name} >= {other}" for other in names[at + 1 :]): name
        for at, name in enumerate(names[:-1])
    }
    return case(branches, names[-1]) if branches else names[0]


def _results(parts: Parts) -> list[str]:
    labels = [text(name) for name in parts.classes]
    shares = [f"odds{code} / total" for code in range(len(labels))]
    if parts.threshold is None:
        label = pick("likeliest", labels)
    else:
        label = case({f"{shares[1]} >= {number(parts.threshold)}": labels[1]}, labels[0])
    return [case({"total IS NOT NULL": label}), *shares]


def _write(results: Step, steps: list[Step], path: list[str]) -> str:
    # A step must not hide the user's table.
    stem = "stage" if path[-1].lower().startswith("step") else "step"
    source, definitions = ".".join(map(identifier, path)) + " AS t", []
    for at, step in enumerate(steps, 1):
        columns = _list(step, "\n    ")
        definitions.append(f"{stem}{at} AS (\n  SELECT\n    {columns}\n  FROM {source} {_FENCE}\n)")
        source = f"{stem}{at}"
    columns, chain = _list(results, "\n  "), ", ".join(definitions)
    return f"SELECT\n  {columns}\nFROM (WITH {chain}\nSELECT * FROM {source}) AS scored\n"


def _list(step: Step, new_line: str) -> str:
    """Columns that are only passed on share a line."""
    items = (name if value == name else f"{value} AS {name}" for name, value in step.items())
    joined, was_bare = [], False
    for item in items:
        is_bare = item in step
        joined += [", " if is_bare and was_bare else "," + new_line, item]
        was_bare = is_bare
    return "".join(joined[1:])
