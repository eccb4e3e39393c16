"""LIBSVM files: a label, then `index:value` pairs, on each line."""

import re

import polars as pl

from logitkit.errors import InputError
from logitkit.tables.numbers import LARGEST
from logitkit.tables.table import Table, quote

# A row's pairs stay together in one cell, so that rows are filtered and joined as in any table.
PAIRS = pl.List(pl.Struct({"index": pl.UInt32, "value": pl.Float64}))

_LINE = re.compile(rb"\s*([-+\w.]+[ \t]+)?(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+\d+:|\s*$|\s+#)")
_LABEL_ALONE = re.compile(rb"\s*([-+.\d]+\s*)?(#.*)?$")


def looks_like_libsvm(data: bytes) -> bool:
    lines = (line for line in data[: 2**16].splitlines() if not _LABEL_ALONE.match(line))
    return _LINE.match(next(lines, b"")) is not None


def read_libsvm(data: bytes, name: str, before: int = 0) -> Table:
    """A table with the columns `label` and `features`, from lines that `before` others precede."""
    lines = pl.DataFrame({"line": data.splitlines()}, {"line": pl.Binary})
    lines = lines.with_columns(row=pl.int_range(pl.len()) + before + 1)
    line = pl.col("line").cast(pl.String).str.replace_all(r"#.*|\bqid:\d+", "").str.strip_chars()
    lines = lines.with_columns(line).filter(pl.col("line") != "")
    pair = pl.element().str.split_exact(":", 1).struct
    frame = lines.select(
        label=pl.col("line").str.extract(r"^([^\s:]+)(?:\s|$)"),
        words=pl.col("line").str.replace(r"^[^\s:]+(\s|$)", "").str.extract_all(r"\S+"),
    )
    features = frame["words"].list.eval(
        pl.struct(
            index=pair.field("field_0").cast(pl.UInt32, strict=False),
            value=pl.element().str.splitn(":", 2).struct[1].cast(pl.Float64, strict=False),
        )
    )
    table = Table(
        pl.DataFrame({"label": frame["label"], "features": features}),
        name,
        lines["row"].to_numpy(),
        typed=False,
    )
    index, value = (pl.element().struct.field(field) for field in ("index", "value"))
    sound = features.list.eval(index.is_not_null() & (value.abs() <= LARGEST).fill_null(False))
    if len(faulty := (~sound.list.all()).arg_true()):
        word = frame["words"][faulty[0]].filter(~sound[faulty[0]])[0]
        raise InputError(
            f"Found {quote(word)} in {table.name_row(faulty[0])}, where LIBSVM format has a whole "
            f"number, a colon and a number up to {LARGEST:g}. Correct it, or give --format."
        )
    return table
