"""The Mesa model: rounds and ticks."""

from itertools import count

import numpy as np
import pandas as pd

from market.advisors import Advisor, Peer
from market.banking import Bank
from market.buyer import Buyer, Offer
from market.environment import Environment
from market.informant import Informant
from market.ledger import Ledger
from market.platform.platform import Platform, Voice
from market.population import Population
from market.recorded import RecordedInformant, Recording
from market.rules import Rules
from market.support.arrays import Bools
from market.support.garbage import seldom_collecting
from market.support.rng import KeyedRNG
from market.trace import Trace
from market.traders import Roster, Seller


class Market(Environment):
    """One replication of a market. A `step` is a tick, and `run` plays every round."""

    def __init__(
        self,
        rules: Rules,
        population: Population,
        rounds: int,
        draws: KeyedRNG,
        trace: bool = False,
    ) -> None:
        super().__init__(rules, rounds, draws)
        self.population = population
        self.tick = 0
        self.round_is_open = False
        informed = any(group.strategy().informed for group in population.buyers)

        recording = population.crowd and Recording(self, population)
        serial = count()
        sellers = [
            Seller(self, group, next(serial), disclosed=informed)
            for group in (() if recording else population.sellers)
            for _ in range(group.count)
        ]
        serial = count()
        advisors = [
            Advisor(self, group, next(serial))
            for group in (() if recording else population.advisors)
            for _ in range(group.count)
        ]
        self.buyers = [
            Buyer(
                self,
                group,
                index,
                population.briefing(group, rounds, draws.bits("buyer", index)),
                Peer(self, group.advises, next(serial)) if group.advises else None,
            )
            for group in population.buyers
            for index in range(group.count)
        ]
        if (platform := population.platform) and platform.advises:
            advisors.append(Voice(self, platform.advises, next(serial)))
        advisors += [buyer.voice for buyer in self.buyers if buyer.voice]
        self.sellers = recording.sellers if recording else Roster(sellers)
        self.advisors = recording.advisors if recording else Roster(advisors)
        self._tasks_a_round = max((group.count for group in population.buyers), default=0)
        self.ledger = Ledger(self, self.sellers, self.advisors)
        self.trace = Trace(rules, self.advisors) if trace else None
        self._informant: Informant | None = None
        if informed and recording:
            self._informant = RecordedInformant(recording, population)
        elif informed:
            self._informant = Informant(self, self.sellers, self.advisors, population)
        self.platform = platform and Platform(
            self, platform, self.sellers, self.advisors, self.buyers, population.per_task
        )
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
            tables["queries"] = self.trace.table()
        if self.platform:
            tables["platform"] = self.platform.books.table()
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
        if platform := self.platform:
            platform.open_round()
        if self.advisors.open_round(self.round, self.draws) and self._informant:
            self._informant.note_advisors()
        if platform and platform.terms.ranking == "score":
            drawn = platform.ranked_offers(self._tasks_a_round)
        else:
            drawn = map(self._offer, range(self._tasks_a_round))
        offers = [Offer(sellers, self.rules, bool(self.advisors.names)) for sellers in drawn]
        for buyer in self.buyers:
            offer, informant = offers[buyer.index], buyer.strategy.informed and self._informant
            disclosure = informant.disclose(offer.sellers, buyer.unique_id) if informant else None
            scores = platform.scores(offer.sellers.values()) if platform else ()
            buyer.begin(offer, self.advisors, disclosure, scores)
            self.undecided.add(buyer)

    def _close_round(self) -> None:
        for buyer in self.buyers:
            scores = self.ledger.score_beliefs(buyer)
            buyer.receive()
            self.ledger.record(buyer, scores)
        if self.trace:
            for buyer in self.buyers:
                self.trace.record(buyer)
        if self.platform:
            self.platform.close_round()
        if self.bank:
            self.bank.serve(self.round)
        self.round_is_open = False
        self.running = not self.finished

    def _offer(self, buyer_index: int) -> dict[int, Seller]:
        if self.population.duopoly:
            return self._offer_in_duopoly(buyer_index)
        names, by_name = self.sellers.names, self.sellers.by_name
        size = min(self.population.per_task, len(names))
        places = self.draws.sample(len(names), size, "offer", buyer_index, self.round)
        return {names[place]: by_name[names[place]] for place in places}

    def _offer_in_duopoly(self, buyer_index: int) -> dict[int, Seller]:
        """Both duopolists in random order, or else one other seller."""
        pair, names, key = self.sellers.everybody[:2], self.sellers.names, (buyer_index, self.round)
        if self.draws.uniform("duopoly", *key) < self.population.duopoly:
            offered = [pair[place] for place in self.draws.sample(2, 2, "offer", *key)]
        else:
            places = self.draws.sample(len(names), 3, "offer", *key)
            three = [self.sellers.by_name[names[place]] for place in places]
            offered = [seller for seller in three if seller not in pair][:1]
        return {seller.name or 0: seller for seller in offered}
