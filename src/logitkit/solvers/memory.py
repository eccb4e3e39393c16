"""Refuse a model that cannot fit in memory before any of it is allocated."""

from logitkit.data.dataset import Dataset, score_width
from logitkit.errors import InputError
from logitkit.kernels.threads import thread_count

# Parameters, gradients, the preconditioner and the secants, in arrays of the model's size.
_SOLVER_ARRAYS = 22
_ARRAYS_PER_THREAD = 3
_HARMLESS_BYTES = 1 << 28


def refuse_oversized(dataset: Dataset) -> None:
    width = score_width(dataset.class_count)
    model_bytes = 8 * dataset.column_count * width
    if model_bytes * _SOLVER_ARRAYS < _HARMLESS_BYTES:
        return
    from psutil import virtual_memory

    needed = model_bytes * (_SOLVER_ARRAYS + _ARRAYS_PER_THREAD * thread_count())
    available = virtual_memory().available
    if needed > available:
        raise InputError(
            f"A model of {dataset.column_count:,} features and {dataset.class_count:,} classes "
            f"would need about {needed / 1e9:,.1f} GB of memory to fit, and "
            f"{available / 1e9:,.1f} GB is available. Use fewer features or classes."
        )
