"""Small dataclasses to and from JSON, with every field checked on the way back."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, TypeVar

from logitkit.errors import InputError

Record = TypeVar("Record")

_CHECKS: dict[object, Callable[[Any], bool]] = {
    float: lambda value: type(value) in (int, float) and math.isfinite(value),
    tuple[str, ...]: lambda value: type(value) is list and set(map(type, value)) <= {str},
}


def to_json(record: Any) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {
        name: list(value) if isinstance(value, tuple) else value for name, value in values.items()
    }


def from_json(kind: type[Record], saved: dict[str, Any]) -> Record:
    """A field that is absent takes its default, so later releases may add fields that have one."""
    types: dict[str, Any] = {field.name: field.type for field in fields(kind)}  # type: ignore[arg-type]
    values = {}
    for name, value in saved.items():
        check = _CHECKS.get(types[name])
        if not (check(value) if check else isinstance(value, types[name])):
            raise ValueError(f"{name} has the wrong type")
        values[name] = tuple(value) if isinstance(value, list) else value
    return kind(**values)


@contextmanager
def reporting_damage(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(
            f"The model's {what} are damaged ({error}). Copy the file again, or fit a new model."
        ) from None
