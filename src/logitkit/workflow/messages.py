"""Sentences for the user, gathered while the work goes on."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from logitkit.errors import LogitkitWarning
from logitkit.tables.counted import merge_sentences

# A folder of many parts may have a note for each.
_MOST_SENTENCES = 100


@dataclass
class Messages:
    notes: list[str] = field(default_factory=list)
    """What was decided on the user's behalf."""
    warnings: list[str] = field(default_factory=list)
    """What may make the result other than the user expects."""

    def __add__(self, later: "Messages") -> "Messages":
        """The messages about two chunks of one table."""
        notes = merge_sentences(self.notes, later.notes)[:_MOST_SENTENCES]
        return Messages(notes, merge_sentences(self.warnings, later.warnings)[:_MOST_SENTENCES])

    def include(self, other: "Messages", heading: str = "") -> None:
        self.notes += [heading + note for note in other.notes]
        self.warnings += [heading + warning for warning in other.warnings]


def warn(sentences: Iterable[str]) -> None:
    """Warn at the line that called the public function which calls this."""
    for sentence in sentences:
        warnings.warn(sentence, LogitkitWarning, stacklevel=3)
