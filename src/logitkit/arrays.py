"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
# A SciPy CSR array or matrix. SciPy ships no annotations.
Sparse: TypeAlias = Any
