"""One buyer's life in a market, as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from agents.buyers.learned import Observation, ObservingBuyer
from market import Action, Buy, Decline, InputError, Task
from scenarios.loading import Source, load, load_seeded
from scenarios.populate import populate

try:
    import gymnasium
    from gymnasium import spaces
except ImportError:
    raise ImportError(
        "BuyerEnv needs Gymnasium: in Emptor's folder, run `pip install -e '.[rl]'`"
    ) from None

_LARGEST_COUNT = 1e12


class Learner(ObservingBuyer):
    """Takes the action that the environment was given."""

    choice: Action

    def act(self, task: Task) -> Action:
        return self.choice


class BuyerEnv(gymnasium.Env[Any, Any]):
    """An episode is a replication, and a step is one question or decision.

    `source` and `overrides` are as for `load`. Of the scenario's buyers, only those who advise or
    review stay. A task's rewards add up to its `utility`, by the same luck as in a study.
    If no seed is given, it draws one. `reset` tells the seed and the replication in its `info`.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        source: Source = "honest-majority",
        overrides: Mapping[str, Any] | None = None,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError(f"render_mode: BuyerEnv draws nothing, so it has no {render_mode!r}")
        given = load_seeded(source, overrides)
        staying = [buyer for buyer in given.buyers if buyer.advises or given.platform]
        peers = [buyer.model_dump(exclude_unset=True) for buyer in staying]
        learner = {"strategy": Learner, "label": "<learner>"}
        self._scenario = load(given, {"buyers": [*peers, learner], "bankers": [], "sweep": None})
        self._open(0)
        self._next, self._playing = 0, False

        self.actions = self._learner.actions
        self.action_space = spaces.Discrete(self.actions.count)
        boxes: dict[str, spaces.Space[Any]] = {
            name: spaces.Box(0, _LARGEST_COUNT, array.shape, np.float32)
            for name, array in self._learner.observe(self.task).items()
        }
        boxes["action_mask"] = spaces.MultiBinary(self.actions.count)
        self.observation_space = spaces.Dict(boxes)

    @property
    def task(self) -> Task:
        """The task at hand, as a strategy sees it."""
        return self._buyer.task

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

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action by its number. One that the mask rules out declines."""
        if not self._playing:
            raise InputError("no episode is under way; call reset() first")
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
        self._market = populate(self._scenario, replication)
        self._market.open_round()
        self._buyer = self._market.buyers[-1]
        assert isinstance(self._buyer.strategy, Learner)
        self._learner = self._buyer.strategy

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        observation = self._learner.observe(self.task)
        return observation, {"action_mask": observation["action_mask"].copy()}
