"""How far to trust a model: by the amount of its evidence, and by how well it has predicted."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from agents.settings import fold

# Doubt is capped, so that a model which starts to predict well again can recover.
MAX_DOUBT = 100.0


def wang(observations: Any) -> Any:
    """Wang's confidence n/(n+1), for one n or an array (the paper's footnote 3)."""
    return 1 - 1 / (observations + 1)


@dataclass(frozen=True)
class Adaptive:
    """Wang's confidence, times the chance that the model still describes the user.

    C = n/(n+1) / (1 + d), where d is the odds that it does not. After each observation x,
    d ← (doubt_memory · d + hazard) · P_uniform(x) / P_model(x). This is the recursion of Shiryaev's
    test for a change (1963), with a forgetting factor.
    """

    hazard: float = 0.002  # odds, before each observation, that the user has just changed
    doubt_memory: float = 0.8  # the forgetting factor of the odds

    def doubt(self, doubt: Any, surprise: Any) -> Any:
        """The odds after an observation. `surprise` is a blind guess's chance over the model's."""
        return np.minimum((self.doubt_memory * doubt + self.hazard) * surprise, MAX_DOUBT)

    def confidence(self, observations: Any, doubt: Any) -> Any:
        return wang(observations) / (1 + doubt)


Confidence = float | Literal["wang"] | Adaptive


def confidence_by(rule: Confidence, observations: Any, doubt: Any) -> Any:
    """C_m after this many observations. Only an adaptive rule heeds the `doubt`."""
    if isinstance(rule, Adaptive):
        return rule.confidence(observations, doubt)
    return wang(observations) if rule == "wang" else rule


def _read(given: Any) -> float | str:
    if isinstance(given, str) and fold(given) in ("wang", "adaptive"):
        return fold(given)
    if isinstance(given, int | float) and not isinstance(given, bool) and 0 <= given <= 1:
        return float(given)
    raise ValueError(f'{given!r} is not "wang", "adaptive" or a number from 0 to 1')


ConfidenceSetting = Annotated[float | Literal["wang", "adaptive"], BeforeValidator(_read)]
"""A confidence as a scenario gives it."""
