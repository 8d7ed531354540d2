"""What a seller can be: a quality level, and whether colluding advisors have made it a target.

They lie about the same sellers, so two of them who agree are worth no more than one.
"""

import numpy as np

from market import Rules

_TARGET_SHARE = 0.35


class SellerStates:
    """Each level twice, first as a target. The first state is the worst, and the last the best."""

    def __init__(self, rules: Rules) -> None:
        every = np.arange(len(rules.levels))
        self.levels = np.tile(every, 2)  # [state]
        self.targeted = np.repeat([True, False], len(every))  # [state]
        self.of_level = (self.levels == every[:, None]).astype(float)
        """[level, state]: 1 if the state has that level."""
        self.given_level = self.of_level * np.where(self.targeted, _TARGET_SHARE, 1 - _TARGET_SHARE)
        """[level, state]: P(state | level)."""
