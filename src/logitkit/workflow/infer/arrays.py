"""Arrays in the place of a table or of its columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from logitkit.errors import InputError
from logitkit.inference.sample import Terms
from logitkit.tables.frames import from_memory
from logitkit.tables.table import Table, number_rows
from logitkit.workflow.infer.study import array_names


def is_matrix(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], list | tuple | np.ndarray | int | float)
    return isinstance(data, np.ndarray) or sparse.issparse(data)


def matrix_terms(data: Any) -> Terms:
    """One dimension is one column."""
    if sparse.issparse(data):
        if data.ndim != 2 or 0 in data.shape:
            raise InputError(f"X must have rows and columns, not the shape {data.shape}.")
        # The indices are checked here, before SciPy trusts them.
        Terms(None, data).matrix  # noqa: B018
        return Terms(None, sparse.csr_array(data, dtype=np.float64))
    try:
        dense = np.asarray(data.filled(np.nan) if np.ma.is_masked(data) else data)
        if dense.dtype.kind in "cMm":
            raise TypeError(f"it holds {dense.dtype}")
        dense = dense if dense.dtype.kind == "f" else dense.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold real numbers ({error}). For levels, give a table.") from None
    if dense.ndim not in (1, 2) or 0 in dense.shape:
        raise InputError(f"X must have rows and columns, not the shape {dense.shape}.")
    return Terms(Terms(dense.reshape(len(dense), -1)).matrix.dense)


def matrix_table(terms: Terms) -> Table:
    """For options that name columns."""
    cells = terms.dense if terms.sparse is None else terms.sparse.toarray()
    assert cells is not None
    return from_memory(pl.from_numpy(cells, array_names(cells.shape[1]), orient="row"))


def empty_table(row_count: int) -> Table:
    return Table(pl.DataFrame(), "the table", number_rows(row_count, 0))


def attach(table: Table, roles: Mapping[str, Any]) -> tuple[Table, dict[str, str | None]]:
    """The table with each array as a column, and the name of each role's column."""
    names, added = {}, []
    for role, values in roles.items():
        if values is None or isinstance(values, str):
            names[role] = values
            continue
        if not isinstance(values, pl.Series) and not hasattr(values, "notna"):
            values = values if isinstance(values, list) else np.asarray(values)
        shape = np.shape(values)
        if shape not in ((table.row_count,), (table.row_count, 1)):
            raise InputError(
                f"The {role} has the shape {shape}, but the data has {table.row_count:,} rows. "
                "Give one value for each row, or a column's name."
            )
        own = getattr(values, "name", None)
        name = own if isinstance(own, str) and own else "y" if role == "target" else role
        if role == "target" and own == name and name in table.columns:
            raise InputError(f"The target {name!r} is also a column of X. Give just its name.")
        while name in names.values() or table.match(name) is not None:
            name += "'"
        values = values if len(shape) == 1 else np.ravel(values)
        is_plain = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
        column = pl.Series(values) if is_plain else from_memory({name: values}).frame.to_series()
        names[role] = name
        added.append(column.alias(name))
    return replace(table, frame=pl.DataFrame([*table.frame, *added])) if added else table, names
