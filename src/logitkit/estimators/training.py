"""An estimator's training rows, wherever they are."""

from typing import Any

from logitkit.arrays import Array
from logitkit.data.collections import is_dask
from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.estimators.inputs import as_dataset, as_matrix
from logitkit.estimators.partitions import as_partitioned


def training_data(
    estimator: Any, X: Any, y: Any, sample_weight: Any, offset: Any, class_weight: Any
) -> tuple[MemoryDataset | PartitionedDataset, Array]:
    """The dataset and its classes. The columns' count and names are recorded on the estimator."""
    if is_dask(X):
        return as_partitioned(estimator, X, y, sample_weight, offset, class_weight)
    return as_dataset(as_matrix(estimator, X, reset=True), y, sample_weight, offset, class_weight)
