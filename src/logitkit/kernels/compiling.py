"""How a Python function becomes a compiled kernel that is cached on disk."""

import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from logitkit.arrays import Array
from logitkit.errors import LogitkitWarning

Function = TypeVar("Function", bound=Callable[..., Any])

# No flag here assumes finite values: a NaN in the input has to reach the output, where it is
# noticed. Sums are not reordered either, so a row's score does not depend on its neighbours.
_OPTIONS = {
    "nogil": True,
    "fastmath": {"contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_SUBROUTINE_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # numba's cache watches only the kernel's own file, but names its entries after the function.
    function.__qualname__ += f"_{_source_digest(function.__module__):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        _warn_of_no_cache()
        return cast(Function, numba.njit(**_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate or return an array.

    Leaving out the Python wrapper saves compile time, and leaving out the runtime saves two
    atomic operations per array argument and call.
    """
    return cast(Function, numba.njit(**_SUBROUTINE_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A subroutine that is always inlined, since a call keeps a loop from being vectorised."""
    return cast(Function, numba.njit(forceinline=True, **_SUBROUTINE_OPTIONS)(function))


def read_only(array: Array) -> Array:
    """A read-only view. numba compiles again for each flag, so users' arrays all go in as this."""
    view = array.view()
    view.flags.writeable = False
    return view


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel is not in the cache and has to be compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            notify()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@cache
def _warn_of_no_cache() -> None:
    message = (
        "No folder for compiled kernels can be written, so every run compiles them again. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )
    warnings.warn(message, LogitkitWarning, stacklevel=1)


@cache
def _source_digest(module_name: str) -> int:
    """A checksum of a module's source and of the kernel modules it imports names from."""
    module = sys.modules[module_name]
    homes = {getattr(value, "__module__", None) or "" for value in vars(module).values()}
    digest = zlib.crc32(Path(str(module.__file__)).read_bytes())
    for home in sorted(homes - {module_name}):
        if home.startswith("logitkit."):
            digest = zlib.crc32(_source_digest(home).to_bytes(4), digest)
    return digest
