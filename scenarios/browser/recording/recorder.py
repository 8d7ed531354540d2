"""Steps a market and records what the views show. Recording changes nothing in the run."""

from collections.abc import Iterable

import numpy as np

from analysis.style import buyer_styles
from market import Answer, Query
from market.buyer import Buyer
from market.ledger import TASKS
from market.model import Market
from scenarios.browser.recording.bank import BankHistory
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.recording.platform import PlatformHistory
from scenarios.browser.recording.scores import Scores

COMPARED = ("utility", "queries", "judged_right")
# Following a buyer costs time at every tick, so a label's buyers are followed in blocks.
BLOCK = 20


class Recorder:
    """Steps a market, and keeps what the views need and the market forgets.

    Of each label it follows the first block of buyers, and the blocks that hold these `members`.
    """

    def __init__(self, market: Market, members: Iterable[int] = ()) -> None:
        self.market = market
        self.groups: dict[str, list[Buyer]] = {}
        for buyer in market.buyers:
            self.groups.setdefault(buyer.group.label, []).append(buyer)
        strategies = {label: group[0].group.strategy_name for label, group in self.groups.items()}
        self.buyers = Scores(buyer_styles(strategies), COMPARED)
        self.news: dict[Buyer, list[tuple[Query, Answer | None]]] = {}
        """The buyers that acted in this tick, and what each one heard."""

        market.open_round()
        blocks = {0, *(member // BLOCK for member in members)}
        self.histories = {b: BuyerHistory(b) for b in market.buyers if b.index // BLOCK in blocks}
        self.bank = BankHistory(market.bank, market.rounds) if market.bank else None
        self.platform = PlatformHistory(market.platform) if market.platform else None

    def step(self) -> None:
        """One tick."""
        market = self.market
        if self.platform:
            self.platform.news = None
        if not market.round_is_open:
            market.open_round()
            for history in self.histories.values():
                history.begin()
            if self.platform:
                self.platform.note_changes(market.round)
        heard = {buyer: len(buyer.heard) for buyer in market.undecided}
        market.step()
        self.news = {buyer: buyer.heard[before:] for buyer, before in heard.items()}
        for buyer, history in self.histories.items():
            if buyer.outcome:
                history.note_delivery()
            elif buyer in heard:
                history.note_action(self.news[buyer])
        if not market.round_is_open:
            if self.groups:
                self._score_buyers()
            if self.platform:
                self.platform.close_round(market.round)
            if self.bank:
                self.bank.close_round(market.round)

    def _score_buyers(self) -> None:
        columns = [list(TASKS).index(name) for name in COMPARED]
        rows = self.market.latest_tasks
        values = np.array([[row[column] for column in columns] for row in rows], float)
        ends = np.cumsum([len(group) for group in self.groups.values()])
        self.buyers.add(np.split(values, ends[:-1]))
