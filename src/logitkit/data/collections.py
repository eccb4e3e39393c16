"""Users' Dask arrays and data frames. Dask is not imported unless one has been given."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from logitkit.data.disk import LocalParts, Scratch
from logitkit.data.parts import Parts


def is_dask(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def is_dask_frame(value: object) -> bool:
    return is_dask(value) and hasattr(value, "columns")


def current_client() -> Any:
    """The Dask client that the user has started, or None."""
    try:
        return sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return None


def delayed_parts(delayed: Sequence[Any], client: Any, scratch: Scratch) -> Parts[Any]:
    """Dask's delayed values as parts. With no client they are computed here, a few at a time."""
    if client is None:
        loaders = [partial(value.compute, scheduler="synchronous") for value in delayed]
        return LocalParts(loaders, scratch, most_at_once=8)
    from logitkit.data.cluster import DaskParts

    return DaskParts(client, client.compute(list(delayed)), lambda value: [value])
