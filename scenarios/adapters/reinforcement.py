"""Gymnasium environments: a buyer's life in a market, and that of a gang of advisors."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.buyers.learned import Observation, ObservingBuyer
from agents.gangs import CONDUCTS, Experience, Gang
from agents.llm.calls import Calls
from market import Action, Buy, Decline, InputError, Task
from market.support.errors import unknown
from scenarios.loading import Source, load, load_seeded
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario
from scenarios.search.attackers import Attackers

try:
    import gymnasium
    from gymnasium import spaces
except ImportError:
    raise ImportError(
        'an environment needs Gymnasium: run `pip install "gymnasium>=1.1"`'
    ) from None

_LARGEST_COUNT = 1e12


class Learner(ObservingBuyer):
    """Takes the action that the environment was given."""

    choice: Action

    def act(self, task: Task) -> Action:
        return self.choice


class _MarketEnv(gymnasium.Env[Any, Any]):
    """An environment whose episodes are a scenario's replications."""

    def __init__(self, scenario: Scenario, render_mode: None) -> None:
        if render_mode is not None:
            raise InputError(f"render_mode: it draws nothing, so it has no {render_mode!r}")
        self._scenario, self._calls = scenario, Calls()
        self._open(0)
        self._next, self._playing = 0, False
        self.observation_space = spaces.Dict(
            {
                name: spaces.MultiBinary(len(array))
                if name == "action_mask"
                else spaces.Box(0, _LARGEST_COUNT, array.shape, np.float32)
                for name, array in self._observe()[0].items()
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start replication 0 of a seed, or else the next one, or `options["replication"]`."""
        super().reset(seed=seed)
        if seed is not None:
            self._scenario, self._next = load(self._scenario, {"seed": seed}), 0
        replication = int((options or {}).get("replication", self._next))
        self._open(replication)
        self._next, self._playing = replication + 1, True
        observation, info = self._observe()
        return observation, info | {"seed": self._scenario.seed, "replication": replication}

    def _require_episode(self) -> None:
        if not self._playing:
            raise InputError("no episode is under way; call reset() first")

    def _open(self, replication: int) -> None:
        self._scenario.calls(self._calls)  # A language model's `max_calls` spans all episodes.
        self._market = populate(self._scenario, replication)

    @abstractmethod
    def _observe(self) -> tuple[Observation, dict[str, Any]]: ...


def _with_buyer(given: Scenario, buyer: dict[str, Any]) -> Scenario:
    """The market with this buyer last, and only those others who advise or review."""
    others = [each for each in given.buyers if each.label != buyer["label"]]
    peers = [b.model_dump(exclude_unset=True) for b in others if b.advises or given.platform]
    return load(given, {"buyers": [*peers, buyer], "bankers": [], "sweep": None})


class BuyerEnv(_MarketEnv):
    """An episode is a replication, and a step is one question or decision.

    `source` and `overrides` are as for `load`. Of the scenario's buyers, only those who advise or
    review stay. A task's rewards add up to its `utility`, by the same luck as in a study.
    If no seed is given, it draws one. `reset` tells the seed and the replication in its `info`.
    """

    def __init__(
        self,
        source: Source = "honest-majority",
        overrides: Mapping[str, Any] | None = None,
        render_mode: None = None,
    ) -> None:
        learner = {"strategy": Learner, "label": "<learner>"}
        super().__init__(_with_buyer(load_seeded(source, overrides), learner), render_mode)
        self.actions = self._learner.actions
        self.action_space = spaces.Discrete(self.actions.count)

    @property
    def task(self) -> Task:
        """The task at hand, as a strategy sees it."""
        return self._buyer.task

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action by its number. One that the mask rules out declines."""
        self._require_episode()
        market, buyer, rules = self._market, self._buyer, self._market.rules
        weight = rules.discount ** len(buyer.actions)
        self._learner.choice = choice = self._learner.decode(int(action), buyer.task)
        market.step()
        reward = -rules.query_cost
        if isinstance(choice, Buy | Decline):
            while market.round_is_open:
                market.step()
            assert buyer.outcome is not None
            reward, self._playing = buyer.outcome.reward, market.running
            if market.running:
                market.open_round()
        else:
            buyer.task.queries_left -= 1
        observation, info = self._observe()
        return observation, float(weight * reward), not self._playing, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """[action]: whether it is legal now."""
        return self._learner.mask(self.task).astype(bool)

    def encode(self, action: Action) -> int:
        """The number of an action, such as `Buy(seller)`, in the task at hand."""
        return self._learner.encode(action)

    def decode(self, number: int) -> Action:
        """The action that a number stands for in the task at hand."""
        return self._learner.decode(int(number), self.task)

    def _open(self, replication: int) -> None:
        super()._open(replication)
        self._market.open_round()
        self._buyer = self._market.buyers[-1]
        assert isinstance(self._buyer.strategy, Learner)
        self._learner = self._buyer.strategy

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        observation = self._learner.observe(self.task)
        return observation, {"action_mask": observation["action_mask"].copy()}


class AttackerEnv(_MarketEnv):
    """A gang against one buyer. A step is a round, and an action is one of `conducts`.

    The reward is 1 if the buyer buys from a bad seller, and `info` has the buyer's `utility`.
    `buyer` is a label, by default the first. The gang joins the scenario's advisors as in `attack`,
    with `attackers` members or else 30% of all. The rest is as for `BuyerEnv`.
    """

    conducts = CONDUCTS

    def __init__(
        self,
        source: Source = "honest-majority",
        overrides: Mapping[str, Any] | None = None,
        render_mode: None = None,
        *,
        buyer: str | None = None,
        attackers: int | None = None,
    ) -> None:
        given = load_seeded(source, overrides)
        entries = {each.label: each for each in given.buyers if each.count}
        if not entries:
            raise InputError("this scenario has no buyers to attack")
        if (label := buyer or next(iter(entries))) not in entries:
            raise InputError(unknown("buyer", label, entries))
        given = _with_buyer(given, entries[label].model_dump(exclude_unset=True) | {"label": label})
        gang = Attackers.among([given], attackers)
        self._label, self.attackers = gang.label, gang.size(given)
        super().__init__(load(given, gang.keys(given, {"behaviour": Gang})), render_mode)
        self.action_space = spaces.Discrete(len(CONDUCTS))

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play a round with this conduct towards every buyer."""
        self._require_episode()
        if int(action) not in range(len(CONDUCTS)):
            raise InputError(f"action {action} is not from 0 to {len(CONDUCTS) - 1}")
        market, buyer = self._market, self._market.buyers[-1]
        for each in None, *market.buyer_ids:
            market.memories.setdefault((self._label, each), {})["conduct"] = int(action)
        market.open_round()
        while market.round_is_open:
            market.step()
        outcome, self._playing = buyer.outcome, market.running
        assert outcome is not None
        reward = float(bool(outcome.seller and not outcome.seller.acceptable))
        info = {"utility": market.rules.utility(outcome.reward, len(buyer.actions) - 1)}
        return self._observe()[0], reward, not self._playing, False, info

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        market = self._market
        memory = market.memories.get((self._label, market.buyer_ids[-1]), {})
        return (memory.get("seen") or Experience(market.rounds)).observation(), {}
