"""The Mesa model: rounds and ticks."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import pandas as pd

from market.advisors import Advisor
from market.banking import Bank
from market.buyer import Buyer, Offer
from market.environment import Environment
from market.informant import Informant
from market.ledger import QUERIES, Ledger, Row, Table, trace_of
from market.platform.platform import Platform, Voice
from market.population import Population
from market.recorded import RecordedInformant, Recording
from market.rules import Rules
from market.support.arrays import Bools
from market.support.garbage import seldom_collecting
from market.support.rng import KeyedRNG
from market.traders import Roster, Seller


class Market(Environment):
    """One replication of a market. A `step` is a tick, and `run` plays every round."""

    def __init__(
        self, rules: Rules, population: Population, rounds: int, draws: KeyedRNG, trace: bool
    ) -> None:
        super().__init__(rules, population, rounds, draws)
        self.tick = 0
        self.round_is_open = False

        recording = population.crowd and Recording(self)
        sellers = [] if recording else Seller.of_groups(self, population.sellers)
        advisors = [] if recording else Advisor.of_groups(self, population.advisors)
        serials = count(len(advisors))  # Those who advise on the side are numbered on from here.
        self.buyers = [
            Buyer(self, group, index, serials)
            for group in population.buyers
            for index in range(group.count)
        ]
        if (platform := population.platform) and platform.advises:
            advisors.append(Voice(self, platform.advises, next(serials)))
        advisors += [buyer.voice for buyer in self.buyers if buyer.voice]
        self.sellers = recording.sellers if recording else Roster(sellers)
        self.advisors = recording.advisors if recording else Roster(advisors)
        self.ledger = Ledger(self.sellers, self.advisors)
        self.latest_tasks: list[Row] = []  # These are the last closed round's rows of `tasks`.
        self.trace = Table(QUERIES) if trace else None
        self._informant: Informant | None = None
        if self.discloses and recording:
            self._informant = RecordedInformant(recording)
        elif self.discloses:
            self._informant = Informant(self, self.sellers, self.advisors)
        self.platform: Platform | None = None
        if platform:
            self.platform = Platform(self, platform, self.sellers, self.advisors, self.buyers)
        self.bank: Bank | None = None

    def step(self) -> None:
        """Each undecided buyer takes one action. Once all have decided, goods arrive."""
        if self.finished:
            return
        self.tick += 1
        if not self.round_is_open:
            self.open_round()
        if self.undecided:
            self.undecided.do("step")
        else:
            self._close_round()

    @seldom_collecting()
    def run(self) -> dict[str, pd.DataFrame]:
        """Play to the end, and return the tables by name."""
        while self.running:
            self.step()
        return self.tables()

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the rounds closed so far."""
        tables = self.ledger.tables() if self.buyers else {}
        if self.trace:
            tables["queries"] = self.trace.frame()
        if self.platform:
            tables["platform"] = self.platform.books.table.frame()
        if self.bank:
            tables["bank"] = self.bank.table()
        for table in tables.values():
            table.insert(0, "replication", self.draws.replication)
        return tables

    @property
    def finished(self) -> bool:
        """Whether the last round is over, after which a step does nothing."""
        return self.round == self.rounds and not self.round_is_open

    @property
    def liars(self) -> Bools:
        """Whether each of `advisors.names` is a liar now."""
        advisors = map(self.advisors.by_name.__getitem__, self.advisors.names)
        return np.array([advisor.is_liar(self.sellers) for advisor in advisors], bool)

    def open_round(self) -> None:
        """The world changes, and each buyer gets a task. `step` does this when it is due."""
        self.round += 1
        self.round_is_open = True
        if not self.buyers:
            return
        self.sellers.open_round(self.round, self.draws)
        if self.platform:
            self.platform.open_round()
        if self.advisors.open_round(self.round, self.draws) and self._informant:
            self._informant.note_advisors()
        drawn, offers = self._draw_offers(), list[Offer]()
        for buyer in self.buyers:
            if buyer.index == len(offers):
                offers.append(Offer(next(drawn), self, bool(self.advisors.names)))
            offer, informant = offers[buyer.index], buyer.strategy.informed and self._informant
            disclosure = informant.disclose(offer.sellers, buyer.unique_id) if informant else None
            buyer.begin(offer, self.advisors, disclosure)
            self.undecided.add(buyer)

    def _close_round(self) -> None:
        self.latest_tasks = [self._deliver(buyer) for buyer in self.buyers]
        self.ledger.tasks.extend(self.latest_tasks)
        if self.platform:
            self.platform.close_round()
        if self.bank:
            self.bank.serve(self.round)
        self.round_is_open = False
        self.running = not self.finished

    def _deliver(self, buyer: Buyer) -> Row:
        scores = self.ledger.score_beliefs(buyer)
        buyer.receive()
        if self.trace:
            self.trace.extend(trace_of(buyer))
        return self.ledger.record(buyer, scores)

    def _draw_offers(self) -> Iterator[list[Seller]]:
        """The sellers on offer in this round to the buyers of each index."""
        if self.platform and self.platform.terms.ranking == "score":
            return self.platform.ranked_offers(max(group.count for group in self.population.buyers))
        if self.population.duopoly:
            return map(self._offer_in_duopoly, count())
        size = min(self.population.per_task, len(self.sellers.names))
        return (self._sample_sellers(size, index) for index in count())

    def _sample_sellers(self, size: int, buyer_index: int) -> list[Seller]:
        names, by_name = self.sellers.names, self.sellers.by_name
        places = self.draws.sample(len(names), size, "offer", buyer_index, self.round)
        return [by_name[names[place]] for place in places]

    def _offer_in_duopoly(self, buyer_index: int) -> list[Seller]:
        """Both duopolists in random order, or else one other seller."""
        pair, key = self.sellers.everybody[:2], (buyer_index, self.round)
        if self.draws.uniform("duopoly", *key) < self.population.duopoly:
            return [pair[place] for place in self.draws.sample(2, 2, "offer", *key)]
        return [seller for seller in self._sample_sellers(3, buyer_index) if seller not in pair][:1]
