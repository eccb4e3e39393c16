"""Sentences for the user, gathered while the work goes on."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from logitkit.errors import LogitkitWarning


@dataclass
class Messages:
    notes: list[str] = field(default_factory=list)
    """What was decided on the user's behalf."""
    warnings: list[str] = field(default_factory=list)
    """What may make the result other than the user expects."""


def warn(sentences: Iterable[str]) -> None:
    """Warn at the line that called the public function which calls this."""
    for sentence in sentences:
        warnings.warn(sentence, LogitkitWarning, stacklevel=3)
