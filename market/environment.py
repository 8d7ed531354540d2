"""The part of the Mesa model that its agents read: the rules, the clock and the random numbers."""

from typing import Any

import mesa
from mesa.agent import AgentSet

from market.advice.answers import Advice
from market.population import Population
from market.roles import Account
from market.rules import Rules
from market.support.rng import KeyedRNG


class Environment(mesa.Model):
    """A market with nobody in it yet. `market.model.Market` adds the agents and the schedule."""

    def __init__(self, rules: Rules, population: Population, rounds: int, draws: KeyedRNG) -> None:
        super().__init__(rng=draws.bits("mesa"))
        self.rules, self.population, self.rounds, self.draws = rules, population, rounds, draws
        self.round = 0  # the round under way, or else the last one closed
        self.advice = Advice(rules, draws)
        self.undecided = AgentSet([], random=self.random)  # the buyers still at their task
        self.new_account: Account | None = None  # what a platform gives a new name
        self.discloses = any(group.strategy().informed for group in population.buyers)
        self.buyer_ids: list[int] = []
        self.memories: dict[tuple[str, int | None], dict[str, Any]] = {}
        """By a group of advisors' label and a buyer's `unique_id`: their `Moment.memory`."""
        self._agents_made = 0

    def register_agent(self, agent: mesa.Agent) -> None:
        """Number the agent here, as Mesa 3.3's own table would keep every model alive for ever."""
        super().register_agent(agent)
        agent.unique_id = self._agents_made = self._agents_made + 1
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
