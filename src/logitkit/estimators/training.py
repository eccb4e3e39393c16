"""An estimator's training rows, wherever they are."""

from typing import Any, NamedTuple

from logitkit.arrays import Array, Floats
from logitkit.data.collections import is_dask
from logitkit.data.dataset import MemoryDataset
from logitkit.data.partitioned import PartitionedDataset
from logitkit.estimators.inputs import as_dataset, as_matrix
from logitkit.estimators.partitions import as_partitioned


class Training(NamedTuple):
    dataset: MemoryDataset | PartitionedDataset
    classes: Array
    class_factors: Floats | None = None
    """Those of `class_weight`, on Dask, where the rows' own weights are not kept apart."""


def training_data(
    estimator: Any, X: Any, y: Any, sample_weight: Any, offset: Any, class_weight: Any
) -> Training:
    """The columns' count and names are recorded on the estimator."""
    if is_dask(X):
        return Training(*as_partitioned(estimator, X, y, sample_weight, offset, class_weight))
    matrix = as_matrix(estimator, X, reset=True)
    return Training(*as_dataset(matrix, y, sample_weight, offset, class_weight))
