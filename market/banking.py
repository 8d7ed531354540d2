"""The bank: once a round, every banker makes an offer to every customer."""

from collections.abc import Mapping
from dataclasses import dataclass

import mesa
import numpy as np
import pandas as pd

from market.offers import Banker, Choices, Clientele, Game, Visit
from market.support.arrays import Ints
from market.support.errors import InputError, unknown


@dataclass(frozen=True, slots=True)
class Dealings:
    """All that happened at the bank in one round."""

    round: int
    visit: Visit
    offers: Choices  # [banker, customer]
    responses: Choices  # [banker, customer]


class Bank(mesa.Agent):
    """Rival bankers, by label, each serving its own copy of the same customers."""

    def __init__(
        self, model: mesa.Model, game: Game, customers: Clientele, bankers: Mapping[str, Banker]
    ) -> None:
        super().__init__(model)
        self.game = game
        self.customers = customers
        self.bankers = dict(bankers)
        self.keeps_history = False
        """Set this to keep every later round's `dealings`, which `history` reads."""
        self.dealings: list[Dealings] = []
        self._counts: dict[int, Ints] = {}  # by round: customers in each [banker, offer, response]
        self._first_cell = np.arange(len(bankers))[:, None] * len(game.offers)

    def serve(self, round: int) -> None:
        """Play one round, counted from 1."""
        bankers = self.bankers.values()
        visit = self.customers.arrive(round)
        offers = np.array([banker.offer(visit) for banker in bankers])
        responses = self.customers.respond(offers)
        for banker, made, met in zip(bankers, offers, responses, strict=True):
            banker.learn(visit, made, met)

        cells = self._first_cell + offers
        cells *= len(self.game.responses)
        cells += responses
        size = len(bankers) * self.game.payoffs.size
        self._counts[round] = np.bincount(cells.ravel(), minlength=size)
        if self.keeps_history:
            self.dealings.append(Dealings(round, visit, offers, responses))

    def payoffs(self) -> dict[str, float]:
        """Each banker's mean payoff in the latest round."""
        counts = self._counts[next(reversed(self._counts))].reshape(len(self.bankers), -1)
        means = counts @ self.game.payoffs.ravel() / counts.sum(axis=1)
        return dict(zip(self.bankers, means.tolist(), strict=True))

    def table(self) -> pd.DataFrame:
        """A row for each round and banker: its mean payoff, and the share of each offer."""
        payoffs = self.game.payoffs
        counts = np.array(list(self._counts.values())).reshape(-1, *payoffs.shape)
        customers = counts.sum(axis=(1, 2))
        rounds = np.repeat(np.array(list(self._counts), int), len(self.bankers))
        table = {"round": rounds, "label": list(self.bankers) * len(self._counts)}
        table["payoff"] = (counts * payoffs).sum(axis=(1, 2)) / customers
        for offer, made in zip(self.game.offers, counts.sum(axis=2).T, strict=True):
            table[f"share_{offer}"] = made / customers
        return pd.DataFrame(table)

    def history(self, label: str, customer: int) -> pd.DataFrame:
        """One banker's dealings with one customer, a row for each round that was kept.

        `newcomer` marks the rounds in which a stranger took this customer's place.
        """
        if label not in self.bankers:
            raise InputError(unknown("banker", label, self.bankers))
        at = list(self.bankers).index(label), customer
        offers = list(self.game.offers)
        rows = [
            (
                dealt.round,
                offers[dealt.offers[at]],
                self.game.responses[dealt.responses[at]],
                self.game.payoffs[dealt.offers[at], dealt.responses[at]],
                customer in dealt.visit.newcomers,
            )
            for dealt in self.dealings
        ]
        return pd.DataFrame(rows, columns=["round", "offer", "response", "payoff", "newcomer"])
