"""What a seller can be: a quality level and, if that is poor, whether shills promote it.

Shills lie about the same sellers, so two who agree are worth no more than one.
"""

import numpy as np

from market import Rules

_PROMOTED = 0.35  # the share of poor sellers


class SellerStates:
    """The promoted states come first, so the first state is the worst and the last the best."""

    def __init__(self, rules: Rules) -> None:
        poor, every = np.flatnonzero(~rules.acceptable), np.arange(len(rules.levels))
        self.levels = np.concatenate([poor, every])  # [state]
        self.promoted = np.arange(len(self.levels)) < len(poor)  # [state]
        self.of_level = (self.levels == every[:, None]).astype(float)
        """[level, state]: 1 if the state has that level."""
        plain = np.where(rules.acceptable[self.levels], 1, 1 - _PROMOTED)
        self.given_level = self.of_level * np.where(self.promoted, _PROMOTED, plain)
        """[level, state]: P(state | level)."""
