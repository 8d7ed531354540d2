"""The confidence interval of a mean."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


def half_width(deviation: Any, count: Any, level: Any = LEVEL) -> Any:
    """Half of Student's interval for a mean, from the sample's standard deviation and size."""
    count = np.where(count > 1, count, np.nan)
    return stdtrit(count - 1, (1 + level) / 2) * deviation / np.sqrt(count)
