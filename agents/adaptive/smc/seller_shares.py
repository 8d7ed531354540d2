"""The share of acceptable sellers, learned for each category and for the market as a whole."""

import numpy as np

from agents.adaptive.smc.seller_states import SellerStates
from market import Rules, Task
from market.support.arrays import Floats, Floats32, Ints

SHARES = {0.03: 0.01, 0.2: 0.15, 0.35: 0.15, 0.65: 0.15, 0.8: 0.15, 0.98: 0.04}
"""Shares of acceptable sellers, with their prior chances. The rules' own share has the rest."""
# Categories beyond this number are pooled with the last one.
_CATEGORIES = 8
_FIRST_NAMES = 15
_LIKE_THE_MARKET = 0.5  # the chance that a category's share is the market's, and no draw of its own


class SellerCategories:
    """Numbers the kinds of seller: each public category's first sellers, and its newcomers.

    Names are given in rising order, so those in the first tasks show how many there were at first.
    """

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, bool], int] = {}
        self._first_names: list[int] = []

    def __len__(self) -> int:
        return min(len(self._numbers), _CATEGORIES)

    def of(self, task: Task) -> list[int]:
        """[offer]: its kind."""
        names = self._first_names
        if len(names) < _FIRST_NAMES:
            names += task.sellers
        newest = (max(names) + 1) * (1 + 1.5 / len(names))
        return [
            self._numbers.setdefault(
                (category, name > newest), min(len(self._numbers), _CATEGORIES - 1)
            )
            for name, category in zip(task.sellers, task.categories, strict=True)
        ]


class SellerShares:
    """The share of acceptable sellers in the market and in each category, on a small grid."""

    def __init__(self, rules: Rules, states: SellerStates) -> None:
        default = rules.seller_prior + 1e-6
        good, poor = default * rules.acceptable, default * ~rules.acceptable
        shares = SHARES if good.any() and poor.any() else {}
        rows = [share * good / good.sum() + (1 - share) * poor / poor.sum() for share in shares]
        grid = np.array([default / default.sum(), *rows]) @ states.given_level
        self.grid: Floats32 = grid.astype(np.float32)
        """[share, state]."""
        self.prior = np.array([1 - sum(shares.values()), *shares.values()])

    def _given_market(self, factors: Floats) -> Floats:
        """[category, the market's share, particle]: the likelihood of that category's evidence."""
        return _LIKE_THE_MARKET * factors + (1 - _LIKE_THE_MARKET) * (self.prior @ factors)[:, None]

    def log_evidence(self, factors: Floats) -> Floats:
        """[particle]: `factors` [category, share, particle], with the shares summed out."""
        total = factors[0] if len(factors) == 1 else self._given_market(factors).prod(axis=0)
        return np.log(self.prior @ total + 1e-300)

    def draw(self, factors: Floats, rng: np.random.Generator) -> Floats32:
        """[category, state, particle]: a draw from the posterior of the shares."""
        prior = self.prior[:, None]
        if len(factors) > 1:
            market = _choose(prior * self._given_market(factors).prod(axis=0), rng)
            same = np.arange(len(prior))[:, None] == market
            prior = _LIKE_THE_MARKET * same + (1 - _LIKE_THE_MARKET) * prior
        return np.array([self.grid.T[:, _choose(prior * each, rng)] for each in factors])


def _choose(weights: Floats, rng: np.random.Generator) -> Ints:
    """[particle]: an index along the first axis, drawn in proportion to `weights`."""
    edges = weights.cumsum(axis=0)
    return (edges[:-1] < edges[-1] * rng.random(edges.shape[1])).sum(axis=0)
