"""Find the columns that options such as --target and --weight name."""

from collections.abc import Mapping

from logitkit.errors import InputError
from logitkit.tables.table import Table, quote


def find_role_columns(table: Table, roles: Mapping[str, str | None]) -> dict[str, str]:
    """The table's own name for the column of each role that has one. No column may have two."""
    found = {role: table.find(name) for role, name in roles.items() if name is not None}
    names = list(found.values())
    for name in names:
        if names.count(name) > 1:
            *others, last = (f"--{role}" for role in roles)
            raise InputError(
                f"Column {quote(name)} can be only one of {', '.join(others)} and {last}."
            )
    return found
