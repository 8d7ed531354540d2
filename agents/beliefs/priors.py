"""What a planning buyer assumes before any evidence."""

from typing import NamedTuple

from market import Rules


class FixedPrior(NamedTuple):
    """The rules' own priors. Each round, an agent is drawn anew from them with a fixed chance."""

    rules: Rules
    seller_change: float
    advisor_change: float = 0.0
