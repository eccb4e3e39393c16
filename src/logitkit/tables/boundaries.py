"""Where a text file can be cut without cutting a row."""

from dataclasses import dataclass

import numpy as np

from logitkit.arrays import Array
from logitkit.kernels.compiling import kernel

_QUOTE, _SPACE = b'" '


@dataclass(frozen=True)
class RowEnds:
    newline: bytes = b"\n"
    separator: str | None = None
    """None where quotation marks cannot hold a line break."""
    padded: bool = False

    def last(self, data: bytes) -> tuple[int, int]:
        """Where the last whole row of `data` ends, and how many rows end by then."""
        codes = np.frombuffer(data, np.uint8)
        if self.separator is None or b'"' not in data:
            return data.rfind(self.newline) + 1, int(np.count_nonzero(codes == self.newline[0]))
        return _last_unquoted(codes, self.newline[0], ord(self.separator), self.padded)


@kernel
def _last_unquoted(data: Array, newline: int, separator: int, padded: bool) -> tuple[int, int]:
    """A quotation mark opens a cell only at its start, so the one in 5" nails is plain text."""
    at = end = rows = 0
    at_start = True
    while at < len(data):
        code = data[at]
        at += 1
        if code == newline:
            end, rows, at_start = at, rows + 1, True
        elif code == _QUOTE and at_start:
            # A doubled mark closes the cell and, since `at_start` stays, opens it again.
            while at < len(data) and data[np.uint64(at)] != _QUOTE:
                at += 1
            at += 1
        else:
            at_start = code == separator or (at_start and padded and code == _SPACE)
    return end, rows
