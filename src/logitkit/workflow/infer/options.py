"""What a user can ask of an analysis, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from scipy.special import ndtri

from logitkit.errors import InputError
from logitkit.tables.table import Table

# The covariance has the square of this many entries, and takes its cube to factorise.
MOST_PARAMETERS = 2_000
MOST_CLASSES = 30

PENALTY_OPTIONS = ("C", "l2", "l1_ratio", "penalty")
NO_PENALTY = (
    "infer takes no penalty and no fitted model: lasso and ridge coefficients are shrunk and "
    "selected, so Wald p-values and intervals for them would be wrong. Give infer the data, with "
    "columns chosen beforehand or on other rows, and --firth if the classes are separated."
)


@dataclass(frozen=True)
class Method:
    firth: bool
    intervals: str | None
    confidence: float
    robust: bool
    clustered: bool

    def __post_init__(self) -> None:
        if self.intervals not in (None, "wald", "profile"):
            raise InputError(f"--intervals must be 'wald' or 'profile', not {self.intervals!r}.")
        check_confidence(self.confidence)
        if self.errors != "model" and (self.firth or self.intervals == "profile"):
            option = "--firth" if self.firth else "--intervals profile"
            raise InputError(
                f"{option} relies on the likelihood being right, which --robust and --cluster "
                "do not assume. Choose one."
            )

    @property
    def errors(self) -> str:
        return "clustered" if self.clustered else "robust" if self.robust else "model"

    @property
    def profiles(self) -> bool:
        return self.firth if self.intervals is None else self.intervals == "profile"


def check_confidence(confidence: object) -> None:
    if not (isinstance(confidence, Real) and 0.5 <= float(confidence) < 1):
        raise InputError(
            f"--confidence must be from 0.5 to below 1, such as 0.95, not {confidence!r}."
        )


def critical_value(confidence: float) -> float:
    return float(-ndtri((1 - confidence) / 2))


def find_references(table: Table, reference: Mapping[str, Any] | None) -> dict[str, str]:
    """The chosen reference levels as text, under the table's own names for their columns."""
    if not isinstance(reference, Mapping | None):
        raise InputError(
            f"reference maps columns to levels, as in {{'rank': 4}}, not {reference!r}."
        )
    return {table.find(column): str(level) for column, level in (reference or {}).items()}


def check_size(term_count: int, class_count: int) -> None:
    if class_count > MOST_CLASSES:
        raise InputError(
            f"The target has {class_count:,} classes, and infer's limit is {MOST_CLASSES}. "
            "Merge some, or use fit for a model that only predicts."
        )
    if (count := (term_count + 1) * (class_count - 1)) > MOST_PARAMETERS:
        raise InputError(
            f"The model would have {count:,} coefficients, and infer's limit is "
            f"{MOST_PARAMETERS:,}. Choose fewer columns with --features, leave out those with "
            "many levels, or use fit for a model that only predicts."
        )
