"""Names for array types, and counting states. Shapes are given where an array is declared."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Dates: TypeAlias = NDArray[np.datetime64]


def count_states(states: Ints, count: int) -> Ints:
    """[count] as `np.bincount`, which would first copy each byte into eight."""
    return np.array([np.count_nonzero(states == state) for state in range(count)], np.int64)
