"""Steps a market and records what the views show. Recording changes nothing in the run."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analysis.style import Style, banker_styles, buyer_styles
from market import Answer, Query
from market.banking import Bank
from market.buyer import Buyer
from market.ledger import TASKS
from market.model import Market
from market.support.arrays import Floats
from scenarios.browser.recording.history import BuyerHistory

COMPARED = ("utility", "queries", "judged_right")
# The page keeps this many rounds of each customer's history.
RECENT_ROUNDS = 30
FOLLOWED_CUSTOMERS = 1000


class Scores:
    """Labels' scores by round, kept as prefix sums, so that a mean over any span costs O(1)."""

    def __init__(self, styles: dict[str, Style], metrics: Sequence[str]) -> None:
        self.styles, self.metrics = styles, metrics
        self._sums = [np.zeros((2, len(styles), len(metrics)))]  # [sum or count, label, metric]

    def __len__(self) -> int:
        return len(self._sums) - 1

    def add(self, groups: Sequence[Floats] | Floats) -> None:
        """Add a round: for each label, its values by member and metric. NaN was not measured."""
        sums = [np.nansum(values, axis=0) for values in groups]
        counts = [np.isfinite(values).sum(axis=0) for values in groups]
        self._sums.append(self._sums[-1] + [sums, counts])

    def means(self, metric: str, rounds: list[int], span: int) -> dict[str, Floats]:
        """For each label, its means over the `span` rounds that end with each of these."""
        spans = [self._sums[round] - self._sums[max(round - span, 0)] for round in rounds]
        sums = np.reshape(spans, (-1, *self._sums[0].shape))[..., self.metrics.index(metric)]
        means = sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)
        return dict(zip(self.styles, means.T, strict=True))

    def overall(self) -> dict[str, float]:
        """Each label's mean so far, in the first metric."""
        means = self.means(self.metrics[0], [len(self)], len(self))
        return {label: mean.item() for label, mean in means.items()}


class Recorder:
    """Steps a market, and keeps what the views need and the market forgets."""

    def __init__(self, market: Market) -> None:
        self.market = market
        self.groups: dict[str, list[Buyer]] = {}
        for buyer in market.buyers:
            self.groups.setdefault(buyer.group.label, []).append(buyer)
        strategies = {label: group[0].group.strategy_name for label, group in self.groups.items()}
        self.buyers = Scores(buyer_styles(strategies), COMPARED)
        self.news: dict[Buyer, list[tuple[Query, Answer | None]]] = {}
        """The buyers that acted in this tick, and what each one heard."""

        self.bankers = Scores(banker_styles(market.bank.bankers if market.bank else ()), ["payoff"])
        self.confidences: deque[dict[str, Mapping[str, Any]]] = deque(maxlen=RECENT_ROUNDS)
        """After each recent round, by banker and model: a number, or one for each customer."""
        if market.bank:
            market.bank.keeps_history = True

        market.open_round()
        self._histories = {first: BuyerHistory(first) for first, *_ in self.groups.values()}

    @property
    def bank(self) -> Bank:
        """For the views that are drawn only if there is one."""
        assert self.market.bank is not None
        return self.market.bank

    @property
    def largest_payoff(self) -> float:
        return float(abs(self.bank.game.payoffs).max())

    @property
    def sizes(self) -> dict[str, dict[str, int]]:
        """How many buyers each label has, and how many customers are followed for each banker."""
        customers = len(self.market.bank.customers) if self.market.bank else 0  # type: ignore[arg-type]
        return {
            "market": {label: len(group) for label, group in self.groups.items()},
            "bank": dict.fromkeys(self.bankers.styles, min(customers, FOLLOWED_CUSTOMERS)),
        }

    def history(self, buyer: Buyer) -> BuyerHistory:
        """A group's first buyer has a history from the start, another from when it is picked."""
        if buyer not in self._histories:
            self._histories[buyer] = BuyerHistory(buyer)
        return self._histories[buyer]

    def step(self) -> None:
        """One tick."""
        market = self.market
        if not market.round_is_open:
            market.open_round()
            for history in self._histories.values():
                history.begin()
        heard = {buyer: len(buyer.heard) for buyer in market.undecided}
        market.step()
        self.news = {buyer: buyer.heard[before:] for buyer, before in heard.items()}
        for buyer, history in self._histories.items():
            if buyer.outcome:
                history.receive()
            else:
                history.note(acted=buyer in heard)
        if not market.round_is_open:
            self._score_buyers()
            self._score_bankers()

    def _score_buyers(self) -> None:
        if not self.groups:
            return
        columns = [list(TASKS).index(name) for name in COMPARED]
        rows = self.market.ledger.tasks[-len(self.market.buyers) :]
        values = np.array([[row[column] for column in columns] for row in rows], float)
        ends = np.cumsum([len(group) for group in self.groups.values()])
        self.buyers.add(np.split(values, ends[:-1]))

    def _score_bankers(self) -> None:
        if not (bank := self.market.bank):
            return
        del bank.dealings[:-RECENT_ROUNDS]
        dealt = bank.dealings[-1]
        self.bankers.add(bank.game.payoffs[dealt.offers, dealt.responses, None])
        self.confidences.append(
            {
                label: {
                    model: np.ravel(confidence)[:FOLLOWED_CUSTOMERS].copy()
                    for model, confidence in banker.confidences().items()
                }
                for label, banker in bank.bankers.items()
            }
        )
