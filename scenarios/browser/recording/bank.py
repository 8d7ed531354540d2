"""A bank's history: payoffs, and each customer's hidden policy beside the bankers' confidence."""

from dataclasses import dataclass, replace

import numpy as np

from agents.customers import Customers
from analysis.style import banker_styles
from market.banking import Bank
from market.offers import Visit
from market.support.arrays import Floats
from scenarios.browser.recording.scores import Scores

FOLLOWED_CUSTOMERS = 1000
# Of a longer run, this many rounds are kept: some at each end, and the rest spread evenly.
KEPT_ROUNDS, AT_EACH_END = 100, 20


@dataclass(frozen=True)
class BankRound:
    """`policies` is [response, customer]. `confidences` are by banker and model."""

    round: int
    policies: Floats
    confidences: dict[str, dict[str, Floats]]


class BankHistory:
    """What is recorded of a bank after every round."""

    def __init__(self, bank: Bank, rounds: int) -> None:
        assert isinstance(bank.customers, Customers)
        self.bank, self.customers, self.rounds = bank, bank.customers, rounds
        self.followed = min(len(self.customers), FOLLOWED_CUSTOMERS)
        self.largest_payoff = float(abs(bank.game.payoffs).max())
        self.scores = Scores(banker_styles(bank.bankers), ["payoff"])
        self.kept: list[BankRound] = []
        bank.keeps_history = True

    def policies(self, round: int) -> Floats:
        """[response, customer]: the true chances of those who are now followed, in some round."""
        return self.customers.chances(round)[:, : self.followed].copy()

    def most_changeable(self) -> int:
        """The customer whose worth to the bank will change most, or the first if none will."""
        first, last = (self.bank.game.payoffs @ self.policies(at) for at in (1, self.rounds))
        return int(np.nan_to_num(abs(last.max(axis=0) - first.max(axis=0))).argmax())

    def close_round(self, round: int) -> None:
        bank, kept, count = self.bank, self.kept, self.followed
        dealt = bank.dealings[-1]
        self.scores.add(bank.game.payoffs[dealt.offers, dealt.responses, None])
        bank.dealings[-1] = replace(
            dealt,
            visit=Visit(dealt.visit.newcomers[:count].copy(), None),
            offers=dealt.offers[:, :count].copy(),
            responses=dealt.responses[:, :count].copy(),
        )
        confidences = {
            label: {model: np.ravel(c)[:count].copy() for model, c in banker.confidences().items()}
            for label, banker in bank.bankers.items()
        }
        kept.append(BankRound(round, self.policies(round), confidences))
        if len(kept) > KEPT_ROUNDS:
            middle = range(AT_EACH_END, len(kept) - AT_EACH_END)
            spare = min(middle, key=lambda place: kept[place + 1].round - kept[place - 1].round)
            del kept[spare], bank.dealings[spare]
