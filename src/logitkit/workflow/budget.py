"""How much memory a fit may use, and how that is shared out."""

import re
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from logitkit.errors import InputError
from logitkit.tables.surveying import Room

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?)b?|b)\s*", re.IGNORECASE)
# Python, the libraries and the compiled kernels.
BASE_BYTES = 300e6
_LEAST_BYTES, _ROOMY_BYTES = 500e6, 1e9
_SAFE_SHARE = 0.5
# In the second and the first version of control groups.
_CONTAINER_FILES = ("memory.max", "memory/memory.limit_in_bytes")
_CONTAINERS = Path("/sys/fs/cgroup")
# What a chunk of a file takes while it is parsed or encoded, at most, in multiples of its size.
_CHUNK_SWELL = 36
_SMALLEST_CHUNK, _LARGEST_CHUNK = 2**22, 2**24
# Each fit keeps its own secants and preconditioner; the rest is shared.
_FIT_ARRAYS, _SHARED_ARRAYS = 18, 20
_TERM_BYTES = 100


@dataclass(frozen=True)
class Budget:
    total: float

    @classmethod
    def parse(cls, memory: str | float) -> "Budget":
        """From a size such as "500MB" or "2 GiB", or a number of bytes."""
        total = 0.0
        if isinstance(memory, Real):
            total = float(memory)
        elif isinstance(memory, str) and (size := _SIZE.fullmatch(memory)):
            power = " kmgt".index((size[2] or " ").lower())
            total = float(size[1]) * (1024 if size[3] else 1000) ** power
        if not 0 < total < 1e18:
            raise InputError(f"--memory takes a size such as 500MB or 4GB, not {memory!r}.")
        return cls(total)

    @classmethod
    def of_machine(cls) -> "Budget":
        """A safe share of what is free now, and of what the container allows."""
        from psutil import virtual_memory

        return cls(_SAFE_SHARE * min(virtual_memory().available, *_container_limits()))

    def holds(self, footprint: float) -> bool:
        return BASE_BYTES + footprint <= self.total

    @property
    def kept(self) -> float:
        """The limit that a fit keeps to. One that no fit could keep does not also cost it words."""
        return max(self.total, _LEAST_BYTES) if self.total > BASE_BYTES else _ROOMY_BYTES

    @property
    def spare(self) -> float:
        """What is left for data."""
        return self.kept - BASE_BYTES

    @property
    def chunk_bytes(self) -> int:
        return int(min(max(self.total / 110, _SMALLEST_CHUNK), _LARGEST_CHUNK))

    @property
    def chunks_at_once(self) -> int:
        return max(int(self.spare / (_CHUNK_SWELL * self.chunk_bytes)), 1)

    def room(self, width: int, fits_at_once: int) -> Room:
        return Room(self.spare / 3, int(self.spare * 0.6 / self.term_bytes(width, fits_at_once)))

    @staticmethod
    def term_bytes(width: int, fits_at_once: int) -> float:
        return _TERM_BYTES + 8 * width * (_SHARED_ARRAYS + _FIT_ARRAYS * fits_at_once)


def _container_limits() -> list[float]:
    """The limits on this process's control group and on those around it."""
    folders, limits = [_CONTAINERS], [float("inf")]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            folders += [_CONTAINERS / folder for folder in (own, *own.parents)]
    for file in (folder / name for folder in folders for name in _CONTAINER_FILES):
        with suppress(OSError, ValueError):  # "max" is no limit.
            limits.append(float(file.read_text()))
    return limits
