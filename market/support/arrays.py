"""Short names for array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats32 = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Indices = NDArray[np.uint32]  # which kernels need not check for a negative value
