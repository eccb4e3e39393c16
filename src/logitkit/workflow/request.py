"""What the caller of a fit asked for, as far as its rows are concerned."""

from dataclasses import dataclass
from typing import Any, TypeVar

from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.tables.options import ColumnOptions, ReadOptions
from logitkit.workflow.schema import Roles
from logitkit.workflow.tuning import Progress
from logitkit.workflow.validation import ValidationOptions

Rows = TypeVar("Rows", MemoryDataset, PartitionedDataset)


@dataclass(frozen=True)
class Request:
    reading: ReadOptions
    roles: Roles
    positive: Any
    columns: ColumnOptions
    plan: ValidationOptions
    balanced: bool
    mistakes: bool
    progress: Progress

    def weighted(self, rows: Rows) -> Rows:
        return rows.balanced() if self.balanced else rows
