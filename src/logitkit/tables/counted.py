"""Sentences that count something, so that those about the chunks of a table add up to one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from logitkit.tables.table import count_of, quote_some

_MOST_EXAMPLES = 1000


@dataclass(frozen=True)
class Count:
    """Reads: `opening`, the count of `noun`, `middle`, the examples or `first`, and `ending`."""

    opening: str
    count: int
    noun: str
    middle: str
    examples: tuple[str, ...] = ()
    first: str = ""
    ending: str = ""
    has_all_examples: bool = True

    def __add__(self, later: Self) -> Self:
        examples = tuple(dict.fromkeys(self.examples + later.examples))
        kept = len(examples) <= _MOST_EXAMPLES
        return replace(
            self,
            count=self.count + later.count,
            examples=examples[:_MOST_EXAMPLES],
            has_all_examples=kept and self.has_all_examples and later.has_all_examples,
        )


class Counted(str):
    """A sentence like any other, which remembers the count that it was made from."""

    counted: Count

    def __new__(cls, counted: Count) -> Self:
        detail = counted.first or quote_some(counted.examples)
        if not counted.has_all_examples:
            detail = f"{quote_some(counted.examples[:5])} and many more"
        amount = count_of(counted.count, counted.noun)
        words = counted.opening + amount + counted.middle + detail + counted.ending
        sentence = super().__new__(cls, words)
        sentence.counted = counted
        return sentence

    def __reduce__(self) -> tuple[Any, ...]:
        return Counted, (self.counted,)


def merge_sentences(*groups: Iterable[str]) -> list[str]:
    """Each sentence once, in order. Those that count the same thing become one."""
    merged: dict[object, str] = {}
    for sentence in (sentence for group in groups for sentence in group):
        if not isinstance(sentence, Counted):
            merged[sentence] = sentence
            continue
        own = sentence.counted
        topic = own.opening, own.noun, own.middle
        earlier = merged.get(topic)
        merged[topic] = Counted(earlier.counted + own) if isinstance(earlier, Counted) else sentence
    return list(merged.values())
